"""Work folders: one in the cache for each output folder, which then holds only results."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from armnn_deploy.base.files import locked
from armnn_deploy.base.locations import cache_home


def work_folder(out: Path) -> Path:
    """Where the files in `out` were linked. The relative paths in their maps start here."""
    return cache_home() / "work" / hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:16]


@contextmanager
def working_for(out: Path) -> Iterator[Path]:
    work = work_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    with locked(work / "lock", str(out)):
        if not (work / ".out").is_symlink():
            (work / ".out").symlink_to(out.resolve())
            _remove_abandoned(work.parent)
        yield work


def _remove_abandoned(folder: Path) -> None:
    for work in folder.iterdir():
        if (work / ".out").is_symlink() and not os.access(work / ".out", os.F_OK):
            # A build in another container can be at work for a folder that we cannot see.
            with suppress(filelock.Timeout), filelock.FileLock(work / "lock", blocking=False):
                shutil.rmtree(work, ignore_errors=True)
