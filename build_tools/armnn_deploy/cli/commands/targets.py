import click

from armnn_deploy.cli.options import target_option
from armnn_deploy.target.board import Board, load_board, shipped_boards


@click.command("targets")
@target_option(required=False)
@click.option("--format", "style", type=click.Choice(["text", "json"], False), default="text")
def command(board: Board | None, style: str) -> None:
    """List the shipped boards, or show one with all that it inherits.

    \b
    Example:
      armnn-deploy targets
      armnn-deploy targets --target my-board.toml
    """
    from armnn_deploy.target.board_report import board_keys, board_table, boards_json

    boards = [board] if board else list(map(load_board, shipped_boards()))
    if style == "json":
        click.echo(boards_json(boards), nl=False)
    else:
        click.echo(board_keys(board) if board else board_table(boards))
