"""`run`: a built program on our own standard streams, under QEMU or on a board."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import is_inside
from armnn_deploy.base.progress import say
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.elf.file import Elf, Kind
from armnn_deploy.target.application import bundled_runner
from armnn_deploy.target.board import Board
from armnn_deploy.target.project import find_project, out_folder
from armnn_deploy.target.target import probe_target
from armnn_deploy.target.tools import emulator_for, require_tools


def built_program(board: Board, out: Path | None) -> Path:
    project = find_project()
    return (out or out_folder(project, board)) / (project or bundled_runner()).name


def run_program(
    program: Path, arguments: Sequence[str], board: Board, host: Ssh | None, copies: Sequence[Path]
) -> int:
    """Returns the exit status, or minus the number of the signal that killed the program."""
    elf = _open(program, board)
    if host:
        paths = {*_named_in(arguments), *(each for path in copies for each in _tree(path))}
        return host.run_attached(program, arguments, paths)
    require_tools([emulator_for(board)])
    root = None if elf.kind is Kind.STATIC else board.sysroot or probe_target(board).runtime_root
    return Qemu(board, root).run_attached(program, arguments)


def _open(program: Path, board: Board) -> Elf:
    if not program.exists():
        raise InputError(
            f"there is no {program}", "Run `armnn-deploy build` first, or name it with --program."
        )
    elf = Elf.open(program)
    if elf.machine != board.elf_machine:
        raise InputError(
            f"{program} is built for {elf.machine}, but {board.name} is {board.arch}",
            "Name its board with --target.",
        )
    return elf


def _named_in(arguments: Sequence[str]) -> Iterator[Path]:
    """What exists here, of the arguments and of the values in `--option=value`."""
    for word in (part for each in arguments for part in {each, each.partition("=")[2]} if part):
        is_file = os.path.isfile(word)  # noqa: PTH113 (pathlib raises for a long word)
        if is_inside(word) and (is_file or os.path.isdir(word)):  # noqa: PTH112
            yield Path(word)
        elif is_file:
            say(f"note: {word} is not copied. Only relative paths within this folder are.")


def _tree(path: Path) -> list[Path]:
    if not is_inside(path):
        raise InputError(f"--copy {path} is not a relative path within the current folder")
    return [path, *path.rglob("*")]
