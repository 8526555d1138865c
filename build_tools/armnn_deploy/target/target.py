"""`Target`: a board, and its toolchain as it really is on this machine."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.target import zig
from armnn_deploy.target.board import Board
from armnn_deploy.target.extensions import (
    ARMV8_0_CORES,
    EXTENSIONS,
    defined_in,
    enabled_by,
    in_order,
)
from armnn_deploy.target.own_sources import OwnSource, own_sources
from armnn_deploy.target.sysroot import flags_for_sysroot
from armnn_deploy.target.tools import compiler_for, gnu_objcopy_for, require_tools


@dataclass(frozen=True)
class Target:
    board: Board
    """With the `flags` that its compiler turned out to need, and the `extensions` of those."""
    compiler: Path
    banner: str
    """The first line of `--version`, which has the distributor's revision too."""
    major_version: int
    glibc: tuple[int, int] | None
    """None for musl, whose headers tell no version."""
    own_sources: tuple[OwnSource, ...]
    launcher: tuple[str, ...]
    """A program that every compilation goes through, such as ccache."""
    extensions_in_flags: tuple[str, ...] = ()
    """Those that the compiler may use in any code."""
    triple: str = ""
    is_clang: bool = False
    cxx_library: Literal["stdc++", "c++"] = "stdc++"

    @property
    def libc_version(self) -> str:
        """As lock files and the libraries' key have it."""
        return ".".join(map(str, self.glibc)) if self.glibc else "musl"

    @property
    def runtime_libraries(self) -> tuple[str, str]:
        return self.cxx_library, "c"

    @property
    def has_weak_threads(self) -> bool:
        """Before 2.34, glibc kept threads and dlopen in libraries of their own."""
        return self.glibc is not None and self.glibc < (2, 34)

    @property
    def link_flags(self) -> tuple[str, ...]:
        """What every link is given after its inputs."""
        # musl gives a thread 128 KB unless the program asks for more. This is glibc's usual size.
        stacks = () if self.glibc else (f"-Wl,-z,stack-size={8 << 20}",)
        return (*stacks, *self.board.link_flags)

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
        """The `ar`, `objcopy` or `ld.lld` that belongs to this compiler."""
        found = self._ask(f"-print-prog-name={name}")
        path = Path(shutil.which(found) or found)
        if self.is_clang and path.name == "objcopy":  # that one knows only this machine's CPU
            gnu = gnu_objcopy_for(self.board).program
            return Path(shutil.which(gnu) or self.binutil("llvm-objcopy"))
        return path

    def library(self, name: str) -> Path:
        return Path(self._ask(f"-print-file-name={name}")).resolve()

    def has_library(self, name: str) -> bool:
        return Path(self._ask(f"-print-file-name={name}")).is_absolute()

    @property
    def runtime_root(self) -> Path | None:
        """The folder whose `lib` holds the dynamic loader, for an emulator."""
        if self.board.sysroot:
            return self.board.sysroot
        shared_libc = "libc.so.6" if self.glibc else "libc.so"
        if not self.has_library(shared_libc):
            return None
        folders = self.library(shared_libc).parents
        return next((it.parent for it in folders if it.name in ("lib", "lib64")), folders[1])

    def _ask(self, question: str) -> str:
        return process.run([self.compiler, *self.flags, question]).require().stdout.strip()


def c_compiler_beside(compiler: Path) -> Path:
    name = compiler.name.replace("clang++", "clang").replace("g++", "gcc").replace("c++", "cc")
    return compiler.with_name(name)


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
    if board.toolchain:
        compiler = zig.provide_compiler(board)
    else:
        require_tools([compiler_for(board)])
        compiler = Path(shutil.which(board.compiler) or board.compiler)
    if board.sysroot and not board.sysroot.is_dir():
        raise InputError(f"the sysroot {board.sysroot} is not a folder", "Check the board file.")
    banner = process.run([compiler, "--version"]).require().stdout.partition("\n")[0]
    board, triple = _aimed_at(board, compiler, is_clang="clang" in banner)
    board = _with_flags(board, flags_for_sysroot(compiler, _board_flags(board), board.sysroot))

    # The smallest header that leads to those of both the C and the C++ library.
    probe = ["-x", "c++", "-E", "-dM", "-include", "cstdio", "/dev/null"]
    answer = process.run([compiler, *_board_flags(board), *probe])
    if not answer.ok:
        raise InputError(
            f"{compiler} cannot compile for {board.name}\n{answer.stderr}".strip(),
            "Check cpu, fpu, float_abi, flags and sysroot in the board file.",
        )
    macros = dict(re.findall(r"^#define (\w+) ?(.*)$", answer.stdout, re.MULTILINE))
    return Target(
        _with_extensions_of_flags(board, compiler),
        compiler,
        banner=f"{banner} (Zig {zig.VERSION})" if board.toolchain else banner,
        major_version=int(macros.get("__clang_major__") or macros["__GNUC__"]),
        glibc=_glibc_among(macros, compiler),
        own_sources=own_sources(board),
        launcher=launcher,
        extensions_in_flags=defined_in(answer.stdout),
        triple=triple,
        is_clang="__clang__" in macros,
        cxx_library="c++" if "_LIBCPP_VERSION" in macros else "stdc++",
    )


def _with_flags(board: Board, flags: Sequence[str]) -> Board:
    return board.model_copy(update={"flags": (*flags, *board.flags)})


def _aimed_at(board: Board, compiler: Path, *, is_clang: bool) -> tuple[Board, str]:
    """Also returns the triple. One clang builds for every CPU, once it is told which."""
    named = board.flags if is_clang else ()
    triple = process.run([compiler, *named, "-dumpmachine"]).stdout.strip()
    if triple.startswith(board.arch.removesuffix("v7")):
        return board, triple
    if is_clang and not any(flag.startswith(("-target", "--target")) for flag in named):
        abi = {"hard": "eabihf", "softfp": "eabi", None: ""}[board.float_abi]
        triple = f"{board.arch.removesuffix('v7')}-linux-gnu{abi}"
        return _with_flags(board, [f"--target={triple}"]), triple
    raise InputError(
        f"{compiler} builds for {triple or 'no known CPU'}, but {board.name} is {board.arch}",
        "Name a cross compiler for this board in its file.",
    )


def _glibc_among(macros: Mapping[str, str], compiler: Path) -> tuple[int, int] | None:
    if "__GLIBC__" in macros and "__UCLIBC__" not in macros:
        return int(macros["__GLIBC__"]), int(macros["__GLIBC_MINOR__"])
    if "__DEFINED_FILE" in macros:  # musl names itself nowhere, but only it guards its types so
        return None
    raise InputError(
        f"the C library of {compiler} is neither glibc nor musl",
        'A static program needs none on the board: write toolchain = "zig" in the board file.',
    )
