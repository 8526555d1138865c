"""The cures for static programs whose libstdc++ was built for a glibc older than 2.34.

That refers to the thread functions weakly. A weak reference pulls nothing from an archive, so the
linker erases the calls, and the program dies when it waits for a thread.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.elf.tables import STB_WEAK
from armnn_deploy.target.target import Target

PTHREAD_CURE = ("-Wl,--whole-archive", "-lpthread", "-Wl,--no-whole-archive")

_CALLED_WEAKLY = (
    *("__pthread_key_create", "sched_yield"),
    *(f"pthread_{it}" for it in ("create", "detach", "join", "once", "getspecific", "setspecific")),
    *(f"pthread_cond_{it}" for it in ("broadcast", "destroy", "signal", "wait")),
    *(f"pthread_key_{it}" for it in ("create", "delete")),
    *(f"pthread_mutex_{it}" for it in ("lock", "unlock")),
    *(f"pthread_rwlock_{it}" for it in ("rdlock", "unlock", "wrlock")),
)
CURE_BY_NAME = ",".join(["-Wl", *(f"--undefined={name}" for name in _CALLED_WEAKLY)])
"""From glibc 2.34 on, libpthread.a is empty. conda-forge pairs that with such a libstdc++."""


def cure_for(target: Target) -> tuple[str, ...]:
    if target.has_weak_threads:
        return PTHREAD_CURE
    # For musl, GCC never links them weakly.
    is_prone = target.glibc and target.cxx_library == "stdc++"
    return (CURE_BY_NAME,) if is_prone and _is_weak(target.library("libstdc++.a")) else ()


@cache
def _is_weak(archive: Path) -> bool:
    return archive.is_file() and _refers_weakly(read_members(archive), ("pthread_join",))


def built_for_weak_threads(members: Iterable[Member]) -> bool:
    """Whether objects came from a toolchain that may need the cure: its headers leave this mark."""
    return _refers_weakly(members, ("__pthread_key_create", "pthread_mutex_lock"))


def _refers_weakly(members: Iterable[Member], names: tuple[str, ...]) -> bool:
    return any(
        symbol.name in names and symbol.binding == STB_WEAK and not symbol.section
        for member in members
        if any(member.mentions(name.encode()) for name in names) and member.is_elf
        for symbol in member.elf().symbols
    )
