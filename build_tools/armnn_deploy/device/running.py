"""`run`: a built program on our own standard streams, under QEMU or on a board."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import is_inside
from armnn_deploy.base.process import Outcome
from armnn_deploy.base.progress import say
from armnn_deploy.device.debugging import debug_here, debug_on
from armnn_deploy.device.local import local_device
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.elf.file import Elf, Kind
from armnn_deploy.target.application import bundled_runner
from armnn_deploy.target.board import Board
from armnn_deploy.target.project import Project, find_project, out_folder
from armnn_deploy.target.target import probe_target
from armnn_deploy.target.tools import emulator_for, require_tools


def built_program(board: Board, out: Path | None) -> Path:
    project = find_project()
    return (out or out_folder(project, board)) / (project or bundled_runner()).name


def run_program(
    program: Path,
    arguments: Sequence[str],
    board: Board,
    host: Ssh | None,
    copies: Sequence[Path],
    *,
    gdb: bool = False,
) -> int:
    """Returns the exit status, or minus the number of the signal that killed the program."""
    elf = _open(program, board)
    if host:
        paths = {*_named_in(arguments), *(each for path in copies for each in _tree(path))}
        return (partial(debug_on, host) if gdb else host.run_attached)(program, arguments, paths)
    require_tools(emulator_for(board))
    root = None if elf.kind is Kind.STATIC else board.sysroot or probe_target(board).runtime_root
    device = local_device(board, root)
    return (partial(debug_here, device) if gdb else device.run_attached)(program, arguments)


def run_tests(
    project: Project, program: Path, board: Board, host: Ssh | None, copies: Sequence[Path]
) -> bool:
    """From the project's folder, as the build does. Returns whether all passed."""
    program, application = program.absolute(), project.application(board)
    copies = [Path(os.path.relpath(path, project.root)) for path in copies]
    passed = []
    with chdir(project.root):
        for arguments in application.test_arguments(
            Path(os.path.relpath(program.parent), "models")
        ):
            status = run_program(program, arguments, board, host, copies)
            passed.append(status == 0)
            ending = "passed" if status == 0 else Outcome((), status, "", "").ending
            say(f"Test {shlex.join([program.name, *arguments])}: {ending}")
    say(f"{sum(passed)} of {len(passed)} tests passed")
    return all(passed)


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
