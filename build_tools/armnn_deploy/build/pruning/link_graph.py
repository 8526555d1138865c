"""Which function refers to which, across a set of archives, as a linker's collector sees it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.elf.tables import SHT_REL, SHT_RELA, STB_LOCAL, STT_FUNC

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
    ) -> tuple[set[str], set[ObjectFile]]:
        """The symbols and objects that `roots` lead to without passing through `cut`.

        An object's initialisers count once anything else in it does.
        """
        seen: set[str | _Section] = set()
        objects: set[ObjectFile] = set()
        pending: list[str | _Section] = list(roots)
        while pending:
            target = pending.pop()
            if target in seen:
                continue
            seen.add(target)
            if isinstance(target, str):
                if target in self._definitions and target not in cut:
                    pending.append(self._definitions[target])
                continue
            file, section = target
            pending += file.targets(section)
            if initialisers and file not in objects:
                pending += ((file, number) for number in file.initialisers)
            objects.add(file)
        return {target for target in seen if isinstance(target, str)}, objects
