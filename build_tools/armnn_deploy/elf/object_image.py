"""A few objects laid out and relocated in memory, so that their code reads like a program's."""

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from armnn_deploy.elf import tables
from armnn_deploy.elf.file import Elf, decoding
from armnn_deploy.elf.image import Image, Region
from armnn_deploy.elf.tables import Relocation, Symbol

_GOT = 0x1_0000
_CODE = 0x20_0000
_DATA = 0x1000_0000


class _Home(NamedTuple):
    """Where a section was put."""

    address: int
    buffer: bytearray
    offset: int


class _Place(NamedTuple):
    """What a relocation works from, named as in the processors' ABI documents."""

    old: int
    """The four bytes at the place."""
    S: int
    A: int
    P: int
    got_entry: Callable[[], int]


def link_objects(objects: Sequence[Elf]) -> Image:
    """What stays undefined becomes an import. Only the first object's initialisers count."""
    image = Image(objects[0].machine)
    code, address = bytearray(), _DATA
    placed, symbols = [], []
    for elf in objects:
        homes: dict[int, _Home] = {}
        for number, section in enumerate(elf.sections):
            if not section.flags & tables.SHF_ALLOC:
                continue
            contents = bytearray(elf.tables.contents(section))
            if section.flags & tables.SHF_EXECINSTR:
                homes[number] = _Home(_CODE + len(code), code, len(code))
                image.function_starts.append(_CODE + len(code))
                code += contents + bytes(-len(contents) % 4)
                continue
            homes[number] = _Home(address, contents, 0)
            region = Region.of(section, address, contents)
            if contents and (elf is objects[0] or not region.is_init_array):
                image.regions.append(region)
            address += (section.file_size or min(section.size, 1 << 16)) + 15 & ~15
        own = [
            s._replace(value=s.value + homes[s.section].address) if s.section in homes else s
            for s in elf.symbols
        ]
        for symbol in own:
            if symbol.section and symbol.binding != tables.STB_LOCAL:
                image.exports.setdefault(symbol.name, symbol.value)
        placed.append((elf, homes, own))
        symbols += own

    linker = _Linker(image, stubs_at=_CODE + len(code))
    for elf, homes, own in placed:
        with decoding(elf.name):
            for table, relocations in elf.relocations():
                for relocation in relocations if table.info in homes else ():
                    symbol = tables.entry(own, relocation.symbol, "symbol")
                    linker.apply(relocation, homes[table.info], symbol)
    got = b"".join(value.to_bytes(8, "little")[: image.word_size] for value in linker.got)
    image.regions[:0] = [
        Region(".got", _GOT, got, writable=True, executable=False),
        Region(".text", _CODE, code, writable=False, executable=True),
    ]
    image.symbols = symbols
    functions = (s.value for s in symbols if s.section and s.type == tables.STT_FUNC)
    image.function_starts += (image.code_address(at) for at in functions if at < _DATA)
    return image


class _Linker:
    def __init__(self, image: Image, stubs_at: int) -> None:
        self._image = image
        self._stubs_at = stubs_at
        self.got: dict[int, int] = {}

    def apply(self, relocation: Relocation, home: _Home, symbol: Symbol) -> None:
        target, at = self._address_of(symbol), home.offset + relocation.offset
        if at > len(home.buffer):
            raise tables.Malformed("a relocation lies outside its section")
        old = int.from_bytes(home.buffer[at : at + 4], "little")
        address = home.address + relocation.offset
        place = _Place(old, target, relocation.addend or 0, address, lambda: self._entry(target))
        new = _ENCODERS[self._image.machine](relocation.type, place)
        if new is not None:
            struct.pack_into("<I", home.buffer, at, new & 0xFFFF_FFFF)

    def _address_of(self, symbol: Symbol) -> int:
        if symbol.binding == tables.STB_LOCAL:
            return symbol.value
        if symbol.name == "_GLOBAL_OFFSET_TABLE_":
            return _GOT
        if symbol.name in self._image.exports:
            return self._image.exports[symbol.name]
        imports = self._image.imports  # near the code, where every kind of branch reaches them
        return imports.setdefault(symbol.name, self._stubs_at + 32 * (len(imports) + 1))

    def _entry(self, target: int) -> int:
        return self.got.setdefault(target, _GOT + self._image.word_size * len(self.got))


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _with_field(word: int, value: int, shift: int, bits: int) -> int:
    mask = (1 << bits) - 1
    return word & ~(mask << shift) | (value & mask) << shift


