"""A release tarball whose bytes depend on nothing but the files in it."""

import gzip
import hashlib
import io
import tarfile
from collections.abc import Collection, Mapping

# 1980-01-01. tar warns of a time of 0, and a board without a clock of any recent one.
_TIME = 315532800

SUMS = "SHA256SUMS"


def tarball_of(folder: str, files: Mapping[str, bytes], executables: Collection[str]) -> bytes:
    """The files inside `folder`, with a SHA256SUMS of them all."""
    sums = "".join(f"{hashlib.sha256(files[it]).hexdigest()}  {it}\n" for it in sorted(files))
    files = {**files, SUMS: sums.encode(errors="surrogateescape")}
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size, entry.mtime = len(content), _TIME
            entry.mode = 0o755 if name in executables else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return gzip.compress(plain.getvalue(), compresslevel=6, mtime=0)
