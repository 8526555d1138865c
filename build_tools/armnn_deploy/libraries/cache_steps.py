"""The steps of `cache`."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.libraries import sharing
from armnn_deploy.libraries.environment import toolchain_of
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target.board import Board, load_board, shipped_boards
from armnn_deploy.target.project import find_project
from armnn_deploy.target.target import Toolchain


def known_toolchains(cache: LibraryCache) -> dict[str, list[Toolchain]]:
    """By key, those of the shipped boards and the project's, as far as their compilers are here."""
    boards = list(map(load_board, shipped_boards()))
    with suppress(DeployError):
        boards += project.boards() if (project := find_project()) else []
    by_key = defaultdict(list)
    for board in dict.fromkeys(boards):
        with suppress(DeployError):
            toolchain = toolchain_of(board)
            by_key[cache.key(toolchain)].append(toolchain)
    return by_key


def restore(cache: LibraryCache, file: Path) -> list[str]:
    """Returns the known boards that have their libraries afterwards."""
    sharing.restore(cache, file)
    served = (alike for alike in known_toolchains(cache).values() if cache.adopt(alike[0]))
    return [toolchain.board.name for alike in served for toolchain in alike]


def libraries_to_share(cache: LibraryCache, board: Board | None) -> list[Libraries]:
    """Those of one board, or all."""
    sets = list(filter(None, [cache.adopt(toolchain_of(board))])) if board else cache.built()
    if not sets:
        which = f" for {board.name}" if board else ""
        raise InputError(
            f"no libraries{which} are built in {cache.home}", "Run `armnn-deploy build` first."
        )
    return sets
