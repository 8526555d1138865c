"""From the models' needs to the cuts of a link."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from pathlib import Path

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.build.pruning.link_graph import LinkGraph
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.pinned.cuts import FOR_OTHER_CPUS, TUNED_KERNEL, Rule, Rules
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.libraries.pinned.owners import handler_key, qualified_name
from armnn_deploy.libraries.pinned.parser import parser_support
from armnn_deploy.libraries.pinned.symbols import (
    ACL,
    ADD_LAYER,
    HANDLER,
    LAYER_CLASS,
    WAYS_INTO_BACKEND,
)
from armnn_deploy.link.linker import KERNELS
from armnn_deploy.link.runner import Runner
from armnn_deploy.target.target import Target


@dataclass(frozen=True)
class Step:
    name: str
    cuts: dict[str, tuple[str, ...]]
    """The functions to replace, under the words for what the program then lacks."""
    denials: tuple[str, ...] = ()
    """Questions to replace with a no, which keeps the program away from those functions."""

    @cached_property
    def symbols(self) -> set[str]:
        return {*self.denials}.union(*self.cuts.values())


@dataclass(frozen=True)
class Pruning:
    needs: Needs
    steps: tuple[Step, ...]
    replaced: dict[str, tuple[str, ...]]
    """The functions that the steps replace, by the name of their library."""
    idle_members: tuple[str, ...]
    """ACL's objects that only their own initialisers would keep in the program."""
    graph: LinkGraph
    full_size: int
    """Of the runner with nothing cut."""


def known_operators(names: Sequence[str]) -> list[str]:
    known = {name.casefold(): name for name in parser_support().all_operators}
    for name in names:
        if name.casefold() not in known:
            raise InputError(
                f"Arm NN has no operator {name} to keep", suggest(name, known.values())
            )
    return [known[name.casefold()] for name in names]


def choose_cuts(
    needs: Sequence[Needs],
    further_operators: Sequence[str],
    libraries: Libraries,
    full_runner: Runner,
    runtime_of: Target | None,
    absent_extensions: Collection[str],
) -> Pruning:
    pruner = pruner_for(libraries, full_runner, runtime_of)
    all_needs = reduce(or_, [*needs, *map(pruner.needs_of_operator, further_operators)])
    return pruner.prune(all_needs, absent_extensions, full_runner.program.stat().st_size)


def pruner_for(libraries: Libraries, full_runner: Runner, runtime_of: Target | None) -> "Pruner":
    """`runtime_of` is only for armnn-run: the target whose C and C++ libraries are cut too."""
    archives = [*libraries.archives]
    if full_runner.has_tuned_kernels:
        archives.append(full_runner.program.with_name(Path(KERNELS).name))
    if runtime_of:
        archives += [runtime_of.library(f"lib{name}.a") for name in runtime_of.runtime_libraries]
    return Pruner(archives, is_for_runner=runtime_of is not None)


class Pruner:
    def __init__(self, archives: Sequence[Path], *, is_for_runner: bool = False) -> None:
        self._is_for_runner = is_for_runner
        self._graph = LinkGraph(archives)
        self._functions = self._graph.functions()

    def needs_of_operator(self, operator: str) -> Needs:
        """All that an operator could need, with any parameters and types, on either backend."""
        handlers = [
            symbol
            for symbol, name in self.names.items()
            if (match := HANDLER.match(name)) and handler_key(match[1]) == handler_key(operator)
        ]
        reach = self._graph.reach(handlers, self._matching(ADD_LAYER), initialisers=False)
        adders = (ADD_LAYER.match(self.names.get(symbol, "")) for symbol in reach.symbols)
        kernels = (
            name.rpartition("::")[2] for name in filter(TUNED_KERNEL.match, self.names.values())
        )
        return Needs.of_any_use(
            operator, frozenset(it[1] for it in adders if it), frozenset(kernels)
        )

    def rules(self, needs: Needs, absent_extensions: Collection[str] = ()) -> Rules:
        operators = parser_support().all_operators
        return Rules(needs, operators, self._all_layers, absent_extensions, self._is_for_runner)

    def prune(self, needs: Needs, absent_extensions: Collection[str], full_size: int) -> Pruning:
        rules = self.rules(needs, absent_extensions)
        denials = tuple(symbol for symbol, name in self.names.items() if rules.must_answer_no(name))
        steps = tuple(
            Step(name, self._cuts(rule), denials if name == FOR_OTHER_CPUS else ())
            for name, rule in rules.in_order().items()
        )
        cut = {symbol for step in steps for symbol in step.symbols}
        replaced = defaultdict(list)
        for symbol in sorted(cut):
            for archive in self._functions[symbol]:
                replaced[_library(archive)].append(symbol)
        return Pruning(
            needs,
            steps,
            {archive: tuple(symbols) for archive, symbols in sorted(replaced.items())},
            self._idle_members(cut),
            self._graph,
            full_size,
        )

    def lacking(self, kept: Needs, wanted: Needs) -> Iterator[list[str]]:
        """For each step, what it cuts from a program for `kept` but not from one for `wanted`."""
        spared = self.rules(wanted).in_order().values()
        for rule in self.rules(kept).in_order().values():
            cut = ((name, what) for name in self.names.values() if (what := rule(name)))
            yield sorted({what for name, what in cut if not any(it(name) for it in spared)})

    def _cuts(self, rule: Rule) -> dict[str, tuple[str, ...]]:
        cuts = defaultdict(list)
        for symbol, function in self.names.items():
            if lacking := rule(function):
                cuts[lacking].append(symbol)
        return {lacking: tuple(symbols) for lacking, symbols in sorted(cuts.items())}

    def _idle_members(self, cut: Collection[str]) -> tuple[str, ...]:
        # A program reaches ACL only through CpuAcc, whatever else it calls.
        used = self._graph.reach(WAYS_INTO_BACKEND["CpuAcc"], cut).objects
        in_acl = [file for file in self._graph.objects if _library(file.member.archive) == ACL]
        # Members are deleted by name, and in upstream's own build of ACL names repeat.
        busy = {file.member.name for file in in_acl if file in used}
        return tuple(file.member.name for file in in_acl if file.member.name not in busy)

    def _matching(self, pattern: re.Pattern[str]) -> set[str]:
        return {symbol for symbol, name in self.names.items() if pattern.match(name)}

    @cached_property
    def _all_layers(self) -> set[str]:
        return {match[1] for name in self.names.values() if (match := LAYER_CLASS.match(name))}

    @cached_property
    def names(self) -> dict[str, str]:
        return {symbol: qualified_name(symbol) for symbol in sorted(self._functions)}


def _library(archive: Path) -> str:
    return archive.stem.removeprefix("lib")
