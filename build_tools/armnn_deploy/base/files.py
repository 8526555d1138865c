"""Writing files so that nobody sees half of one, and naming them by content."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.progress import say


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    start = os.fsdecode(os.fsencode(path.name)[:240])  # a name has at most 255 bytes
    scratch = path.with_name(f".{start}.{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def copy_atomically(source: Path, destination: Path) -> None:
    with replacing(destination) as scratch:
        shutil.copy(source, scratch)


def read_at_most(path: Path, megabytes: int, hint: str = "") -> bytes:
    """A pipe or a device has no size, and may have no end."""
    limit = megabytes << 20
    with path.open("rb") as stream:
        if path.stat().st_size <= limit and len(content := stream.read(limit + 1)) <= limit:
            return content
    raise InputError(f"{path} is over the limit of {megabytes} MB", hint)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Hold a lock that the kernel releases if we die. Says so when it has to wait."""
    lock = filelock.FileLock(path)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        say(f"Waiting for another armnn-deploy that is using {what}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def sha256_of_tree(*roots: Path) -> str:
    """One digest of the names and contents under `roots`, wherever they lie."""
    digest = hashlib.sha256()
    for root in roots:
        for path in sorted([root, *root.rglob("*")]):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(f"{path.relative_to(root.parent)}\0{sha256_of(path)}\0".encode())
    return digest.hexdigest()


def is_inside(path: str | Path) -> bool:
    """Whether a path stays within the folder that it starts from."""
    return not Path(path).is_absolute() and ".." not in Path(path).parts
