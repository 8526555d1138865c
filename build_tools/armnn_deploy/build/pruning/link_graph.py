"""Which function refers to which, across a set of archives, as a linker's collector sees it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.elf.tables import SHT_NOBITS, SHT_REL, SHT_RELA, STB_LOCAL, STT_FUNC

_Section = tuple["ObjectFile", int]


class ObjectFile:
    def __init__(self, member: Member) -> None:
        self.member = member
        self._elf = member.elf()
        self.exported = [s for s in self._elf.symbols if s.section and s.binding != STB_LOCAL]
        self.initialisers = [
            number
            for number, section in enumerate(self._elf.sections)
            if section.name.startswith(".init_array")
        ]

    def size_of(self, section: int) -> int:
        headers = self._elf.sections[section : section + 1]  # an absolute symbol has none
        return sum(header.size for header in headers if header.type != SHT_NOBITS)

    def targets(self, section: int) -> Iterator[str | _Section]:
        """What a section refers to: a global symbol by name, or another of our own sections."""
        for table in self._relocation_tables[section]:
            for relocation in self._elf.tables.relocations(self._elf.sections[table]):
                symbol = self._elf.symbols[relocation.symbol]
                yield (self, symbol.section) if symbol.binding == STB_LOCAL else symbol.name

    @cached_property
    def _relocation_tables(self) -> dict[int, list[int]]:
        tables = defaultdict(list)
        for number, section in enumerate(self._elf.sections):
            if section.type in (SHT_REL, SHT_RELA):
                tables[section.info].append(number)
        return tables


@dataclass
class Reach:
    symbols: set[str] = field(default_factory=set)
    sections: set[_Section] = field(default_factory=set)
    objects: set[ObjectFile] = field(default_factory=set)
    size: int = 0


class LinkGraph:
    def __init__(self, archives: Iterable[Path]) -> None:
        self.objects = [ObjectFile(member) for path in archives for member in read_members(path)]
        self._definitions: dict[str, _Section] = {}
        for file in self.objects:
            for symbol in file.exported:
                self._definitions.setdefault(symbol.name, (file, symbol.section))

    def functions(self) -> dict[str, set[Path]]:
        """Every global function, with the archives that define it."""
        found = defaultdict(set)
        for file in self.objects:
            for symbol in file.exported:
                if symbol.type == STT_FUNC:
                    found[symbol.name].add(file.member.archive)
        return found

    def reach(
        self, roots: Iterable[str], cut: Collection[str] = (), *, initialisers: bool = True
    ) -> Reach:
        """What `roots` lead to without passing through `cut`."""
        reach = Reach()
        self.extend(reach, roots, cut, initialisers=initialisers)
        return reach

    def extend(
        self, reach: Reach, roots: Iterable[str], cut: Collection[str], *, initialisers: bool = True
    ) -> None:
        """An object's initialisers count once anything else in it does."""
        pending: list[str | _Section] = list(roots)
        while pending:
            target = pending.pop()
            if isinstance(target, str):
                reach.symbols.add(target)
                if target in self._definitions and target not in cut:
                    pending.append(self._definitions[target])
            elif target not in reach.sections:
                file, section = target
                reach.sections.add(target)
                reach.size += file.size_of(section)
                pending += file.targets(section)
                if initialisers and file not in reach.objects:
                    pending += ((file, number) for number in file.initialisers)
                reach.objects.add(file)
