from pathlib import Path

import click

from armnn_deploy.cli.build_options import board_meant, boards_meant
from armnn_deploy.cli.options import FILE, target_option
from armnn_deploy.libraries import cleaning, sharing
from armnn_deploy.libraries.cache_report import cache_summary, known_targets, megabytes
from armnn_deploy.libraries.libraries import INTERPRETER
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target.board import Board
from armnn_deploy.target.target import probe_target

_url_argument = click.argument("url", envvar="ARMNN_DEPLOY_REMOTE")


@click.group("cache", invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """Show, clean and share the built libraries.

    \b
    Example:
      armnn-deploy cache
      armnn-deploy cache save libraries.tgz
    """
    if not ctx.invoked_subcommand:
        ctx.invoke(show)


@command.command()
def show() -> None:
    """Show where the cache is, and what it holds.

    \b
    Example:
      armnn-deploy cache show
    """
    click.echo(cache_summary(LibraryCache()))


@command.command()
@click.option("--all", "everything", is_flag=True, help="The libraries and their sources too.")
def clean(everything: bool) -> None:
    """Remove what is outdated or quick to make again.

    \b
    Example:
      armnn-deploy cache clean --all
    """
    cache = LibraryCache()
    before = sum(cleaning.part_sizes(cache).values())
    cleaning.clean(cache, everything=everything)
    after = sum(cleaning.part_sizes(cache).values())
    click.echo(f"Freed {megabytes(max(0, before - after))}; {megabytes(after)} remain.")


@command.command()
@target_option
@click.option("--interpreter", is_flag=True, help="One that covers TFLite's interpreter too.")
def key(board: Board | None, interpreter: bool) -> None:
    """Print a key that changes exactly when the libraries do.

    \b
    Example:
      armnn-deploy cache key --target armv7-wandboard
    """
    cache, target = LibraryCache(), probe_target(board_meant(board))
    covered = [cache, cache.interpreter] if interpreter else [cache]
    click.echo("-".join(each.key(target) for each in covered))


@command.command()
@click.argument("file", type=FILE)
@target_option
def save(file: Path, board: Board | None) -> None:
    """Write the built libraries and required packages into FILE: all, or one board's.

    \b
    Example:
      armnn-deploy cache save libraries.tgz --target armv7-wandboard
    """
    cache = LibraryCache()
    sets = sharing.libraries_to_share(cache, board)
    sharing.save(cache, sets, file, sharing.required_to_share(cache, board))
    click.echo(f"Saved {file} ({megabytes(file.stat().st_size)})")


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Add the libraries that `cache save` wrote into FILE.

    \b
    Example:
      armnn-deploy cache restore libraries.tgz
    """
    cache = LibraryCache()
    packages = sharing.restore(cache, file)
    served = _adopt_for_known_boards(cache) or "no shipped board, with today's compilers"
    if INTERPRETER in packages and (names := _adopt_for_known_boards(cache.interpreter)):
        served += f", and TFLite's interpreter for {names}"
    click.echo(f"Restored {file} into {cache.home}, which has libraries for {served}")


def _adopt_for_known_boards(cache: LibraryCache) -> str:
    """Returns the names of those that the cache serves."""
    alike = (targets for targets in known_targets(cache).values() if cache.adopt(targets[0]))
    return ", ".join(target.board.name for targets in alike for target in targets)


@command.command()
@_url_argument
@target_option
def push(url: str, board: Board | None) -> None:
    """Upload the built libraries to a Conan remote: all, or one board's.

    CONAN_LOGIN_USERNAME and CONAN_PASSWORD log in.

    \b
    Example:
      armnn-deploy cache push https://conan.example.com --target armv7-wandboard
    """
    cache = LibraryCache()
    sets = sharing.libraries_to_share(cache, board)
    sharing.push(cache, sets, url)
    click.echo(f"Pushed {', '.join(libraries.key for libraries in sets)}")


@command.command()
@_url_argument
@target_option
def pull(url: str, board: Board | None) -> None:
    """Download a board's libraries from a Conan remote. Exits with 1 if it has none.

    \b
    Example:
      armnn-deploy cache pull https://conan.example.com --target armv7-wandboard
    """
    for each in boards_meant(board):
        cache, target = LibraryCache(), probe_target(each)
        click.echo(f"The cache has {sharing.pull(cache, target, url).key}, for {each.name}")
        if interpreter := sharing.pull_interpreter(cache, target, url):
            click.echo(f"The cache has TFLite's interpreter {interpreter.key}, for {each.name}")
