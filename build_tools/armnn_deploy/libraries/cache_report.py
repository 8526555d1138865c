"""The cache, as `cache show` prints it."""

from collections import defaultdict
from contextlib import suppress

from armnn_deploy.base.errors import DeployError
from armnn_deploy.base.text import aligned
from armnn_deploy.libraries.cleaning import PARTS, part_sizes
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target import zig
from armnn_deploy.target.board import load_board, shipped_boards
from armnn_deploy.target.project import find_project
from armnn_deploy.target.target import Target, probe_target


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def cache_summary(cache: LibraryCache) -> str:
    sizes, sets = part_sizes(cache), [*cache.built(), *cache.interpreter.built()]
    known = known_targets(cache, cache.interpreter)
    parts = [(part, f"{megabytes(size):>11}", PARTS[part]) for part, size in sizes.items()]
    libraries = [
        (
            each.key,
            ", ".join(f"{it.name} {it.version}" for it in each.packages[:2]),
            ", ".join(it.board.name for it in known.get(each.key, ()))
            or "another board, compiler or recipe",
        )
        for each in sets
    ]
    blocks = [
        f"Cache: {cache.home} ({megabytes(sum(sizes.values()))})",
        aligned(parts),
        aligned([("Key", "Libraries", "For"), *libraries]) if sets else "No libraries are built.",
    ]
    return "\n\n".join(filter(None, blocks))


def known_targets(*caches: LibraryCache) -> dict[str, list[Target]]:
    """By key, those of the shipped boards and the project's, as far as their compilers are here."""
    boards = list(map(load_board, shipped_boards()))
    with suppress(DeployError):
        boards += project.boards() if (project := find_project()) else []
    by_key = defaultdict(list)
    for board in dict.fromkeys(boards):
        if board.toolchain and not zig.compiler_of(board).exists():
            continue
        with suppress(DeployError):
            target = probe_target(board)
            for cache in caches:
                by_key[cache.key(target)].append(target)
    return by_key
