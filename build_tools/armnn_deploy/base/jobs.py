"""How many compilers may run at once, on this machine or in this container."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import psutil

from armnn_deploy.base.errors import InputError

_JOBS = "ARMNN_DEPLOY_JOBS"
_BYTES_PER_COMPILER = 1 << 30


def parallel_jobs(root: Path = Path("/")) -> int:
    if named := os.environ.get(_JOBS, "").strip():
        if not re.fullmatch("[1-9][0-9]{0,3}", named):
            raise InputError(f"{_JOBS} is {named}, which is not a number from 1 to 9999")
        return int(named)
    cores, memory = [len(os.sched_getaffinity(0))], [psutil.virtual_memory().available]
    for group in _control_groups(root):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                cores.append(math.ceil(quota / period))
        # Cached files count towards a group's usage, but are given up on demand.
        used = re.findall(r"^(?:anon|total_rss) (\d+)", _text(group / "memory.stat"), re.M)
        limits = _numbers(group, "memory.max", "memory.high", "memory.limit_in_bytes")
        memory += (limit - sum(map(int, used)) for limit in limits)
    return max(1, min(*cores, min(memory) // _BYTES_PER_COMPILER))


def _control_groups(root: Path) -> Iterator[Path]:
    """Ours and those above them, of both versions. A container may see only its own, as the top."""
    membership = _text(root / "proc/self/cgroup")
    for controllers, name in re.findall(r"^\d+:(.*?):/(.*)", membership, re.M):
        for group in (Path(name), *Path(name).parents):
            yield root / "sys/fs/cgroup" / controllers / group


def _numbers(group: Path, *names: str) -> list[int]:
    """No limit is written as `max` or as -1."""
    return [int(word) for it in names for word in _text(group / it).split() if word.isdigit()]


def _text(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""
