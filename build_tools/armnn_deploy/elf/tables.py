"""ELF's large tables, decoded in bulk: pyelftools takes thirty times as long over them."""

import mmap
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

Data = bytes | mmap.mmap
T = TypeVar("T")

ET_REL, ET_EXEC, ET_DYN = 1, 2, 3
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOBITS, SHT_REL = 1, 2, 3, 4, 8, 9
SHT_DYNSYM, SHT_INIT_ARRAY, SHT_PREINIT_ARRAY = 11, 14, 16
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR, SHF_TLS = 1, 2, 4, 0x400
SHF_LINK_ORDER, SHF_GROUP = 0x80, 0x200
STB_LOCAL, STB_GLOBAL, STB_WEAK = 0, 1, 2
STT_OBJECT, STT_FUNC, STT_SECTION, STT_FILE, STT_TLS, STT_GNU_IFUNC = 1, 2, 3, 4, 6, 10
SHN_LORESERVE, SHN_XINDEX = 0xFF00, 0xFFFF

_LONGEST_NAME = 1 << 16


class Malformed(Exception):
    """The bytes contradict the format. The message completes "the file is damaged: "."""


class Section(NamedTuple):
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int

    @property
    def file_size(self) -> int:
        return 0 if self.type in (0, SHT_NOBITS) else self.size


class Symbol(NamedTuple):
    name: str
    value: int
    size: int
    type: int
    binding: int
    section: int
    """The number of its section: 0 if it is undefined."""


class Relocation(NamedTuple):
    offset: int
    type: int
    symbol: int
    addend: int | None
    """None where the addend is in the place itself."""


@dataclass(frozen=True)
class Tables:
    data: Data
    bits: int
    byte_order: str
    type: int
    machine: int
    flags: int
    entry: int
    segment_table: range
    section_table: range
    names_section: int

    @classmethod
    def read(cls, data: Data) -> "Tables":
        if len(data) < 64:
            raise Malformed("it is truncated inside the ELF header")
        if data[4] not in (1, 2) or data[5] not in (1, 2):
            raise Malformed("its header names no valid word size and byte order")
        bits, order = 32 * data[4], "<>"[data[5] - 1]
        word, section_size, segment_size = ("I", 40, 32) if bits == 32 else ("Q", 64, 56)
        fields = struct.unpack_from(f"{order}HH4x3{word}I2x5H", data, 16)
        kind, machine, entry, segments_at, sections_at, flags = fields[:6]
        per_segment, segments, per_section, sections, names = fields[6:]
        if (segments and per_segment != segment_size) or (sections and per_section != section_size):
            raise Malformed("its header gives table entries an impossible size")
        if sections_at and (not sections or names == SHN_XINDEX):
            # Counts too large for the header are kept in the first section's record.
            _within(data, sections_at, section_size, "the section table")
            count, link = struct.unpack_from(f"{order}8x3{word}{word}I", data, sections_at)[3:]
            sections, names = sections or count, link if names == SHN_XINDEX else names
        return cls(
            *(data, bits, order, kind, machine, flags, entry),
            _within(data, segments_at, segments * segment_size, "the program header table"),
            _within(data, sections_at, sections * section_size, "the section table"),
            names,
        )

    def sections(self) -> list[Section]:
        layout = "9I4x" if self.bits == 32 else "IIQQQQIIQ8x"
        rows = list(self._rows(layout, self.section_table.start, len(self.section_table)))
        if not rows:
            return []
        if self.names_section >= len(rows):
            raise Malformed("the table of section names does not exist")
        names = self.contents(Section("", *rows[self.names_section][1:]))
        sections = [Section(_name(names, row[0]), *row[1:]) for row in rows]
        for section in sections:
            _within(self.data, section.offset, section.file_size, f"section {section.name}")
        if sum(section.file_size for section in sections) > 2 * len(self.data):
            raise Malformed("its sections claim more bytes than it has")
        return sections

    def contents(self, section: Section) -> bytes:
        span = _within(self.data, section.offset, section.file_size, f"section {section.name}")
        return self.data[span.start : span.stop]

    def symbols(self, table: Section, strings: Section) -> list[Symbol]:
        names = self.contents(strings)
        if self.bits == 32:
            return [
                Symbol(_name(names, name), value, size, info & 15, info >> 4, section)
                for name, value, size, info, section in self._rows("IIIBxH", *_span(table))
            ]
        return [
            Symbol(_name(names, name), value, size, info & 15, info >> 4, section)
            for name, info, section, value, size in self._rows("IBxHQQ", *_span(table))
        ]

    def relocations(self, table: Section) -> list[Relocation]:
        word, shift = ("I", 8) if self.bits == 32 else ("Q", 32)
        explicit, mask = table.type == SHT_RELA, (1 << shift) - 1
        return [
            Relocation(row[0], row[1] & mask, row[1] >> shift, row[2] if explicit else None)
            for row in self._rows(2 * word + explicit * word.lower(), *_span(table))
        ]

    def _rows(self, layout: str, offset: int, size: int) -> Iterator[tuple[Any, ...]]:
        row = struct.Struct(self.byte_order + layout)
        return row.iter_unpack(self.data[offset : offset + size - size % row.size])


def entry(table: Sequence[T], number: int, what: str) -> T:
    """For a number that comes from the file."""
    if number >= len(table):
        raise Malformed(f"it refers to {what} {number:,}, and has only {len(table):,}")
    return table[number]


def _span(section: Section) -> tuple[int, int]:
    return section.offset, section.file_size


def _within(data: Data, offset: int, size: int, what: str) -> range:
    if size and offset + size > len(data):
        raise Malformed(
            f"it is truncated, or its headers are wrong: {what} would end at byte "
            f"{offset + size:,} of {len(data):,}"
        )
    return range(offset, offset + size) if size else range(0)


def _name(strings: bytes, start: int) -> str:
    end = strings.find(0, start, start + _LONGEST_NAME)
    if end < 0 and start:
        raise Malformed("a name runs past the end of its table")
    return strings[start:end].decode(errors="replace")