def _arm(kind: int, place: _Place) -> int | None:
    old, S, _, P, got_entry = place
    match kind:
        case 2 | 38:  # ABS32, TARGET1
            return S + old
        case 3 | 25:  # REL32, BASE_PREL
            return S + old - P
        case 42:  # PREL31
            return _with_field(old, S + _signed(old, 31) - P, 0, 31)
        case 26:  # GOT_BREL
            return got_entry() + old - _GOT
        case 96:  # GOT_PREL
            return got_entry() + old - P
        case 28 | 29:  # CALL, JUMP24
            distance = (S & ~1) + _signed(old, 24) * 4 - P
            opcode = 0xFA00_0000 | (distance & 2) << 23 if S & 1 and kind == 28 else old
            return _with_field(opcode, distance >> 2, 0, 24)
        case 10 | 30:  # THM_CALL, THM_JUMP24
            to_arm = kind == 10 and not S & 1
            distance = (S & ~1) - (P + 4 & ~3 if to_arm else P + 4)
            sign = distance >> 24 & 1
            j1, j2 = (distance >> 23 ^ sign ^ 1) & 1, (distance >> 22 ^ sign ^ 1) & 1
            first = 0xF000 | sign << 10 | distance >> 12 & 0x3FF
            second = old >> 16 & 0xC000 | j1 << 13 | (not to_arm) << 12 | j2 << 11
            return first | (second | distance >> 1 & 0x7FF) << 16
        case 43 | 44:  # MOVW_ABS_NC, MOVT_ABS
            half = S + _signed(old >> 4 & 0xF000 | old & 0xFFF, 16) >> 16 * (kind == 44)
            return _with_field(_with_field(old, half, 0, 12), half >> 12, 16, 4)
        case 47 | 48:  # THM_MOVW_ABS_NC, THM_MOVT_ABS
            fields = ((0, 16, 8), (8, 28, 3), (11, 10, 1), (12, 0, 4))
            addend = sum((old >> shift & (1 << bits) - 1) << at for at, shift, bits in fields)
            half = S + _signed(addend, 16) >> 16 * (kind == 48)
            for at, shift, bits in fields:
                old = _with_field(old, half >> at, shift, bits)
            return old
    return None


_AARCH64_LOW_BITS = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}


def _aarch64(kind: int, place: _Place) -> int | None:
    old, S, A, P, got_entry = place
    match kind:
        case 257:  # ABS64; every address here fits its low half
            return S + A
        case 260 | 261:  # PREL64, whose low half is enough, and PREL32
            return S + A - P
        case 282 | 283:  # JUMP26, CALL26
            return _with_field(old, S + A - P >> 2, 0, 26)
        case 275 | 311:  # ADR_PREL_PG_HI21, ADR_GOT_PAGE
            pages = ((S + A if kind == 275 else got_entry()) >> 12) - (P >> 12)
            return _with_field(_with_field(old, pages, 29, 2), pages >> 2, 5, 19)
        case 312:  # LD64_GOT_LO12_NC
            return _with_field(old, (got_entry() & 0xFFF) >> 3, 10, 12)
        case 313:  # LD64_GOTPAGE_LO15
            return _with_field(old, got_entry() - _GOT >> 3, 10, 12)
        case _ if kind in _AARCH64_LOW_BITS:  # ADD_ABS_LO12_NC, LDST*_ABS_LO12_NC
            return _with_field(old, (S + A & 0xFFF) >> _AARCH64_LOW_BITS[kind], 10, 12)
    return None


def _x86_64(kind: int, place: _Place) -> int | None:
    _, S, A, P, got_entry = place
    match kind:
        case 1 | 10 | 11:  # 64, 32, 32S
            return S + A
        case 2 | 4:  # PC32, PLT32
            return S + A - P
        case 9 | 41 | 42:  # GOTPCREL and its relaxable forms
            return got_entry() + A - P
    return None


_ENCODERS = {"arm": _arm, "aarch64": _aarch64, "x86-64": _x86_64}
