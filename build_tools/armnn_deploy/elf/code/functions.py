"""All functions of an aarch64 file at once: their names, and which lead to which."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from armnn_deploy.elf import tables
from armnn_deploy.elf.code.extension_code import Words, words_of
from armnn_deploy.elf.code.references import Use
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.file import Elf, decoding
from armnn_deploy.elf.image import Addresses
from armnn_deploy.elf.names import demangle

Some = NDArray[np.bool_]
"""A set of functions: one flag for each."""

_IRELATIVE = 1032


class Functions:
    """A function is known by its number. Each import is one too, without code."""

    def __init__(self, elf: Elf, walker: Walker) -> None:
        self._elf, self.walker, self.image = elf, walker, walker.image
        image, references = walker.image, walker.references
        self.code = {
            region.address: words_of(region.data) for region in image.regions if region.executable
        }
        self.sites, self.uses = references.sites, references.uses
        self.targets = self._past_stubs(references.targets)
        symbols = (it for it in image.symbols if it.section and it.type == tables.STT_FUNC)
        self._named = [(it.value & 0xFFFF_FFFF, it.name) for it in symbols]
        self._named += [(at, name) for name, at in image.imports.items()]
        known = np.array([at for at, _ in self._named], np.int64)
        called = self.targets[self.uses == Use.CALL]
        self.starts = np.union1d(np.concatenate([walker.starts, known]), called)
        self.sources, self.goals = self.number_of(self.sites), self.number_of(self.targets)
        self.branches = self.uses != Use.ADDRESS

    def number_of(self, addresses: Addresses) -> Addresses:
        return np.searchsorted(self.starts, addresses, side="right") - 1

    def holding(self, addresses: Addresses | Iterable[int]) -> Some:
        if not isinstance(addresses, np.ndarray):
            addresses = np.array([at & 0xFFFF_FFFF for at in addresses], np.int64)
        return self._some(self.number_of(addresses))

    def named(self, pattern: re.Pattern[str]) -> Some:
        """Those with a mangled name that holds the pattern."""
        return self.holding(at for at, name in self._named if pattern.search(name))

    def describe(self, number: int) -> str:
        start = int(self.starts[number])
        names = (name for at, name in self._named if at == start)
        return demangle(next(names, f"the function at {start:#x}"))

    def span(self, number: int) -> range:
        start, *following = self.starts[number : number + 2].tolist()
        return range(start, following[0] if following else start)

    def words(self, span: range) -> Words:
        return words_of(self.image.read(span.start, len(span)))

    def calls_of(self, callees: Some) -> Addresses:
        """The sites, those of tail calls too."""
        wanted = self.branches & callees[self.goals] & (self.sources != self.goals)
        sites: Addresses = self.sites[wanted]
        return sites

    def with_callers(self, callees: Some) -> Some:
        return callees | self.holding(self.calls_of(callees))

    def reached_from(self, roots: Some, avoiding: Some | None = None) -> Some:
        """By calls and jumps that name their targets."""
        allowed = np.ones_like(roots) if avoiding is None else ~avoiding
        usable = self.branches & (self.sources != self.goals) & allowed[self.goals]
        sources, goals = self.sources[usable], self.goals[usable]
        reached: Some = roots & allowed
        while len(goals := goals[keep := ~reached[goals]]):
            sources = sources[keep]
            if not (taken := reached[sources]).any():
                break
            reached[goals[taken]] = True
        return reached

    def pointed_to_by(self, functions: Some) -> Some:
        formed = ~self.branches & functions[self.sources] & (self.sources != self.goals)
        return self._some(self.goals[formed])

    @cached_property
    def roots(self) -> Some:
        """What runs without being called here: the entry, `main`, initialisers and exports."""
        entry = self.holding([self._elf.tables.entry] if self._elf.tables.entry else [])
        # musl's entry point jumps to the function that names `main`.
        entry |= self._some(self.goals[(self.uses == Use.JUMP) & entry[self.sources]])
        exports = (
            it.value
            for it in self._elf.dynamic_symbols
            if it.section and it.type == tables.STT_FUNC
        )
        others = self.holding([*exports, *(at for _, at in self.image.initialisers)])
        return entry | self.pointed_to_by(entry) | others

    @cached_property
    def pointed_to(self) -> Some:
        """By data, or by code other than the resolvers."""
        _, values = self.image.data_words
        stored = self.holding(values[np.isin(values, self.starts)])
        return stored | self.pointed_to_by(~self.resolvers)

    @cached_property
    def resolvers(self) -> Some:
        """Those of indirect functions (ifunc), which choose a routine as the program is loaded."""
        symbols = (*self.image.symbols, *self._elf.dynamic_symbols)
        found = [it.value for it in symbols if it.section and it.type == tables.STT_GNU_IFUNC]
        with decoding(self._elf.name):
            for table in self._elf.sections:
                if table.type == tables.SHT_RELA and table.flags & tables.SHF_ALLOC:
                    rows = self._elf.tables.relocations(table)
                    found += [it.addend or 0 for it in rows if it.type == _IRELATIVE]
        return self.holding(found)

    def _some(self, numbers: Addresses) -> Some:
        flags = np.zeros(len(self.starts), bool)
        flags[numbers] = True
        return flags

    def _past_stubs(self, targets: Addresses) -> Addresses:
        """Through the PLT and the GOT. What is not known until run time becomes 0."""
        resolved = np.maximum(targets, 0)
        for region in self.image.regions:
            if region.is_plt or region.name.startswith(".got"):
                inside = (targets >= region.address) & (targets < region.address + len(region.data))
                places, which = np.unique(targets[inside], return_inverse=True)
                resolve = self.walker.destination if region.is_plt else self.image.word
                found = [(resolve(place) or 0) & 0xFFFF_FFFF for place in places.tolist()]
                resolved[inside] = np.array(found, np.int64)[which]
        return resolved
