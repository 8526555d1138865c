"""Link maps of bfd, gold, lld and mold: which input put which bytes where."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf import tables
from armnn_deploy.elf.file import Elf, map_file

# A row without `file` opens an output section. Starting at a literal newline is much faster than ^.
_END = rb"\r?(?=\n|\Z)"
_GNU = re.compile(
    rb"\n(?P<indent> ?)(?P<name>[^\s*]\S*+)\s++0x(?P<address>[0-9a-f]++) ++0x(?P<size>[0-9a-f]++)"
    rb"(?: load address[^\r\n]*| (?P<file>[^\s(][^\r\n]*))?" + _END
)
_COLUMNS = rb" ++\d++ (?: {8}(?P<file>\S.*):\((?P<input>.*)\)|(?P<name>[^\s=]++))" + _END
_LLD = re.compile(rb"\n *+(?P<address>[0-9a-f]++) ++[0-9a-f]++ ++(?P<size>[0-9a-f]++)" + _COLUMNS)
_MOLD = re.compile(rb"\n *+(?:0x)?(?P<address>[0-9a-f]++) ++(?P<size>\d++)" + _COLUMNS)
_GNU_START = re.compile(rb"^(Linker script and m|M)emory map", re.MULTILINE)
_IN_ARCHIVE = re.compile(r"(.+?)\(([^()]+)\)")
_LINKER_MADE = ("<internal>", "linker stubs")


class Origin(NamedTuple):
    path: str
    """As the linker was given it."""
    member: str
    """Empty for an object that is in no archive."""

    @property
    def label(self) -> str:
        name = Path(self.path).name
        return f"{name}({self.member})" if self.member else name


class Piece(NamedTuple):
    address: int
    size: int
    origin: Origin
    input_section: str


@dataclass(frozen=True)
class LinkMap:
    folder: Path
    """Where its relative paths start."""
    extents: dict[str, tuple[int, int]]
    """The address and size of each output section."""
    pieces: dict[str, list[Piece]]

    def describes(self, elf: Elf) -> bool:
        """Whether it comes from the link that made `elf`, not from an earlier one."""
        loaded = [
            (self.extents.get(section.name), (section.address, section.size))
            for section in elf.sections
            if section.flags & tables.SHF_ALLOC and section.name in (".text", ".rodata", ".data")
        ]
        return bool(loaded) and all(mapped == real for mapped, real in loaded)

    @property
    def origins(self) -> dict[Origin, set[str]]:
        """Each input that something was kept of, with the names of those sections."""
        found: dict[Origin, set[str]] = {}
        for name, pieces in self.pieces.items():
            for piece in pieces if self.extents[name][0] else ():
                found.setdefault(piece.origin, set()).add(piece.input_section)
        return found


def read_link_map(path: Path, folder: Path | None = None) -> LinkMap:
    extents: dict[str, tuple[int, int]] = {}
    pieces: dict[str, list[Piece]] = {}
    origins: dict[bytes, Origin] = {}
    current: list[Piece] = []
    for name, address, size, file in _rows(map_file(path)):
        if file is None:
            extents.setdefault(name, (address, size))
            current = pieces.setdefault(name, [])
        elif size:
            origin = origins.get(file) or origins.setdefault(file, _origin(os.fsdecode(file)))
            if origin.path not in _LINKER_MADE:
                current.append(Piece(address, size, origin, name))
    if not extents:
        raise InputError(
            f"{path} is not a link map of bfd, gold, lld or mold",
            "Link with -Wl,-Map=FILE to get one.",
        )
    return LinkMap(folder or path.parent, extents, pieces)


def _rows(text: tables.Data) -> Iterator[tuple[str, int, int, bytes | None]]:
    heading = text[:200].partition(b"\n")[0].split()
    if b"VMA" in heading:
        pattern, radix = (_LLD, 16) if b"LMA" in heading else (_MOLD, 10)
        for row in pattern.finditer(text):
            name = os.fsdecode(row["name"] or row["input"])
            yield name, int(row["address"], 16), int(row["size"], radix), row["file"]
    elif start := _GNU_START.search(text):
        for row in _GNU.finditer(text, start.end()):
            if bool(row["indent"]) == bool(row["file"]):
                address, size = int(row["address"], 16), int(row["size"], 16)
                yield os.fsdecode(row["name"]), address, size, row["file"]


def _origin(text: str) -> Origin:
    found = _IN_ARCHIVE.fullmatch(text)
    return Origin(found[1], found[2]) if found else Origin(text, "")
