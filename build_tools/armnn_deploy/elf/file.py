"""One ELF file, or one member of an archive."""

import io
import mmap
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from traceback import walk_tb

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_E_MACHINE

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf import tables
from armnn_deploy.elf.tables import Data, Malformed, Relocation, Section, Symbol, Tables, entry

ELF_MAGIC = b"\x7fELF"
SIZE_LIMIT = 4 << 30

_MACHINES = {40: "arm", 183: "aarch64", 62: "x86-64", 3: "x86"}
_DT_NEEDED, _DT_STRTAB, _DT_RPATH, _DT_RUNPATH, _DT_FLAGS_1 = 1, 5, 15, 29, 0x6FFFFFFB
_DF_1_PIE = 1 << 27


class Kind(StrEnum):
    STATIC = "static executable"
    DYNAMIC = "dynamic executable"
    LIBRARY = "shared library"
    OBJECT = "object"
    ARCHIVE = "archive"


@dataclass(frozen=True)
class Dependencies:
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    is_pie: bool = False


def map_file(path: Path) -> Data:
    """The bytes of a file that the user named, without reading them all."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "Check the path.") from error
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path} is a folder", "Name one file in it.")
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not a regular file", "Copy it into one first.")
    if not status.st_size:
        raise InputError(f"{path} is empty", "A link or a copy probably failed: make it again.")
    if status.st_size > SIZE_LIMIT:
        raise InputError(
            f"{path} has {status.st_size:,} bytes, and the limit is {SIZE_LIMIT >> 30} GiB",
            "Remove its debug information with `strip --strip-debug`.",
        )
    with path.open("rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Blame the file if its bytes cannot be decoded. Any other exception is a bug of ours.

    pyelftools trusts offsets and counts, so on damaged input it raises all manner of exceptions.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        modules = (frame.f_globals["__name__"] for frame, _ in walk_tb(error.__traceback__))
        if isinstance(error, Malformed):
            cause = str(error)
        elif isinstance(error, struct.error) or any(it.startswith("elftools.") for it in modules):
            cause = f"a table in it is invalid ({error!r})"
        else:
            raise
        raise InputError(f"{name} is damaged: {cause}", "Copy or build it again.") from error


class Elf:
    def __init__(self, name: str, data: Data) -> None:
        if data[:4] != ELF_MAGIC:
            raise InputError(
                f"{name} is not an ELF file or an archive: it starts with {data[:16]!r}",
                "Name a Linux executable, shared library, object or static library.",
            )
        self.name = name
        self.data = data
        with decoding(name):
            self.tables = Tables.read(data)
            self.sections = self.tables.sections()
        if self.tables.type not in (tables.ET_REL, tables.ET_EXEC, tables.ET_DYN):
            raise InputError(
                f"{name} is a core dump or another kind of ELF file that is not linked or run",
                "Name the program itself.",
            )

    @classmethod
    def open(cls, path: Path) -> "Elf":
        return cls(str(path), map_file(path))

    @property
    def machine(self) -> str:
        number = self.tables.machine
        known = (name[3:].lower() for name, value in ENUM_E_MACHINE.items() if value == number)
        name = _MACHINES.get(number) or next(known, f"machine {number}")
        if self.tables.byte_order == ">":
            return f"big-endian {name}"
        usual_bits = {"arm": 32, "aarch64": 64, "x86-64": 64}.get(name, self.tables.bits)
        return name if usual_bits == self.tables.bits else f"{self.tables.bits}-bit {name}"

    @cached_property
    def kind(self) -> Kind:
        if self.tables.type == tables.ET_REL:
            return Kind.OBJECT
        if self.tables.type == tables.ET_DYN and not self.dependencies.is_pie:
            # Old linkers do not flag a PIE, but only programs name a loader.
            return Kind.DYNAMIC if "PT_INTERP" in self._segments else Kind.LIBRARY
        dynamic = "PT_INTERP" in self._segments or self.dependencies.needed
        return Kind.DYNAMIC if dynamic else Kind.STATIC

    @property
    def is_debug_only(self) -> bool:
        text = self.section(".text")
        return text is not None and text.type == tables.SHT_NOBITS

    def section(self, name: str) -> Section | None:
        return next((section for section in self.sections if section.name == name), None)

    def contents(self, name: str) -> bytes:
        section = self.section(name)
        return self.tables.contents(section) if section else b""

    def mentions(self, text: bytes) -> bool:
        """Whether the bytes occur anywhere: a quick test before decoding anything."""
        return self.data.find(text, 0) >= 0

    def loads(self, text: bytes) -> bool:
        """Whether the bytes are in the program's memory, not merely in its debug information."""
        return next(self.find_loaded(text), None) is not None

    def find_loaded(self, text: bytes) -> Iterator[int]:
        """The offsets in the file of each such place."""
        spans = [(s.offset, s.file_size) for s in self.sections if s.flags & tables.SHF_ALLOC]
        for start, size in spans or [(0, len(self.data))]:
            at = start - 1
            while (at := self.data.find(text, at + 1, start + size)) >= 0:
                yield at

    @cached_property
    def symbols(self) -> list[Symbol]:
        return self._symbols(tables.SHT_SYMTAB)

    @cached_property
    def dynamic_symbols(self) -> list[Symbol]:
        return self._symbols(tables.SHT_DYNSYM)

    def relocations(self) -> Iterator[tuple[Section, list[Relocation]]]:
        for section in self.sections:
            if section.type in (tables.SHT_REL, tables.SHT_RELA):
                patched = self.sections[section.info] if section.info < len(self.sections) else None
                if section.flags & tables.SHF_ALLOC or (
                    patched and patched.flags & tables.SHF_ALLOC
                ):
                    yield section, self.tables.relocations(section)

    @cached_property
    def dependencies(self) -> Dependencies:
        if "PT_DYNAMIC" not in self._segments:
            return Dependencies()
        texts: dict[int, list[str]] = {_DT_NEEDED: [], _DT_RPATH: [], _DT_RUNPATH: []}
        with decoding(self.name):
            segment = self._segments["PT_DYNAMIC"][0]
            layout = self.tables.byte_order + ("iI" if self.tables.bits == 32 else "qQ")
            table = self.data[segment["p_offset"] : segment["p_offset"] + segment["p_filesz"]]
            tags = list(struct.iter_unpack(layout, table))
            strings = self._offset_of(dict(tags).get(_DT_STRTAB, 0))
            for tag, value in tags:
                if tag in texts:
                    text = self.data[strings + value : strings + value + 4096].partition(b"\0")[0]
                    texts[tag] += text.decode(errors="replace").split(":")
        needed, rpath, runpath = map(tuple, texts.values())
        return Dependencies(
            needed, rpath, runpath, bool(dict(tags).get(_DT_FLAGS_1, 0) & _DF_1_PIE)
        )

    @property
    def stack_is_executable(self) -> bool | None:
        """None where the file does not say, and the linker or the kernel decides."""
        if self.kind is Kind.OBJECT:
            note = self.section(".note.GNU-stack")
            return bool(note.flags & tables.SHF_EXECINSTR) if note else None
        stacks = self._segments.get("PT_GNU_STACK")
        return bool(stacks[0]["p_flags"] & P_FLAGS.PF_X) if stacks else None

    @property
    def linker(self) -> str | None:
        """lld, mold and gold sign their work; bfd does not."""
        comment = self.contents(".comment")
        if self.section(".note.gnu.gold-version"):
            return "gold"
        return "lld" if b"LLD" in comment else "mold" if b"mold" in comment else None

    @cached_property
    def parsed(self) -> ELFFile:
        """pyelftools' view, for the small structures. Use it inside `decoding`."""
        stream = io.BytesIO(self.data) if isinstance(self.data, bytes) else self.data
        return ELFFile(stream)  # type: ignore[arg-type]

    @cached_property
    def _segments(self) -> dict[str, list[dict[str, int]]]:
        found: dict[str, list[dict[str, int]]] = {}
        with decoding(self.name):
            layout, span = self.parsed.structs.Elf_Phdr, self.tables.segment_table
            for offset in span[:: layout.sizeof()]:
                header = layout.parse(self.data[offset : offset + layout.sizeof()])
                if header["p_filesz"] and header["p_offset"] + header["p_filesz"] > len(self.data):
                    raise Malformed("it is truncated: a segment ends beyond the end of the file")
                found.setdefault(header["p_type"], []).append(header)
            if "PT_LOAD" not in found:
                raise Malformed("it has no segment to load")
        return found

    def _offset_of(self, address: int) -> int:
        for segment in self._segments["PT_LOAD"]:
            if 0 <= address - segment["p_vaddr"] < segment["p_filesz"]:
                return address - segment["p_vaddr"] + segment["p_offset"]
        return len(self.data)

    def _symbols(self, table_type: int) -> list[Symbol]:
        with decoding(self.name):
            for table in self.sections:
                if table.type == table_type:
                    return self.tables.symbols(table, entry(self.sections, table.link, "section"))
        return []
