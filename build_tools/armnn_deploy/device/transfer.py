"""Files on their way to a board and back, as the tar streams that BusyBox reads and writes."""

import hashlib
import io
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from armnn_deploy.base.files import is_inside, write_atomically


@dataclass(frozen=True)
class Transfer:
    contents: Mapping[str, bytes | None]
    """By relative path. None stands for a folder."""

    @property
    def sha256(self) -> str:
        """Of the sorted lines that `sha256sum < FILE` prints, which the board finds unaided."""
        files = (content for content in self.contents.values() if content is not None)
        lines = sorted(f"{hashlib.sha256(content).hexdigest()}  -\n" for content in files)
        return hashlib.sha256("".join(lines).encode()).hexdigest()

    def packed(self) -> bytes:
        """Every member is dated 1970, by which the board tells them from what is written later."""
        stream = io.BytesIO()
        with tarfile.open(fileobj=stream, mode="w", format=tarfile.GNU_FORMAT) as tar:
            for name, content in self.contents.items():
                member = tarfile.TarInfo(name)
                member.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
                member.mode, member.size = 0o755, len(content or b"")
                tar.addfile(member, io.BytesIO(content or b""))
        return stream.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Transfer":
        """Plain files only, and none that would land outside the folder that they are put in."""
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as tar:
            return cls(
                {
                    member.name: content.read()
                    for member in tar
                    if member.isfile() and is_inside(member.name)
                    if (content := tar.extractfile(member))
                }
            )

    def write(self, part: str, into: Path) -> None:
        for name, content in self.contents.items():
            if content is not None and PurePosixPath(name).is_relative_to(part):
                write_atomically(into / PurePosixPath(name).relative_to(part), content)
