"""What is audited, and what is expected of it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.archive import Member, is_archive, read_members
from armnn_deploy.elf.attributes import Attributes, read_attributes
from armnn_deploy.elf.dependencies import Libraries, find_libraries, is_toolchain_library
from armnn_deploy.elf.file import Elf, Kind, map_file
from armnn_deploy.elf.linked import Companions, Linked
from armnn_deploy.elf.tables import SHF_EXECINSTR

if TYPE_CHECKING:  # pydantic takes longer to import than many audits take
    from armnn_deploy.target.board import Board


@dataclass(frozen=True)
class Expectations:
    board: "Board | None" = None
    backends: tuple[str, ...] = ()
    static: bool = False
    max_size: int | None = None


@dataclass(frozen=True)
class ObjectFacts:
    """All that the rules ask of a file, so that an archive's members need not stay in memory."""

    label: str
    machine: str
    attributes: Attributes | None
    wants_executable_stack: bool
    is_lto_only: bool

    @classmethod
    def of(cls, label: str, elf: Elf) -> "ObjectFacts":
        stack = elf.stack_is_executable
        if stack is None:  # then only aarch64 leaves the stack alone
            has_code = any(s.size and s.flags & SHF_EXECINSTR for s in elf.sections)
            stack = has_code and elf.machine != "aarch64"
        attributes = read_attributes(elf) if elf.machine == "arm" else None
        is_lto_only = elf.kind is Kind.OBJECT and elf.mentions(b"__gnu_lto_slim\0")
        return cls(label, elf.machine, attributes, stack, is_lto_only)


class Subject:
    """Either `linked` or `members` is set: a program or library, or else objects."""

    def __init__(self, path: Path, sysroot: Path | None, companions: Companions) -> None:
        if sysroot and not sysroot.is_dir():
            raise InputError(
                f"the sysroot {sysroot} is not a folder",
                "Name a copy of the board's root file system.",
            )
        self.path = path
        self.sysroot = sysroot and sysroot.resolve()
        self._link_folder = companions.link_folder
        data = map_file(path)
        self.size = len(data)
        self.kind = Kind.ARCHIVE if is_archive(data) else Elf(str(path), data).kind
        is_linked = self.kind not in (Kind.ARCHIVE, Kind.OBJECT)
        self.linked = Linked(path, companions) if is_linked else None
        self.members: list[Member] = [] if is_linked else read_members(path)

    @cached_property
    def libraries(self) -> Libraries:
        if not self.linked:
            return Libraries()
        return find_libraries(self.path, self.linked.elf, self.sysroot)

    @cached_property
    def files(self) -> list[Linked]:
        """The file and the libraries that are loaded with it, the toolchain's own apart."""
        others = [p for name, p in self.libraries.found.items() if not is_toolchain_library(name)]
        beside = Companions(link_folder=self._link_folder)
        return [self.linked, *(Linked(path, beside) for path in others)] if self.linked else []

    @cached_property
    def objects(self) -> list[ObjectFacts]:
        return [
            ObjectFacts.of(member.label, member.elf()) for member in self.members if member.is_elf
        ]

    @property
    def machine(self) -> str:
        """For an archive, that of most members."""
        if self.linked:
            return self.linked.elf.machine
        counted = Counter(each.machine for each in self.objects)
        return counted.most_common(1)[0][0] if counted else "none"
