import click

from armnn_deploy.cli.options import target_option
from armnn_deploy.target.board import Board


@click.command("lock")
@target_option
def command(board: Board | None) -> None:
    """Pin today's recipes, sources, compilers and packages in the project's lock file.

    Without --target, for each of the project's boards.

    \b
    Example:
      armnn-deploy lock
      armnn-deploy build --locked
    """
    from armnn_deploy.base.errors import InputError
    from armnn_deploy.cli.build_options import boards_meant
    from armnn_deploy.libraries.lock_file import renew
    from armnn_deploy.libraries.required.package_cache import PackageCache
    from armnn_deploy.target.project import FILE_NAME, find_project
    from armnn_deploy.target.target import probe_target

    project = find_project()
    if not project:
        raise InputError(
            f"there is no {FILE_NAME} in this folder or above it",
            "`armnn-deploy init DIR` starts a project.",
        )
    targets = list(map(probe_target, boards_meant(board)))
    requiring = targets if project.settings.requires else []
    packages = {it.board.name: PackageCache().latest(project, it) for it in requiring}
    click.echo(f"Wrote {renew(project.root, targets, packages)}")
