"""Giving every byte of a file to one library, member, section and symbol."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from armnn_deploy.elf import tables
from armnn_deploy.elf.archive import read_members
from armnn_deploy.elf.embedded_models import EMBEDDED_MODELS, model_symbols
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.link_map import LinkMap, Origin
from armnn_deploy.elf.linked import Linked
from armnn_deploy.elf.names import plain_name
from armnn_deploy.elf.tables import Section, Symbol

_T = TypeVar("_T")

_SCOPE = re.compile(r"_Z(?:T[VISTC]|T[hv][n\d_]+|G[VR]|Z|L)*(N[rVKRO]*)?(S[tabsiod]|\d+)")
_INLINE_NAMESPACE = re.compile(r"^(3__1|6__ndk1|7__cxx11)(4__fs)?")
_SECTION_FAMILY = re.compile(r"(\.rela?)?(\.data\.rel\.ro|\.ARM\.\w+|\.note\.[\w.-]+|\.\w+)")
_INTERPRETER = ("_ZN6tflite8Subgraph", "_ZN6tflite3ops")
_KERNEL = re.compile(r"_Z[A-Z]*N[rVKRO]*6tflite3ops(?:7builtin|6custom)")
_PARSER = "armnnTfLiteParser"
_HEADERS = "[headers and padding]"
_UNOWNED = "[merged strings and tables]"
_UNLOADED = "[symbols and debug information]"


class Owner(NamedTuple):
    """Without a link map, a namespace stands for the library and a class for the member."""

    library: str
    member: str
    section: str
    symbol: str


Sizes = Counter[Owner]


class Spans(Generic[_T]):
    """Ranges with an owner each. Where two overlap, the one that starts first keeps the bytes."""

    def __init__(self, ranges: Iterable[tuple[int, int, _T]]) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.owners: list[_T] = []
        for start, size, owner in sorted(ranges, key=lambda each: (each[0], -each[1])):
            free_from = max(start, self.ends[-1]) if self.ends else start
            if start + size > free_from:
                self.starts.append(free_from)
                self.ends.append(start + size)
                self.owners.append(owner)

    def at(self, address: int) -> _T | None:
        index = bisect_right(self.starts, address) - 1
        return self.owners[index] if index >= 0 and address < self.ends[index] else None


def measure(file: Linked | Path, *, by_map: bool = True, by_symbol: bool = True) -> Sizes:
    """A path is that of an archive or an object."""
    if isinstance(file, Path):
        return _of_objects(file)
    symbols = (file.symbols or file.elf.dynamic_symbols) if by_symbol else []
    return _of_linked(file.elf, symbols, file.link_map if by_map else None)


def _of_linked(elf: Elf, symbols: Sequence[Symbol], link_map: LinkMap | None) -> Sizes:
    sizes: Sizes = Counter()
    loaded = {section.name for section in elf.sections if section.flags & tables.SHF_ALLOC}
    models = model_symbols(elf, symbols)
    namespaces = {"tflite": _user_of_schema(symbols)}
    for section, symbol, origin, size in _pieces(elf, symbols, link_map):
        if symbol and symbol in models:
            library, member = EMBEDDED_MODELS, plain_name(symbol)
        elif origin:
            library = Path(origin.path).name if origin.member else "[objects]"
            member = origin.member or Path(origin.path).name
        elif symbol and not link_map:
            library, member = _scopes(symbol)
            library = namespaces.get(library, library)
        else:
            library, member = _UNOWNED if section in loaded else _UNLOADED, f"[{section}]"
        sizes[
            Owner(library, member, section, plain_name(symbol) if symbol else f"[{section}]")
        ] += size
    return _with_rest(sizes, len(elf.data))


def _of_objects(path: Path) -> Sizes:
    """A thin archive counts together with the objects that it points to."""
    sizes: Sizes = Counter()
    total = path.stat().st_size
    for member in read_members(path):
        data = member.data
        total += len(data) * (member.archive != path or isinstance(member.source, Path))
        name, rest = member.name or path.name, len(data)
        elf = Elf(member.label, data) if member.is_elf else None
        for section, symbol, _, size in _pieces(elf, elf.symbols, None) if elf else ():
            family = found[0] if (found := _SECTION_FAMILY.match(section)) else section
            sizes[
                Owner(path.name, name, family, plain_name(symbol) if symbol else f"[{family}]")
            ] += size
            rest -= size
        sizes[Owner(path.name, name, _HEADERS, _HEADERS)] += rest
    return _with_rest(sizes, total)


def _with_rest(sizes: Sizes, total: int) -> Sizes:
    sizes[Owner(_HEADERS, _HEADERS, _HEADERS, _HEADERS)] += total - sizes.total()
    return +sizes


def _pieces(
    elf: Elf, symbols: Sequence[Symbol], link_map: LinkMap | None
) -> Iterator[tuple[str, str | None, Origin | None, int]]:
    is_object, thumb_bit = elf.tables.type == tables.ET_REL, int(elf.machine == "arm")
    # A debug file may number its sections differently, but its addresses are the same.
    by_section: dict[int, list[tuple[int, int, str]]] = {}
    for s in symbols:
        if s.size and s.section and s.type not in (tables.STT_TLS, tables.STT_FILE):
            is_code = s.type in (tables.STT_FUNC, tables.STT_GNU_IFUNC)
            start = s.value & ~thumb_bit if is_code else s.value
            by_section.setdefault(s.section * is_object, []).append((start, s.size, s.name))
    everywhere = Spans(() if is_object else by_section.get(0, ()))
    nowhere: Spans[str] = Spans(())
    counted_to = 0
    for number, section in sorted(enumerate(elf.sections), key=lambda each: each[1].offset):
        skipped = max(counted_to - section.offset, 0)
        if skipped >= section.file_size:
            continue
        counted_to = section.offset + section.file_size
        names = everywhere if section.flags & tables.SHF_ALLOC else nowhere
        if is_object and number in by_section:
            names = Spans(by_section[number])
        mapped = link_map.pieces.get(section.name, ()) if link_map else ()
        if not mapped and not names.starts:
            yield section.name, None, None, section.file_size - skipped
            continue
        origins = Spans((piece.address, piece.size, piece.origin) for piece in mapped)
        for start, end in pairwise(_cuts(section, skipped, names, origins)):
            yield section.name, names.at(start), origins.at(start), end - start


def _cuts(section: Section, skipped: int, names: Spans[str], origins: Spans[Origin]) -> list[int]:
    first, last = section.address + skipped, section.address + section.file_size
    cuts = {first, last}
    for edges in (names.starts, names.ends, origins.starts, origins.ends):
        cuts.update(edges[bisect_right(edges, first) : bisect_right(edges, last)])
    return sorted(cuts)


def _user_of_schema(symbols: Sequence[Symbol]) -> str:
    """The schema's accessors share the interpreter's namespace, but the parser has them too."""
    if any(symbol.name.startswith(_INTERPRETER) for symbol in symbols):
        return "tflite"
    return _PARSER if any(_PARSER in symbol.name for symbol in symbols) else "tflite"


def _scopes(symbol: str) -> tuple[str, str]:
    """The outermost two scopes of a mangled name. Each of TFLite's kernels counts as a class."""
    if symbol.startswith("TfLite"):
        return "tflite", "[C API]"
    if kernel := _KERNEL.match(symbol):
        name, rest = _component(symbol[kernel.end() :])
        return "tflite", f"ops::{name}" if name and rest[:1] not in "EIB" else "ops"
    found = _SCOPE.match(symbol)
    if not found or not (found[1] or found[2].startswith("S")):
        return "[C and global names]", "[functions and data]"
    outer, rest = (
        ("std", _INLINE_NAMESPACE.sub("", symbol[found.end() :]))
        if found[2][0] == "S"
        else _component(symbol[found.start(2) :])
    )
    inner, rest = _component(rest)
    is_class = inner and (symbol.startswith("_ZT") or (found[1] and rest[:1] not in "EB"))
    if is_class and outer == "std" and rest.startswith("I"):
        is_class = not _is_function_template(plain_name(symbol), f"std::{inner}<")
    outer = "[anonymous namespaces]" if outer.startswith("_GLOBAL__N") else outer
    return outer, inner if is_class else "[functions and data]"


def _is_function_template(text: str, opening: str) -> bool:
    """All of libc++ is in a nested namespace, where functions are mangled as classes are."""
    for after in text.split(opening)[1:]:
        depth = 1
        for bracket in re.finditer("[<>]", after):
            depth += 1 if bracket[0] == "<" else -1
            if not depth:
                if after.startswith("(", bracket.end()):
                    return True
                break
    return False


def _component(mangled: str) -> tuple[str, str]:
    length = re.match(r"\d{1,4}", mangled)
    if not length:
        return "", mangled
    end = length.end() + int(length[0])
    return mangled[length.end() : end], mangled[end:]
