"""`Snapshot`: the files that some work read or could have found, to tell later if it holds."""

import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from armnn_deploy.base.locations import cache_home

# A repeated build goes through thousands of paths, and pathlib is too slow for that.
# ruff: noqa: PTH109, PTH112, PTH113, PTH115, PTH116, PTH117, PTH118, PTH120, PTH208

Paths = Iterable[str | Path]
State = list[int] | None

_SECOND = 10**9


def moment() -> int:
    """Take it before reading. Whatever is changed once this returns has a later time."""
    now = time.time_ns()
    time.sleep(0.02)  # the kernel stamps files from a clock that lags by up to a tick
    return now


def state_of(path: str | Path) -> State:
    try:
        status = os.stat(path)
    except OSError:
        return None
    # The change time, because copying tools set the modification time at will.
    return [status.st_ino, status.st_size, status.st_ctime_ns]


class Look:
    """Asks the file system each thing once, for snapshots that are all judged at one time."""

    def __init__(self) -> None:
        self.state_of = cache(state_of)
        self.entries = cache(_entries)
        self.matches = cache(self._matches)

    def _matches(self, folder: str, subfolder: str, names: frozenset[str]) -> list[str]:
        place = os.path.join(folder, subfolder)
        paths = (os.path.join(place, name) for name in names & self.entries(place))
        # A folder of this name holds several precompiled forms of one header.
        return [it for it in paths if os.path.isfile(it) or _is_gch_folder(it)]


@dataclass(frozen=True)
class Snapshot:
    """Made of JSON's types. A search is any of `names` under any of `folders`."""

    states: dict[str, State] = field(default_factory=dict)
    """Of each file that was read, and of each that a search can find."""
    folders: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    is_sure: bool = True
    """Whether the work is known to have seen these very states."""

    @classmethod
    def take(
        cls,
        files: Paths,
        folders: Iterable[str] = (),
        names: Iterable[str] = (),
        *,
        since: int,
        parts: Sequence["Snapshot"] = (),
    ) -> "Snapshot":
        """Of work that began at the moment `since`, and of the `parts` that it built on."""
        folders = sorted(set(folders).union(*(part.folders for part in parts)))
        names = sorted(set(names).union(*(part.names for part in parts)))
        paths = {*map(_absolute, files), *found(folders, names)}
        states = {it: state_of(it) for it in sorted(paths.union(*(it.states for it in parts)))}
        is_sure = (
            all(states.values())
            and all(part.is_sure and part.states.items() <= states.items() for part in parts)
            and not _changed_since(since, states)
        )
        return cls(states, folders, names, is_sure)

    def and_written(self, files: Paths) -> "Snapshot":
        return replace(self, states=self.states | {_absolute(it): state_of(it) for it in files})

    def holds(self, look: Look | None = None) -> bool:
        look = look or Look()
        return (
            self.is_sure
            and all(look.state_of(path) == state for path, state in self.states.items())
            and all(path in self.states for path in found(self.folders, self.names, look))
        )


def found(folders: Iterable[str], names: Iterable[str], look: Look | None = None) -> Iterator[str]:
    """Every file that a search could end at, and not only the first."""
    look = look or Look()
    by_subfolder = defaultdict(set)
    for subfolder, name in map(os.path.split, names):
        by_subfolder[subfolder].add(name)
    searches = [(it.partition("/")[0], it, frozenset(named)) for it, named in by_subfolder.items()]
    for folder in folders:
        entries = look.entries(folder)
        for first, subfolder, wanted in searches:
            if first in entries:
                yield from look.matches(folder, subfolder, wanted)


def _entries(folder: str) -> set[str]:
    with suppress(OSError):
        return {*os.listdir(folder), "", ".", ".."}
    return set()


def _is_gch_folder(path: str) -> bool:
    return path.endswith(".gch") and os.path.isdir(path)


def _absolute(path: str | Path) -> str:
    """`..` stays, because it may follow a symbolic link."""
    return os.fspath(path) if os.path.isabs(path) else os.path.join(os.getcwd(), path)


def _changed_since(since: int, files: Iterable[str]) -> bool:
    """Whether a file was written, or a link or a folder on the way to it put in place."""
    # Packages are made on demand in the course of a build, and before they are read.
    packages = tuple(f"{cache_home() / name}/" for name in ("conan", "packages"))
    pending, seen = [path for path in files if not path.startswith(packages)], set()
    while pending:
        if (path := pending.pop()) in seen:
            continue
        seen.add(path)
        try:
            status = os.lstat(path)
            pending.append(os.path.dirname(path))
            if stat.S_ISLNK(status.st_mode):
                pending.append(os.path.join(os.path.dirname(path), os.readlink(path)))
        except OSError:
            return True
        changed = status.st_ctime_ns
        # A new entry sets both times of a folder. Moving the folder sets only this one.
        if stat.S_ISDIR(status.st_mode) and changed == status.st_mtime_ns:
            continue
        rounding = 0 if changed % _SECOND else 2 * _SECOND  # some file systems keep no fractions
        # A time in the future is that of another clock, and would never stop being recent.
        if since - rounding <= changed <= time.time_ns() + _SECOND:
            return True
    return False
