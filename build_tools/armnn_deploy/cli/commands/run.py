import signal
import sys
from pathlib import Path

import click

from armnn_deploy.cli.device_options import host_options
from armnn_deploy.cli.options import FILE, FOLDER, target_option
from armnn_deploy.device.ssh import SHELL_SIGNAL_OFFSET, Ssh
from armnn_deploy.target.board import Board


@click.command("run", context_settings={"allow_interspersed_args": False})
@target_option
@click.option("--out", type=FOLDER, help="Where `build` put its results. Default: out/BOARD.")
@click.option("--program", type=FILE, help="Any program for the board. Default: the built one.")
@host_options
@click.option(
    "--copy",
    "copies",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="With --host: also copy this file or folder. Repeatable.",
)
@click.option(
    "--tests/--no-tests",
    default=None,
    help="Run the project's tests. Default: with --host and no ARGUMENTS, if it has any.",
)
@click.option("--gdb", is_flag=True, help="Wait for a debugger, and say how to start it.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(
    board: Board | None,
    out: Path | None,
    program: Path | None,
    host: Ssh | None,
    copies: tuple[Path, ...],
    tests: bool | None,
    gdb: bool,
    arguments: tuple[str, ...],
) -> None:
    """Run the built program under QEMU, or on a board over ssh.

    With --host, files of the current folder that ARGUMENTS name go with it, and the files that it
    writes come back. The exit status is the program's.

    \b
    Example:
      armnn-deploy run --target armv7-wandboard -- --list-backends
      armnn-deploy run --target armv7-wandboard --host root@wandboard -- kws.tflite --repeat 100
    """
    from armnn_deploy.base.progress import say
    from armnn_deploy.cli.build_options import board_meant
    from armnn_deploy.device.running import built_program, run_program, run_tests
    from armnn_deploy.target.project import find_project

    board = board_meant(board)
    if tests or (tests is None and host and not (arguments or program or gdb)):
        project = find_project()
        if project and project.settings.tests and not (arguments or gdb):
            program = program or built_program(board, out)
            sys.exit(0 if run_tests(project, program, board, host, copies) else 1)
        if tests:
            raise click.UsageError(
                "--tests needs `tests` in the project, and no ARGUMENTS or --gdb."
            )
    program = program or built_program(board, out)
    status = run_program(program, arguments, board, host, copies, gdb=gdb)
    if status < 0:
        say(f"{program.name} was killed by {signal.Signals(-status).name}")
    sys.exit(status if status >= 0 else SHELL_SIGNAL_OFFSET - status)
