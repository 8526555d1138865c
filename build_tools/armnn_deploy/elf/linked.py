"""An ELF file together with what its link left beside it: a debug file and a map."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf import tables
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.file import Elf, Kind
from armnn_deploy.elf.image import load_image, why_unreadable
from armnn_deploy.elf.link_map import LinkMap, read_link_map
from armnn_deploy.elf.tables import Symbol


@dataclass(frozen=True)
class DebugFiles:
    """What the user named. The rest is looked for beside the file."""

    debug_file: Path | None = None
    link_map: Path | None = None
    link_folder: Path | None = None


class Linked:
    def __init__(self, path: Path, named: DebugFiles | None = None) -> None:
        self.path = path
        self.elf = Elf.open(path)
        self._named = named or DebugFiles()
        if self.elf.is_debug_only:
            raise InputError(
                f"{path} holds debug information only, and no code",
                "Name the program itself, and give this file to --debug-file.",
            )
        if self._named.debug_file and not self.debug:
            raise self._stranger(self._named.debug_file)
        if self._named.link_map and not self.link_map:
            raise self._stranger(self._named.link_map)

    @cached_property
    def debug(self) -> Elf | None:
        if self._named.debug_file:
            debug = Elf.open(self._named.debug_file)
            return debug if _same_link(debug, self.elf) else None
        link = Path(os.fsdecode(self.elf.contents(".gnu_debuglink").partition(b"\0")[0])).name
        for name in (f"{self.path.name}.debug", link, f".debug/{link}"):
            try:
                if _same_link(debug := Elf.open(self.path.parent / name), self.elf):
                    return debug
            except InputError:
                continue  # nobody named it, so it need not exist or be ours
        return None

    @cached_property
    def link_map(self) -> LinkMap | None:
        named = self._named.link_map
        for path in [named] if named else [Path(f"{self.path}.map"), self.path.with_suffix(".map")]:
            try:
                if (found := read_link_map(path, self._named.link_folder)).describes(self.elf):
                    return found
            except InputError:
                if named:
                    raise
        return None

    @cached_property
    def symbols(self) -> list[Symbol]:
        """The full table, if either file still has one."""
        return self.elf.symbols or (self.debug.symbols if self.debug else [])

    @cached_property
    def walker(self) -> Walker | None:
        """None where `why_unreadable` has a reason."""
        if why_unreadable(self.elf) or self.elf.kind is Kind.OBJECT:
            return None
        return Walker(load_image(self.elf, self.symbols))

    def _stranger(self, path: Path) -> InputError:
        return InputError(
            f"{path} does not come from the link that made {self.path}",
            "Link again, and keep the files of that one link together.",
        )


def _same_link(one: Elf, other: Elf) -> bool:
    def identity(elf: Elf) -> object:
        loaded = [s for s in elf.sections if s.flags & tables.SHF_ALLOC and s.size]
        return elf.contents(".note.gnu.build-id"), {(s.name, s.address, s.size) for s in loaded}

    return identity(one) == identity(other)
