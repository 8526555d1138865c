"""The programs that a build needs from the machine, and installing those that are missing."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.progress import say
from armnn_deploy.target.board import Board

_LAUNCHER = "ARMNN_DEPLOY_LAUNCHER"


@dataclass(frozen=True)
class Tool:
    program: str
    purpose: str
    package: str | None
    """Its name on Debian and Ubuntu; None for a compiler of the user's own."""

    @property
    def present(self) -> bool:
        return shutil.which(self.program) is not None

    def version(self) -> str:
        number = re.search(r"\d+(\.\d+)+", re.sub(r"\(.*?\)", "", process.banner_of(self.program)))
        return number[0] if number else "unknown"


def emulator_for(board: Board) -> list[Tool]:
    purpose = "runs the program on an emulation of the board's CPU"
    return [] if board.is_native else [Tool(board.qemu_program, purpose, "qemu-user")]


def compiler_for(board: Board) -> Tool:
    debian_compiler = re.fullmatch(r"(\w+-linux-gnu\w*)-g\+\+(-\d+)?", board.compiler)
    package = debian_compiler and f"g++{debian_compiler[2] or ''}-{debian_compiler[1]}"
    package = {"g++": "g++", "clang++": "clang"}.get(board.compiler, package)
    return Tool(board.compiler, "compiles for the board", package)


def debian_triple(board: Board) -> str:
    return "arm-linux-gnueabihf" if board.arch == "armv7" else f"{board.arch}-linux-gnu"


def gnu_objcopy_for(board: Board) -> Tool:
    """For a clang that comes without one. It serves either float ABI, and any C library."""
    triple = debian_triple(board)
    package = f"binutils-{triple.replace('_', '-')}"
    return Tool(f"{triple}-objcopy", "prunes archives, and strips programs", package)


def tools_for(board: Board) -> list[Tool]:
    linker = Tool("ld.lld", "links, and folds identical functions", "lld")
    return [
        *([gnu_objcopy_for(board)] if board.toolchain else [compiler_for(board), linker]),
        Tool("cmake", "configures Arm NN and FlatBuffers", "cmake"),
        Tool("ninja", "builds Arm NN and FlatBuffers", "ninja-build"),
        *emulator_for(board),
    ]


def compiler_launcher(default: Sequence[str] = ()) -> tuple[str, ...]:
    """The one that the environment names, even if that is none, or else `default`."""
    hint = f"Check {_LAUNCHER}, or `launcher` in the project file."
    named = os.environ.get(_LAUNCHER)
    words = default if named is None else process.words_of(named, "the compiler launcher", hint)
    if not words:
        return ()
    if found := shutil.which(words[0]):
        return (str(Path(found).absolute()), *words[1:])
    raise InputError(f"the compiler launcher {words[0]} is missing", hint)


def _apt_commands(packages: Sequence[str]) -> list[list[str]]:
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    return [[*apt, "update"], [*apt, "install", "-y", "--no-install-recommends", *packages]]


def install_command(packages: Sequence[str]) -> str:
    return " && ".join(map(shlex.join, _apt_commands(packages)))


def require_tools(tools: Sequence[Tool], *, install: bool = False) -> None:
    """Name all that is missing at once, before any work starts."""
    if install:
        install_missing(tools)
    if missing := [tool for tool in tools if not tool.present]:
        lines = [f"{tool.program} is missing: it {tool.purpose}" for tool in missing]
        hints = ["Check `compiler` in the board file." for tool in missing if not tool.package]
        if packages := _packages_of(missing):
            hints.append(f"On Debian or Ubuntu, run: {install_command(packages)}")
        raise InputError("\n".join(lines), " ".join(hints))


def _packages_of(tools: Sequence[Tool]) -> list[str]:
    return list(dict.fromkeys(tool.package for tool in tools if tool.package))


def install_missing(tools: Sequence[Tool]) -> None:
    """As far as this machine allows; the caller sees what is still missing."""
    packages = _packages_of([tool for tool in tools if not tool.present])
    commands = _apt_commands(packages)
    if packages and shutil.which("apt-get") and shutil.which(commands[0][0]):
        say(f"Installing {', '.join(packages)}: {install_command(packages)}")
        # In our own process group, unlike every other program: sudo may ask for a password.
        # One unreachable repository fails the update, and need not stop the installation.
        for command in commands:
            subprocess.run(process.announced(command), stdout=sys.stderr, check=False)
