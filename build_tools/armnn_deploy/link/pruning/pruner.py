"""From the models' needs to the cuts of a link."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.elf.names import demangle
from armnn_deploy.link.pruning.graph import LinkGraph
from armnn_deploy.link.pruning.needs import Needs
from armnn_deploy.link.pruning.owners import HANDLER, handler_key
from armnn_deploy.link.pruning.rules import Rules
from armnn_deploy.link.pruning.runtime import unused_by_runner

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

    def prune(self, needs: Needs) -> Pruning:
        all_layers = {
            match[1] for name in self._names.values() if (match := _LAYER_CLASS.match(name))
        }
        rules = Rules(needs, self._all_operators, all_layers)
        steps = (
            self._step("parser handlers", rules.parser_handler),
            self._step("layers", rules.layer),
            self._step("workloads and support checks", rules.workload),
            self._step("kernels for other types and layouts", rules.kernel),
            self._step("profiling client", rules.profiling),
            self._step("libstdc++ and libc", unused_by_runner),
        )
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

    def _step(self, name: str, rule: Callable[[str], str | None]) -> Step:
        cuts = defaultdict(list)
        for symbol, function in self._names.items():
            if lacking := rule(function):
                cuts[lacking].append(symbol)
        return Step(name, {lacking: tuple(symbols) for lacking, symbols in sorted(cuts.items())})

    def _idle_members(self, cut: Collection[str]) -> tuple[str, ...]:
        # A program reaches ACL only through CpuAcc, whatever else it calls.
        _, used = self._graph.reach(_WAYS_INTO_ACL, cut)
        idle = (file.member for file in self._graph.objects if file not in used)
        return tuple(member.name for member in idle if _library(member.archive) == ACL)

    def _matching(self, pattern: re.Pattern[str]) -> set[str]:
        return {symbol for symbol, name in self._names.items() if pattern.match(name)}

    @cached_property
    def _names(self) -> dict[str, str]:
        """Destructors are left out: they must not throw, and nothing is built that needs one."""
        names = {symbol: _qualified_name(symbol) for symbol in sorted(self._functions)}
        return {symbol: name for symbol, name in names.items() if "::~" not in name}


def _library(archive: Path) -> str:
    return archive.stem.removeprefix("lib")


def _qualified_name(symbol: str) -> str:
    """`ns::Class<T>::f`, without result type and parameters. Local entities have no name here."""
    if symbol.startswith("_ZZ"):
        return ""
    text = demangle(symbol).replace("operator()", "operator__")
    depth, start = 0, 0
    for bracket in re.finditer(r"[<>( ]", text):
        depth += {"<": 1, ">": -1}.get(bracket[0], 0)
        if depth == 0 and bracket[0] == " ":
            start = bracket.end()
        elif depth == 0 and bracket[0] == "(":
            return text[start : bracket.start()].replace("operator__", "operator()")
    return text
