"""Which function or variable of a linked program refers to which."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from armnn_deploy.elf import tables
from armnn_deploy.elf.code.references import Use
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.file import Elf, decoding
from armnn_deploy.elf.image import IMPORTS, Addresses
from armnn_deploy.elf.linked import Linked

_NAMED_TYPES = (tables.STT_FUNC, tables.STT_OBJECT, tables.STT_GNU_IFUNC)
_X86_FROM_NEXT_INSTRUCTION = (2, 4)  # PC32, PLT32


@dataclass(frozen=True)
class ReferenceGraph:
    """Memory is cut into nodes at each symbol's and each input section's start and end."""

    starts: Addresses
    names: dict[int, list[str]]
    """A node has several where the linker folded identical code, and none between symbols."""
    edges: dict[int, list[int]]
    is_exact: bool
    """Whether the link kept its relocations. If not, references are read from the code."""

    def node_at(self, address: int) -> int:
        return int(np.searchsorted(self.starts, address, side="right")) - 1


def reference_graph(file: Linked, walker: Walker) -> ReferenceGraph:
    image = walker.image
    symbols = [s for s in file.symbols if s.section and s.type in _NAMED_TYPES]
    symbols = [s for s in symbols if s.value + s.size < IMPORTS.start]
    begins = [
        s.value if s.type == tables.STT_OBJECT else image.code_address(s.value) for s in symbols
    ]
    cuts = [0, *begins, *(at + s.size for at, s in zip(begins, symbols, strict=True))]
    for section in file.elf.sections:
        if section.flags & tables.SHF_ALLOC:
            cuts += [section.address, section.address + section.size]
            if section.name.startswith(".got"):  # each entry serves other callers
                cuts += range(section.address, section.address + section.file_size, image.word_size)
            pieces = file.link_map.pieces.get(section.name, ()) if file.link_map else ()
            cuts += [piece.address for piece in pieces]
    starts = np.unique(np.array(cuts, np.uint64).astype(np.int64))

    def nodes(addresses: Addresses | list[int]) -> Addresses:
        return np.searchsorted(starts, addresses, side="right") - 1

    def pairs(sites: Addresses, targets: Addresses) -> Addresses:
        packed: Addresses = nodes(sites) << 32 | np.maximum(nodes(targets), 0)
        return packed

    names: dict[int, list[str]] = {}
    for node, symbol in zip(nodes(begins).tolist(), symbols, strict=True):
        names.setdefault(node, []).append(symbol.name)

    whole = file.elf if file.elf.symbols else file.debug or file.elf
    with decoding(whole.name):
        relocated = np.array(list(_relocated(whole)), np.int64).reshape(-1, 2)
        marks = np.array(list(_end_marks(whole)), np.int64).reshape(-1, 2)
    # Relocations that name only a section leave their target in the code, so read that as well.
    sites, targets = _read_references(walker, np.array(begins, np.int64), bool(len(relocated)))
    found = np.union1d(pairs(*relocated.T), pairs(sites, targets))
    edges: dict[int, list[int]] = {}
    for pair in np.setdiff1d(found, pairs(*marks.T)).tolist():
        edges.setdefault(pair >> 32, []).append(pair & 0xFFFF_FFFF)
    return ReferenceGraph(starts, names, edges, is_exact=bool(len(relocated)))


def _relocated(elf: Elf) -> Iterator[tuple[int, int]]:
    for table, relocations in elf.relocations():
        if table.flags & tables.SHF_ALLOC:
            continue  # the loader's, not the linker's
        patched = tables.entry(elf.sections, table.info, "section")
        for place, kind, number, addend in relocations:
            symbol = tables.entry(elf.symbols, number, "symbol")
            if max(place, symbol.value + abs(addend or 0)) >> 62:
                continue
            if not symbol.section or symbol.type == tables.STT_TLS:
                continue
            if symbol.type != tables.STT_SECTION:
                yield place, symbol.value
            elif addend is not None:
                lead = 4 * (elf.machine == "x86-64" and kind in _X86_FROM_NEXT_INSTRUCTION)
                yield place, symbol.value + addend + lead
            elif kind in (2, 38) and patched.file_size:  # ABS32, TARGET1
                at = patched.offset + place - patched.address
                yield place, int.from_bytes(elf.data[at : at + 4], "little")


def _end_marks(elf: Elf) -> Iterator[tuple[int, int]]:
    """References to the likes of __init_array_end, which has the address of whatever comes next."""
    ends = {(number, s.address + s.size) for number, s in enumerate(elf.sections) if s.address}
    marks = {number for number, s in enumerate(elf.symbols) if (s.section, s.value) in ends}
    for table, relocations in elf.relocations():
        if not table.flags & tables.SHF_ALLOC:
            marked = (
                each for each in relocations if each.symbol in marks and not each.offset >> 62
            )
            yield from ((at, elf.symbols[n].value) for at, _, n, _ in marked)


def _read_references(
    walker: Walker, begins: Addresses, has_relocations: bool
) -> tuple[Addresses, Addresses]:
    image, found = walker.image, walker.references
    thumb_bit = int(image.machine == "arm")
    # Bit patterns also occur by chance, but hardly so as to hit the very start of a symbol.
    real = np.isin(found.targets & ~thumb_bit, begins)
    for region in image.regions:
        if region.writable:
            inside = (found.targets >= region.address) & (
                found.targets < region.address + len(region.data)
            )
            real |= inside & (found.uses == Use.ADDRESS)
    sites, targets = found.sites[real], found.targets[real]
    if has_relocations:
        return sites, targets
    places, values = image.data_words
    pointers = np.isin(values & ~thumb_bit, begins)
    return np.concatenate([sites, places[pointers]]), np.concatenate([targets, values[pointers]])
