import sys

import click

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.cli.options import target_option
from armnn_deploy.target.board import Board, load_board


@click.command("doctor")
@target_option
@click.option("--install-tools", is_flag=True, help="Install missing system packages through apt.")
def command(board: Board | None, install_tools: bool) -> None:
    """List the tools that a build needs, and try them on a small program.

    Without --target, those for armv7-wandboard. Exits with 1 if one is missing or does not work.

    \b
    Example:
      armnn-deploy doctor --target armv7-wandboard
    """
    from armnn_deploy.libraries.environment import Environment
    from armnn_deploy.link.choices import LinkChoices
    from armnn_deploy.link.toolchain_probe import describe, probe_toolchain
    from armnn_deploy.target.project import find_project
    from armnn_deploy.target.tools import install_missing, tools_for
    from armnn_deploy.target.tools_report import tool_table

    board = board or load_board("armv7-wandboard")
    tools = tools_for(board)
    if install_tools:
        install_missing(tools)
    click.echo(tool_table(tools))
    if not all(tool.present for tool in tools):
        sys.exit(1)
    project, choices = find_project(), LinkChoices(dynamic_libc=board.dynamic_libc)
    try:
        target = Environment(board, project).target
        probe_toolchain(target, choices, project.settings.link_flags if project else ())
    except InputError as error:  # to find this is the command's job
        raise DeployError(error.message, error.hint) from error
    click.echo(f"Toolchain: {target.banner}\n{describe(target, choices)}")
