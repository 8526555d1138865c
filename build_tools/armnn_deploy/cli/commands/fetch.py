from pathlib import Path

import click

from armnn_deploy.cli.options import FOLDER


@click.command("fetch")
@click.option("--out", type=FOLDER, help="A folder to take to an offline host. Default: the cache.")
def command(out: Path | None) -> None:
    """Download the pinned source archives.

    \b
    Example:
      armnn-deploy fetch --out sources
      armnn-deploy build --target armv7-wandboard --sources sources
    """
    from armnn_deploy.libraries.library_cache import LibraryCache

    for archive in LibraryCache().fetch(out):
        click.echo(archive)
