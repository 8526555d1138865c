"""Progress, on standard error: a bar on a terminal, occasional lines in a CI log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from armnn_deploy.base.text import printable

Advance = Callable[[int, int], None]
"""Takes how many are done, and how many there are."""

_SECONDS_BETWEEN_LINES = 20


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def counting(label: str) -> Iterator[Advance]:
    with (_bar if sys.stderr.isatty() else _lines)(label) as advance:
        yield advance


@contextmanager
def _bar(label: str) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def _lines(label: str) -> Iterator[Advance]:
    say(label)
    last_line = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            say(f"{label}: {done}/{total}")
            last_line = time.monotonic()

    yield advance
