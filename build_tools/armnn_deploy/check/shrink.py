"""Finding a small subset that still fails."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

_Item = TypeVar("_Item")


def shrink(
    items: Sequence[_Item], still_fails: Callable[[tuple[_Item, ...]], bool]
) -> tuple[_Item, ...]:
    """A subset of the failing `items` from which no single item can be dropped.

    Ever shorter runs are dropped, last first, so k culprits among n take about 2k log n trials.
    """
    fails = cache(still_fails)
    kept = tuple(items)
    run = len(kept)
    while len(kept) > 1:
        run = (min(run, len(kept)) + 1) // 2
        before = len(kept)
        for start in reversed(range(0, before, run)):
            rest = kept[:start] + kept[start + run :]
            if rest and fails(rest):
                kept = rest
        if run == 1 and len(kept) == before:
            break
    return kept
