"""What is audited, and what is expected of it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.archive import Member, is_archive, read_members
from armnn_deploy.elf.dependencies import FoundLibraries, find_libraries, is_toolchain_library
from armnn_deploy.elf.file import Elf, Kind, map_file
from armnn_deploy.elf.linked import DebugFiles, Linked
from armnn_deploy.elf.object_facts import ObjectFacts

if TYPE_CHECKING:  # pydantic takes longer to import than many audits take
    from armnn_deploy.target.board import Board


@dataclass(frozen=True)
class Expectations:
    board: "Board | None" = None
    backends: tuple[str, ...] = ()
    static: bool = False
    max_size: int | None = None


class Subject:
    """Either `linked` or `members` is set: a program or library, or else objects."""

    def __init__(self, path: Path, sysroot: Path | None, debug_files: DebugFiles) -> None:
        if sysroot and not sysroot.is_dir():
            raise InputError(
                f"the sysroot {sysroot} is not a folder",
                "Name a copy of the board's root file system.",
            )
        self.path = path
        self.sysroot = sysroot and sysroot.resolve()
        self._link_folder = debug_files.link_folder
        data = map_file(path)
        self.size = len(data)
        self.kind = Kind.ARCHIVE if is_archive(data) else Elf(str(path), data).kind
        is_linked = self.kind not in (Kind.ARCHIVE, Kind.OBJECT)
        self.linked = Linked(path, debug_files) if is_linked else None
        self.members: list[Member] = [] if is_linked else read_members(path)

    @cached_property
    def libraries(self) -> FoundLibraries:
        if not self.linked:
            return FoundLibraries()
        return find_libraries(self.path, self.linked.elf, self.sysroot)

    @cached_property
    def files(self) -> list[Linked]:
        """The file and the libraries that are loaded with it, the toolchain's own apart."""
        others = [p for name, p in self.libraries.found.items() if not is_toolchain_library(name)]
        beside = DebugFiles(link_folder=self._link_folder)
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
