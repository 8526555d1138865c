"""Unwind tables, Arm's EHABI and DWARF's: where functions start, and where exceptions land."""

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from armnn_deploy.elf.image import Image, Region

_OMITTED, _ULEB, _FROM_HERE = 0xFF, 1, 0x10
_SIZES = {2: 2, 3: 4, 4: 8}
_MOST_RECORDS = 20_000  # a damaged length would otherwise be believed


class LandingPad(NamedTuple):
    calls: range
    """The code whose exceptions come here."""
    address: int
    """0 where they leave the function at once."""
    catches: bool
    """If not, it runs destructors and passes the exception on."""


class _Reader:
    def __init__(self, image: Image, at: int) -> None:
        self._image = image
        self.at = at

    def integer(self, size: int = 1, *, signed: bool = False) -> int:
        self.at += size
        return int.from_bytes(self._image.read(self.at - size, size), "little", signed=signed)

    def leb128(self, *, signed: bool = False) -> int:
        value = 0
        for shift in range(0, 70, 7):
            value |= ((byte := self.integer()) & 0x7F) << shift
            if byte < 0x80:
                return value - (1 << shift + 7) if signed and byte & 0x40 else value
        return 0

    def encoded(self, encoding: int) -> int:
        if encoding == _OMITTED:
            return 0
        base = self.at if encoding & 0x70 == _FROM_HERE else 0
        if encoding & 7 == _ULEB:
            return base + self.leb128()
        size = _SIZES.get(encoding & 7, self._image.word_size)
        value = self.integer(size, signed=bool(encoding & 8))
        return value and base + value

    def prel31(self) -> int:
        return self.at + ((self.integer(4) & 0x7FFF_FFFF ^ 0x4000_0000) - 0x4000_0000)


class UnwindTables:
    def __init__(self, image: Image) -> None:
        self._image = image
        self._pads: dict[int, list[LandingPad] | None] = {}

    @cached_property
    def records(self) -> dict[int, tuple[int, bool]]:
        """By the start of each function: where its record is, and whether that is Arm's kind."""
        found: dict[int, tuple[int, bool]] = {}
        for region in self._image.regions:
            if region.name.startswith(".ARM.exidx"):
                found |= {start: (at, True) for start, at in _index_entries(region)}
            elif region.name == ".eh_frame":
                found = {start: (at, False) for start, at in _frame_entries(region)} | found
        return found

    def landing_pads(self, function: int) -> list[LandingPad] | None:
        """None if the function has no table. If it has, no exception leaves an unlisted call."""
        if function not in self._pads:
            at, is_arms = self.records.get(function, (0, False))
            table = at and (self._arm_table(at) if is_arms else self._dwarf_table(at))
            self._pads[function] = list(self._call_sites(function, table)) if table else None
        return self._pads[function]

    def _arm_table(self, entry: int) -> int:
        word = self._image.word(entry + 4)
        if word == 1 or word >> 31:  # it cannot unwind, or only restores registers
            return 0
        at = _Reader(self._image, entry + 4).prel31()
        if self._image.word(at) >> 31:
            return 0
        # After the personality routine come unwind instructions, which count their further words.
        return at + 8 + 4 * (self._image.word(at + 4) >> 24)

    def _dwarf_table(self, entry: int) -> int:
        frame = _Reader(self._image, entry + 4)
        common = _Reader(self._image, entry + 4 - frame.integer(4) + 9)
        letters = self._image.read(common.at, 8).partition(b"\0")[0]
        if not letters.startswith(b"zPL"):
            return 0
        common.at += len(letters) + 1
        for _ in range(4):  # two alignments, the return register and a length
            common.leb128()
        common.encoded(common.integer())  # the personality routine
        frame.at += 8
        frame.leb128()
        return frame.encoded(common.integer())

    def _call_sites(self, function: int, table: int) -> Iterator[LandingPad]:
        reader = _Reader(self._image, table)
        base = reader.encoded(reader.integer()) or function
        if reader.integer() != _OMITTED:
            reader.leb128()  # where the caught types are
        encoding, length = reader.integer(), reader.leb128()
        actions = reader.at + length
        for _ in range(_MOST_RECORDS):
            if reader.at >= actions or self._image.region_at(reader.at) is None:
                return
            start, size, pad = (reader.encoded(encoding) for _ in range(3))
            action = reader.leb128()
            calls = range(function + start, function + start + size)
            # The first action is a handler, or a cleanup that another action follows.
            catches = action > 0 and any(self._image.read(actions + action - 1, 2))
            yield LandingPad(calls, pad and base + pad, catches)


def _index_entries(region: Region) -> Iterator[tuple[int, int]]:
    words = np.frombuffer(region.data, "<i4", len(region.data) // 8 * 2)[::2]
    places = region.address + 8 * np.arange(len(words))
    return zip((places + (words << 1 >> 1) & ~1).tolist(), places.tolist(), strict=True)


def _frame_entries(region: Region) -> Iterator[tuple[int, int]]:
    at = 0
    while at + 12 <= len(region.data):
        length, is_function, distance = struct.unpack_from("<IIi", region.data, at)
        if length and is_function:
            yield region.address + at + 8 + distance, region.address + at
        at += 4 + length
