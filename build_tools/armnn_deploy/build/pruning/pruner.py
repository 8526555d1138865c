"""From the models' needs to the cuts of a link."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.build.pruning.link_graph import LinkGraph
from armnn_deploy.libraries.pinned.cuts import Rule, Rules
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.libraries.pinned.owners import HANDLER, handler_key, qualified_name

ACL = "arm_compute-static"
RUNTIME_LIBRARIES = ("stdc++", "c")

_ADD_LAYER = re.compile(r"^armnn::INetwork::Add(\w+)Layer$")
_LAYER_CLASS = re.compile(r"^armnn::(\w+)Layer::Clone$")
_AROUND_ANY_OPERATOR = frozenset(("Constant", "Input", "MemCopy", "Output", "Reshape"))
_WAYS_INTO_ACL = ("_ZTVN5armnn11NeonBackendE", "armnn_neon_overrides")
_ALL_TYPES = frozenset(("Float32", "QAsymmS8", "QAsymmU8", "QSymmS16", "Signed32"))


@dataclass(frozen=True)
class Step:
    name: str
    cuts: dict[str, tuple[str, ...]]
    """The functions to replace, under the words for what the program then lacks."""


@dataclass(frozen=True)
class Pruning:
    needs: Needs
    steps: tuple[Step, ...]
    replaced: dict[str, tuple[str, ...]]
    """The functions that the steps replace, by the name of their library."""
    idle_members: tuple[str, ...]
    """ACL's objects that only their own initialisers would keep in the program."""


class Pruner:
    def __init__(self, archives: Sequence[Path], all_operators: Collection[str]) -> None:
        self._graph = LinkGraph(archives)
        self._functions = self._graph.functions()
        self._all_operators = all_operators

    def needs_of_operator(self, operator: str) -> Needs:
        """All that an operator could need, with any parameters and types, on either backend."""
        handlers = [
            symbol
            for symbol, name in self._names.items()
            if (match := HANDLER.match(name)) and handler_key(match[1]) == handler_key(operator)
        ]
        reached, _ = self._graph.reach(handlers, self._matching(_ADD_LAYER), initialisers=False)
        adders = (_ADD_LAYER.match(self._names.get(symbol, "")) for symbol in reached)
        layers = frozenset(match[1] for match in adders if match) | _AROUND_ANY_OPERATOR
        kernels = frozenset(
            name.rpartition("::")[2] for name in self._names.values() if "::kernels::Make" in name
        )
        return Needs(frozenset([operator]), layers, layers, layers, _ALL_TYPES, kernels)

    def rules(self, needs: Needs) -> Rules:
        return Rules(needs, self._all_operators, self._all_layers)

    def prune(self, needs: Needs) -> Pruning:
        steps = tuple(self._step(name, rule) for name, rule in self.rules(needs).in_order().items())
        cut = {symbol for step in steps for symbols in step.cuts.values() for symbol in symbols}
        replaced = defaultdict(list)
        for symbol in sorted(cut):
            for archive in self._functions[symbol]:
                replaced[_library(archive)].append(symbol)
        return Pruning(
            needs,
            steps,
            {archive: tuple(symbols) for archive, symbols in sorted(replaced.items())},
            self._idle_members(cut),
        )

    def _step(self, name: str, rule: Rule) -> Step:
        cuts = defaultdict(list)
        for symbol, function in self._names.items():
            if lacking := rule(function):
                cuts[lacking].append(symbol)
        return Step(name, {lacking: tuple(symbols) for lacking, symbols in sorted(cuts.items())})

    def _idle_members(self, cut: Collection[str]) -> tuple[str, ...]:
        # A program reaches ACL only through CpuAcc, whatever else it calls.
        _, used = self._graph.reach(_WAYS_INTO_ACL, cut)
        in_acl = [file for file in self._graph.objects if _library(file.member.archive) == ACL]
        # Members are deleted by name, and in upstream's own build of ACL names repeat.
        busy = {file.member.name for file in in_acl if file in used}
        return tuple(file.member.name for file in in_acl if file.member.name not in busy)

    def _matching(self, pattern: re.Pattern[str]) -> set[str]:
        return {symbol for symbol, name in self._names.items() if pattern.match(name)}

    @cached_property
    def _all_layers(self) -> set[str]:
        return {match[1] for name in self._names.values() if (match := _LAYER_CLASS.match(name))}

    @cached_property
    def _names(self) -> dict[str, str]:
        return {symbol: qualified_name(symbol) for symbol in sorted(self._functions)}


def _library(archive: Path) -> str:
    return archive.stem.removeprefix("lib")
