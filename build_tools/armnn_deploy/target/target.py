"""`Target`: a board, and its toolchain as it really is on this machine."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.target.board import Board
from armnn_deploy.target.extensions import (
    ARMV8_0_CORES,
    EXTENSIONS,
    defined_in,
    enabled_by,
    in_order,
)
from armnn_deploy.target.own_sources import OwnSource, own_sources
from armnn_deploy.target.tools import compiler_for, require_tools


@dataclass(frozen=True)
class Target:
    board: Board
    """Its `extensions` include those that its `flags` ask the compiler for."""
    compiler: Path
    banner: str
    """The first line of `--version`, which has the distributor's revision too."""
    major_version: int
    glibc: tuple[int, int]
    own_sources: tuple[OwnSource, ...]
    launcher: tuple[str, ...]
    """A program that every compilation goes through, such as ccache."""
    extensions_in_flags: tuple[str, ...] = ()
    """Those that the compiler may use in any code."""

    @property
    def needed_extensions(self) -> tuple[str, ...]:
        """Without these a program for this board does not start. Our kernels add the one."""
        wanted = (*self.extensions_in_flags, "dotprod")
        return tuple(it for it in self.board.extensions if it in wanted)

    @property
    def flags(self) -> tuple[str, ...]:
        """What every compilation and link for this board is given."""
        return _board_flags(self.board)

    def absent_extensions(self) -> tuple[str, ...]:
        """Those that the board surely lacks, as does the CPU on which its programs are proven."""
        board = self.board
        if board.arch != "aarch64":
            return ()
        present = set(board.extensions)
        for cpu in {board.cpu, "native" if board.is_native else board.qemu_cpu} - {*ARMV8_0_CORES}:
            known = enabled_by(self.compiler, [f"-mcpu={cpu}"])
            present.update(EXTENSIONS if known is None else known)
        return tuple(it for it in EXTENSIONS if it not in present)

    def binutil(self, name: str) -> Path:
        """The `ar` or `objcopy` that belongs to this compiler."""
        found = self._ask(f"-print-prog-name={name}")
        return Path(shutil.which(found) or found)

    def library(self, name: str) -> Path:
        return Path(self._ask(f"-print-file-name={name}")).resolve()

    @property
    def runtime_root(self) -> Path:
        """The folder whose `lib` holds the dynamic loader, for an emulator."""
        return self.board.sysroot or self.library("libc.so.6").parents[1]

    def _ask(self, question: str) -> str:
        return process.run([self.compiler, *self.flags, question]).require().stdout.strip()


def _board_flags(board: Board) -> tuple[str, ...]:
    # -march and -mtune, not -mcpu: ACL adds a -march of its own, which would conflict.
    if board.arch == "armv7":
        fpu = board.build_fpu or board.fpu
        cpu = ["-march=armv7-a", "-mthumb", f"-mfpu={fpu}", f"-mfloat-abi={board.float_abi}"]
    else:
        cpu = ["-march=armv8-a" if board.arch == "aarch64" else "-march=x86-64"]
    sysroot = [f"--sysroot={board.sysroot}"] if board.sysroot else []
    return (*cpu, f"-mtune={board.tune or board.cpu}", *sysroot, *board.flags)


def _with_extensions_of_flags(board: Board, compiler: Path) -> Board:
    # Code for an extension could not be proven on an emulated CPU that lacks it.
    if board.arch != "aarch64" or not board.flags or board.qemu_cpu in ARMV8_0_CORES:
        return board
    # Without our own -march, which would overrule an -mcpu.
    asked_for = enabled_by(compiler, ["-mcpu=generic", *board.flags]) or ()
    return board.model_copy(update={"extensions": in_order((*board.extensions, *asked_for))})


def probe_target(board: Board, launcher: tuple[str, ...] = ()) -> Target:
    require_tools([compiler_for(board)])
    # Debian's cross compilers would quietly take their own headers instead.
    if board.sysroot and not board.sysroot.is_dir():
        raise InputError(f"the sysroot {board.sysroot} is not a folder", "Check the board file.")
    compiler = Path(shutil.which(board.compiler) or board.compiler)
    triple = process.run([compiler, "-dumpmachine"]).require().stdout.strip()
    if not triple.startswith(board.arch.removesuffix("v7")):
        raise InputError(
            f"{compiler} builds for {triple}, but {board.name} is {board.arch}",
            "Name a cross compiler for this board in its file.",
        )
    probe = ["-x", "c++", "-E", "-dM", "-include", "features.h", "/dev/null"]
    answer = process.run([compiler, *_board_flags(board), *probe])
    macros = dict(re.findall(r"^#define (\w+) (\d+)$", answer.stdout, re.MULTILINE))
    if not answer.ok or "__GLIBC__" not in macros:
        raise InputError(
            f"{compiler} cannot compile for {board.name} against glibc\n{answer.stderr}".strip(),
            "Check cpu, fpu, float_abi, flags and sysroot in the board file.",
        )
    return Target(
        _with_extensions_of_flags(board, compiler),
        compiler,
        banner=process.run([compiler, "--version"]).require().stdout.partition("\n")[0],
        major_version=int(macros["__GNUC__"]),
        glibc=(int(macros["__GLIBC__"]), int(macros["__GLIBC_MINOR__"])),
        own_sources=own_sources(board),
        launcher=launcher,
        extensions_in_flags=defined_in(answer.stdout),
    )
