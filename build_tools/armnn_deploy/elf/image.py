"""A program as it lies in memory when its initialisers start: code, data and resolved pointers."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from armnn_deploy.elf import tables
from armnn_deploy.elf.file import Elf, Kind, decoding
from armnn_deploy.elf.names import demangle
from armnn_deploy.elf.tables import Section, Symbol

Addresses = NDArray[np.int64]

WORD_SIZES = {"arm": 4, "aarch64": 8, "x86-64": 8}

# What has no address until run time is given one here, far above any real section.
IMPORTS = range(0xD000_0000, 0xE000_0000, 0x100)

_RELATIVE = {"arm": 23, "aarch64": 1027, "x86-64": 8}
_ABSOLUTE = {"arm": 2, "aarch64": 257, "x86-64": 1}
_GOT_ENTRY = {"arm": (21, 22), "aarch64": (1025, 1026), "x86-64": (6, 7)}
_FINI_ARRAY, _ANDROID_PACKED_RELA, _UNWIND = 15, 0x6000_0002, 0x7000_0001


@dataclass(frozen=True)
class Region:
    name: str
    address: int
    data: bytes | bytearray
    writable: bool
    executable: bool
    is_init_array: bool = False

    @classmethod
    def of(cls, section: Section, address: int, data: bytes | bytearray) -> "Region":
        listed = section.type in (tables.SHT_INIT_ARRAY, tables.SHT_PREINIT_ARRAY)
        return cls(
            *(section.name, address, data),
            writable=bool(section.flags & tables.SHF_WRITE),
            executable=bool(section.flags & tables.SHF_EXECINSTR),
            is_init_array=listed or section.name.startswith((".ctors", ".init_array")),
        )

    @property
    def is_plt(self) -> bool:
        return self.name.startswith((".plt", ".iplt"))


@dataclass
class Image:
    machine: str
    regions: list[Region] = field(default_factory=list)
    """In the order of their addresses."""
    is_position_independent: bool = False
    relocated: dict[int, int] = field(default_factory=dict)
    """The words that the dynamic loader writes, by address."""
    imports: dict[str, int] = field(default_factory=dict)
    exports: dict[str, int] = field(default_factory=dict)
    symbols: Sequence[Symbol] = ()
    function_starts: list[int] = field(default_factory=list)
    """Those that are known otherwise than from the unwind tables."""

    @property
    def word_size(self) -> int:
        return WORD_SIZES[self.machine]

    def import_address(self, name: str) -> int:
        return self.imports.setdefault(name, IMPORTS[len(self.imports) % len(IMPORTS)])

    def region_at(self, address: int) -> Region | None:
        index = bisect_right(self._region_starts, address) - 1
        if index >= 0 and address - self._region_starts[index] < len(self.regions[index].data):
            return self.regions[index]
        return None

    def is_code(self, address: int) -> bool:
        region = self.region_at(address)
        return region is not None and region.executable

    def read(self, address: int, size: int) -> bytes:
        region = self.region_at(address)
        if region is None:
            return b""
        return bytes(region.data[address - region.address : address - region.address + size])

    def word(self, address: int) -> int:
        if address in self.relocated:
            return self.relocated[address]
        return int.from_bytes(self.read(address, self.word_size), "little")

    def text(self, address: int, longest: int = 128) -> str | None:
        """The printable string constant at `address`."""
        region = self.region_at(address)
        if region is None or region.writable or region.executable:
            return None
        raw, end, _ = self.read(address, longest).partition(b"\0")
        return (
            raw.decode() if end and raw and raw.isascii() and raw.decode().isprintable() else None
        )

    def find(self, needle: bytes) -> Iterator[int]:
        for region in self.regions:
            at = region.data.find(needle)
            while at >= 0:
                yield region.address + at
                at = region.data.find(needle, at + 1)

    @cached_property
    def data_words(self) -> tuple[Addresses, Addresses]:
        """The places outside code that may hold a pointer, and what they hold."""
        size = self.word_size
        places = [np.array(list(self.relocated), np.uint64).astype(np.int64)]
        values = [np.array(list(self.relocated.values()), np.uint64).astype(np.int64)]
        for region in self.regions:
            # In position-independent code the loader must adjust every pointer, so it is writable.
            if not region.executable and (region.writable or not self.is_position_independent):
                skip = min(-region.address % size, len(region.data))
                words = np.frombuffer(
                    region.data, f"<u{size}", (len(region.data) - skip) // size, skip
                )
                used = np.flatnonzero(words)
                places.append(region.address + skip + used * size)
                values.append(words[used].astype(np.int64))
        return np.concatenate(places), np.concatenate(values)

    def pointers_to(self, address: int) -> list[int]:
        places, values = self.data_words
        found = set(places[values == address].tolist())
        return sorted(place for place in found if self.word(place) == address)

    @cached_property
    def initialisers(self) -> list[tuple[str, int]]:
        """Each slot that runs before `main`: its name, and the address that it holds."""
        return [
            (f"{region.name}[{slot}]", self.word(region.address + slot * self.word_size))
            for region in self.regions
            if region.is_init_array
            for slot in range(len(region.data) // self.word_size)
        ]

    @property
    def finalisers(self) -> set[int]:
        return {
            self.word(region.address + at)
            for region in self.regions
            if region.name.startswith((".fini_array", ".dtors"))
            for at in range(0, len(region.data), self.word_size)
        }

    @cached_property
    def uses_libcxx(self) -> bool:
        """Going by the names of its types and of its imports, which stripping leaves."""
        marks = ("NSt3__1", "NSt6__ndk1")
        return any(mark in name for name in self.imports for mark in marks) or any(
            mark.encode() in region.data for region in self.regions for mark in marks
        )

    def functions_named(self, prefix: str) -> set[int]:
        """Among the imports and exports, which stripping leaves."""
        names = self.imports | self.exports
        return {self.code_address(at) for name, at in names.items() if name.startswith(prefix)}

    def code_address(self, pointer: int) -> int:
        """Without the bit that marks a pointer to Thumb code."""
        return pointer & ~1 if self.machine == "arm" else pointer

    def describe(self, pointer: int) -> str:
        named = (s.name for s in self.symbols if s.value == pointer and s.type == tables.STT_FUNC)
        return demangle(next(named, f"the function at {self.code_address(pointer):#x}"))

    @cached_property
    def _region_starts(self) -> list[int]:
        return [region.address for region in self.regions]


def why_unreadable(elf: Elf) -> str | None:
    """What keeps the code of this file from being followed, if anything does."""
    if elf.machine not in WORD_SIZES:
        return f"code for {elf.machine} is not read"
    if not elf.sections:
        return "its section headers were removed"
    if any(section.type == _ANDROID_PACKED_RELA for section in elf.sections):
        return "its relocations are packed in Android's format"
    if any(section.address + section.size > IMPORTS.start for section in elf.sections):
        return "it is linked at an address too high for a Linux program"
    return None


def load_image(elf: Elf, symbols: Sequence[Symbol] = ()) -> Image:
    """`symbols` are those of a separate debug file."""
    kinds = (
        tables.SHT_PROGBITS,
        tables.SHT_INIT_ARRAY,
        tables.SHT_PREINIT_ARRAY,
        _UNWIND,
        _FINI_ARRAY,
    )
    image = Image(
        elf.machine,
        [
            Region.of(section, section.address, elf.tables.contents(section))
            for section in sorted(elf.sections, key=lambda section: section.address)
            if section.flags & tables.SHF_ALLOC and section.type in kinds and section.size
        ],
        is_position_independent=elf.tables.type == tables.ET_DYN,
        symbols=symbols or elf.symbols or elf.dynamic_symbols,
    )
    with decoding(elf.name):
        _relocate(image, elf)
    if elf.kind is not Kind.STATIC:
        image.exports = {s.name: s.value for s in elf.dynamic_symbols if s.section}
    return image


def _relocate(image: Image, elf: Elf) -> None:
    machine, mask = image.machine, (1 << elf.tables.bits) - 1
    for table in elf.sections:
        if (
            table.type not in (tables.SHT_REL, tables.SHT_RELA)
            or not table.flags & tables.SHF_ALLOC
        ):
            continue
        for place, kind, number, addend in elf.tables.relocations(table):
            if kind == _RELATIVE[machine] and addend is not None:
                image.relocated[place] = addend & mask
            elif kind == _ABSOLUTE[machine] or kind in _GOT_ENTRY[machine]:
                symbol = tables.entry(elf.dynamic_symbols, number, "symbol")
                if addend is None:
                    addend = image.word(place) if kind == _ABSOLUTE[machine] else 0
                base = symbol.value if symbol.section else image.import_address(symbol.name)
                image.relocated[place] = base + addend & mask
