"""The cure for static programs on a glibc older than 2.34.

There libstdc++ refers to the thread functions weakly. A weak reference pulls nothing from
libpthread.a, so the linker erases the calls, and the program dies when it waits for a thread.
"""

from collections.abc import Iterable

from armnn_deploy.elf.archive import Member
from armnn_deploy.elf.tables import STB_WEAK

PTHREAD_CURE = ("-Wl,--whole-archive", "-lpthread", "-Wl,--no-whole-archive")


def built_for_weak_threads(members: Iterable[Member]) -> bool:
    """Whether objects came from a toolchain that may need the cure: its headers leave this mark."""
    marks = ("__pthread_key_create", "pthread_mutex_lock")
    return any(
        symbol.name in marks and symbol.binding == STB_WEAK and not symbol.section
        for member in members
        if any(member.mentions(mark.encode()) for mark in marks) and member.is_elf
        for symbol in member.elf().symbols
    )
