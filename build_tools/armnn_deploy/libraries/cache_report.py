"""The cache, as `cache show` prints it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from armnn_deploy.base.table import aligned
from armnn_deploy.libraries.cleaning import PARTS
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.target.target import Toolchain


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def cache_summary(
    home: Path,
    sizes: Mapping[str, int],
    sets: Sequence[Libraries],
    known: Mapping[str, Sequence[Toolchain]],
) -> str:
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
        f"Cache: {home} ({megabytes(sum(sizes.values()))})",
        aligned(parts),
        aligned([("Key", "Libraries", "For"), *libraries]) if sets else "No libraries are built.",
    ]
    return "\n\n".join(filter(None, blocks))
