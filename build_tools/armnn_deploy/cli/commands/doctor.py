import sys

import click

from armnn_deploy.cli.options import target_option
from armnn_deploy.target.board import Board, load_board


@click.command("doctor")
@target_option
@click.option("--install-tools", is_flag=True, help="Install missing system packages through apt.")
def command(board: Board | None, install_tools: bool) -> None:
    """List the tools that a build needs, and how to get them.

    Without --target, those for armv7-wandboard. Exits with 1 if one is missing.

    \b
    Example:
      armnn-deploy doctor --target armv7-wandboard
    """
    from armnn_deploy.target.tools import install_missing, tools_for
    from armnn_deploy.target.tools_report import tool_table

    tools = tools_for(board or load_board("armv7-wandboard"))
    if install_tools:
        install_missing(tools)
    click.echo(tool_table(tools))
    sys.exit(0 if all(tool.present for tool in tools) else 1)
