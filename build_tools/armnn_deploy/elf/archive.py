"""Static libraries. Members are kept in a list, because their names may repeat."""

import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.file import ELF_MAGIC, Elf, decoding, map_file
from armnn_deploy.elf.tables import STB_LOCAL, Data, Malformed

_MAGIC, _THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_HEADER = struct.Struct("16s32x10s2s")
_INDEXES = ("/", "/SYM64/", "__.SYMDEF", "__.SYMDEF SORTED")


@dataclass(frozen=True, eq=False)
class Member:
    archive: Path
    name: str
    """Empty for an object file that is in no archive."""
    source: Data | Path = field(repr=False)
    """The bytes that `span` is a part of; for a thin archive, the file that holds them."""
    span: range

    @property
    def label(self) -> str:
        return f"{self.archive.name}({self.name})" if self.name else self.archive.name

    @property
    def data(self) -> bytes:
        if isinstance(self.source, Path):
            return map_file(self.source)[:]
        return self.source[self.span.start : self.span.stop]

    @property
    def is_elf(self) -> bool:
        source = map_file(self.source) if isinstance(self.source, Path) else self.source
        return source[self.span.start : self.span.start + 4] == ELF_MAGIC

    def mentions(self, text: bytes) -> bool:
        if isinstance(self.source, Path):
            return text in self.data
        return self.source.find(text, self.span.start, self.span.stop) >= 0

    def elf(self) -> Elf:
        return Elf(self.label, self.data)


def is_archive(data: Data) -> bool:
    return data[:8] in (_MAGIC, _THIN_MAGIC)


def lacks_index(path: Path) -> bool:
    with decoding(str(path)):
        name, _ = _header(map_file(path), len(_MAGIC))
    return name not in _INDEXES and not name.startswith("#1/")


def read_members(path: Path) -> list[Member]:
    """The members of an archive, or an object file as its own only member."""
    data = map_file(path)
    if not is_archive(data):
        Elf(str(path), data)
        return [Member(path, "", data, range(len(data)))]
    with decoding(str(path)):
        return [member for _, member in _members(path, data)]


def _members(path: Path, data: Data) -> Iterator[tuple[int, Member]]:
    thin, long_names, position = data[:8] == _THIN_MAGIC, b"", len(_MAGIC)
    nested: dict[Path, dict[int, Member]] = {}
    while position < len(data):
        header_at, start = position, position + _HEADER.size
        name, size = _header(data, position)
        stored = size if not thin or name in (*_INDEXES, "//") else 0
        if start + stored > len(data):
            raise Malformed(f"it is truncated inside the member at byte {header_at:,}")
        position = start + stored + stored % 2
        span, origin = range(start, start + size), ""
        if name == "//":
            long_names = data[start : span.stop]
            continue
        if name.startswith("#1/"):  # BSD keeps a long name at the start of the member
            span = span[_number(name[3:]) :]
            name = os.fsdecode(data[start : span.start].rstrip(b"\0"))
        if name in _INDEXES:
            continue
        if name.startswith("/"):
            at, _, origin = name[1:].rstrip(" /").partition(":")
            name = os.fsdecode(long_names[_number(at) :].partition(b"\n")[0])
        name = name.removesuffix("/")
        if not thin:
            yield header_at, Member(path, name, data, span)
        elif origin:  # a member of an ordinary archive that the thin one refers to
            inner = _beside(path, name)
            if inner not in nested:
                nested[inner] = dict(_members(inner, map_file(inner)))
            if _number(origin) not in nested[inner]:
                raise Malformed(f"{inner} has no member at byte {origin}")
            yield header_at, nested[inner][int(origin)]
        else:
            yield header_at, Member(path, name, _beside(path, name), range(size))


def _number(text: str) -> int:
    if not text.isdecimal():
        raise Malformed("the name of a member is invalid")
    return int(text)


def _header(data: Data, position: int) -> tuple[str, int]:
    if position + _HEADER.size > len(data):
        raise Malformed(f"it is truncated inside the member header at byte {position:,}")
    name, size, end = _HEADER.unpack_from(data, position)
    if end != b"`\n" or not size.strip().isdigit():
        raise Malformed(f"the member header at byte {position:,} is invalid")
    return os.fsdecode(name.rstrip()), int(size)


def _beside(archive: Path, name: str) -> Path:
    path = archive.parent / name
    if not path.is_file():
        raise InputError(
            f"{archive} is a thin archive, and its member {name} is not at {path}",
            "A thin archive only points to its objects: use it where it was built.",
        )
    return path


def archive_of(members: Sequence[Member]) -> bytes:
    """A GNU archive with a symbol index, the same bytes for the same members."""
    names, bodies, defined = b"", [], []
    for member in members:
        bodies.append(_entry(f"/{len(names)}", member.data))
        names += os.fsencode(Path(member.name or member.archive).name) + b"/\n"
        symbols = member.elf().symbols
        defined.append([s.name.encode() for s in symbols if s.section and s.binding != STB_LOCAL])

    def index(first_member_at: int) -> bytes:
        offsets: list[int] = []
        for body, symbols in zip(bodies, defined, strict=True):
            offsets += [first_member_at] * len(symbols)
            first_member_at += len(body)
        strings = b"".join(symbol + b"\0" for symbols in defined for symbol in symbols)
        return _entry("/", struct.pack(f">{len(offsets) + 1}I", len(offsets), *offsets) + strings)

    table = _entry("//", names)
    return b"".join([_MAGIC, index(len(_MAGIC + index(0) + table)), table, *bodies])


def _entry(name: str, content: bytes) -> bytes:
    header = f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(content):<10}`\n"
    return header.encode() + content + b"\n" * (len(content) % 2)
