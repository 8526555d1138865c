"""What follows the FlatBuffer in a file for the board: its placement, and a checksum.

The file is still plain TFLite, since a FlatBuffer may be followed by anything.
"""

import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

from armnn_deploy.model.formats import corrupt

_MARK = b"ADPLACE1"
_WORD = struct.Struct("<I")
_END = 2 * _WORD.size + len(_MARK)


def with_trailer(content: bytes, text: str) -> bytes:
    """It opens with the mark too, by which a file that ends too soon is known."""
    covered = content + _MARK + text.encode() + _WORD.pack(len(text.encode()))
    return covered + _WORD.pack(zlib.crc32(covered)) + _MARK


def with_placement(content: bytes, pins: Mapping[int, str]) -> bytes:
    return with_trailer(content, ",".join(f"{n}={backend}" for n, backend in sorted(pins.items())))


def without_trailer(file: bytes, origin: Path | str) -> bytes:
    """A file that never had one stays as it is."""
    if _MARK not in file:
        return file
    if file.endswith(_MARK) and len(file) >= _END:
        length, checksum = struct.unpack_from("<II", file, len(file) - _END)
        if checksum == zlib.crc32(file[: -_WORD.size - len(_MARK)]):
            return file[: -_END - length - len(_MARK)]
    raise corrupt(origin, "it does not match the checksum that armnn-deploy gave it")
