import shlex
from pathlib import Path

import click

from armnn_deploy.cli.options import FILE, FOLDER, complete_board, input_shape_option


@click.command("init")
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option(
    "--target",
    metavar="BOARD",
    default="armv7-wandboard",
    show_default=True,
    shell_complete=complete_board,
    help="The project's first board: a shipped board's name, or the path of a board file.",
)
@click.option("--model", type=FILE, help="Embed this model, in a program that fits it.")
@input_shape_option()
@click.option(
    "--git-url",
    metavar="URL[@COMMIT]",
    help="Where the workflow installs this tool from. Default: where this copy came from.",
)
def command(
    folder: Path,
    target: str,
    model: Path | None,
    input_shapes: dict[str, tuple[int, ...]],
    git_url: str | None,
) -> None:
    """Start a project of your own.

    Writes armnn-deploy.toml, a C++ source and a GitHub Actions workflow, and overwrites nothing.

    \b
    Example:
      armnn-deploy init doorbell --model kws.tflite && cd doorbell && armnn-deploy build
    """
    from armnn_deploy.ship.new_project import WORKFLOW, init, own_git_url, pip_url
    from armnn_deploy.target.board import load_board

    load_board(target)
    if input_shapes and not model:
        raise click.UsageError("--input-shape needs a --model.")
    url = pip_url(git_url) if git_url else own_git_url()
    if git_url and not url:
        raise click.BadParameter("it is not an https or ssh URL of git", param_hint="--git-url")
    for path in init(folder, target, url, model, input_shapes):
        click.echo(f"Wrote {path}")
    if not url:
        click.echo(
            f"This tool's git URL is not known: for {WORKFLOW}, put it in the repository "
            "variable ARMNN_DEPLOY_GIT_URL."
        )
    click.echo(f"Next: cd {shlex.quote(str(folder))} && armnn-deploy build")
