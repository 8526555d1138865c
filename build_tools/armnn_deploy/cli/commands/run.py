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
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(
    board: Board | None,
    out: Path | None,
    program: Path | None,
    host: Ssh | None,
    copies: tuple[Path, ...],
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
    from armnn_deploy.device.running import built_program, run_program

    board = board_meant(board)
    program = program or built_program(board, out)
    status = run_program(program, arguments, board, host, copies)
    if status < 0:
        say(f"{program.name} was killed by {signal.Signals(-status).name}")
    sys.exit(status if status >= 0 else SHELL_SIGNAL_OFFSET - status)
