import click

from armnn_deploy.cli.options import format_option, target_option
from armnn_deploy.target.board import Board, load_board, named_targets, shipped_boards


@click.command("targets")
@target_option
@format_option("json")
def command(board: Board | None, style: str) -> None:
    """List the shipped boards, or show one with all that it inherits.

    \b
    Example:
      armnn-deploy targets
      armnn-deploy targets --target my-board.toml
    """
    from armnn_deploy.target.board_report import TargetsReport, board_table

    # Scripts go through the report's boards, and expect each to be an Arm CPU for QEMU.
    names = shipped_boards() if style == "json" else named_targets()
    boards = [board] if board else list(map(load_board, names))
    if style == "json":
        click.echo(TargetsReport(1, (), tuple(boards)).to_json(), nl=False)
    else:
        click.echo(board.to_toml().rstrip() if board else board_table(boards))
