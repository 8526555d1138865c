import click

from armnn_deploy.cli.options import target_option
from armnn_deploy.target.board import Board


@click.command("lock")
@target_option(required=False)
def command(board: Board | None) -> None:
    """Pin today's recipes, sources and compilers in the project's lock file.

    Without --target, for each of the project's boards.

    \b
    Example:
      armnn-deploy lock
      armnn-deploy build --locked
    """
    from armnn_deploy.base.errors import InputError
    from armnn_deploy.cli.targets import boards_meant
    from armnn_deploy.libraries.environment import renew_lock
    from armnn_deploy.target.project import FILE_NAME, find_project

    project = find_project()
    if not project:
        raise InputError(
            f"there is no {FILE_NAME} in this folder or above it",
            "`armnn-deploy init DIR` starts a project.",
        )
    click.echo(f"Wrote {renew_lock(project, boards_meant(board))}")
