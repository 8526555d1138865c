"""Tracing a fault to the fewest operators that show it, and moving those to the next backend."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from armnn_deploy.base.progress import say
from armnn_deploy.check.comparison import Comparer, Comparison
from armnn_deploy.check.layers import layers_by_operator
from armnn_deploy.check.shrink import shrink
from armnn_deploy.link.runner import Failure, FaultKind, Run
from armnn_deploy.model.deployment import TFLITE, Placement
from armnn_deploy.model.graph import Graph, Operator, some
from armnn_deploy.model.outlook import left_to_tflite


@dataclass(frozen=True)
class Fault:
    evidence: Comparison
    """Of the smallest part that shows it."""
    placement: Placement
    """Under which it showed."""
    workaround: Placement
    """The moves that mend it; empty if none does."""
    comparer: Comparer
    """With the inputs and the threads on which it showed."""
    when: str = ""
    """Those in words, if they are not the usual ones."""

    @property
    def failure(self) -> Failure:
        assert self.evidence.failure
        return self.evidence.failure

    @property
    def operators(self) -> tuple[Operator, ...]:
        return self.evidence.graph.working_operators


def _alike(failure: Failure | None, original: Failure) -> bool:
    """A part may well fail for a reason of its own, which must not divert the search."""
    if failure is None or failure.kind is not original.kind:
        return False
    # Numbers change as operators are dropped. A corrupted heap crashes in a new way each time.
    wordings = {re.sub(r"\d+", "", each.message).splitlines()[0] for each in (failure, original)}
    return failure.kind is not FaultKind.REFUSAL or len(wordings) == 1


@dataclass
class Tracer:
    comparer: Comparer
    graph: Graph
    placement: dict[Operator, str] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    def trace(self, run: Run | None = None) -> Comparison:
        """Compare the whole model until it is right, or a fault is left that no move mends."""
        whole = self.comparer.compare(self.graph, self.placement, run)
        while whole.failure:
            say(f"Arm NN {whole.failure.message.splitlines()[0]}\nTracing the fault")
            found = [
                Fault(evidence, dict(self.placement), self._workaround(evidence), self.comparer)
                for evidence in self._isolate(whole, whole.failure)
            ]
            # The part may fail everywhere only because it was cut out; the whole has the last word.
            attempt = self.placement.copy()
            for fault in found:
                attempt |= fault.workaround or self._moves(fault.evidence, fault.operators)
            after = whole
            if attempt != self.placement:
                moved = [op.number for op in attempt if attempt[op] != self.placement.get(op)]
                say(f"Checking again after moving operator {some(moved)}")
                after = self.comparer.compare(self.graph, attempt)
            if after.failure and not all(fault.workaround for fault in found):
                self.faults += found
                self.placement |= {op: to for fault in found for op, to in fault.workaround.items()}
                return whole
            for fault in found:
                workaround = fault.workaround or {
                    op: attempt[op] for op in fault.operators if op in attempt
                }
                self.faults.append(replace(fault, workaround=workaround))
            self.placement, whole = attempt, after
        return whole

    def placement_in(self, variant: Graph) -> dict[Operator, str]:
        """For a model that is made of copies of this one's operators."""
        moved = {
            op.index: self.placement[op] for op in self.graph.operators if op in self.placement
        }
        return {op: moved[op.index] for op in variant.operators if op.index in moved}

    def trace_variant(self, comparer: Comparer, variant: Graph, run: Run, when: str) -> Comparison:
        """Trace `run`, of the same operators in other conditions, and adopt faults and moves."""
        originals = {op.index: op for op in self.graph.operators}

        def adopted(moves: Placement) -> dict[Operator, str]:
            return {originals[op.index]: backend for op, backend in moves.items()}

        other = Tracer(comparer, variant, self.placement_in(variant))
        result = other.trace(run)
        self.placement |= adopted(other.placement)
        self.faults += (
            replace(fault, workaround=adopted(fault.workaround), when=when)
            for fault in other.faults
        )
        return result

    def _compared(self, operators: tuple[Operator, ...], failure: Failure) -> Comparison | None:
        """The comparison of this part, if it shows `failure` too."""
        part = self.comparer.part(self.graph, operators)
        if failure.kind is FaultKind.WRONG_RESULT:
            comparison = self.comparer.compare(part, self.placement)
        else:
            run = self.comparer.run(part, self.placement)
            comparison = Comparison(part, run, run.failure)
        return comparison if _alike(comparison.failure, failure) else None

    def _isolate(self, whole: Comparison, failure: Failure) -> list[Comparison]:
        alone = [found for group in whole.suspects if (found := self._compared(group, failure))]
        if alone:
            return alone
        smallest = whole

        def still_fails(operators: tuple[Operator, ...]) -> bool:
            nonlocal smallest
            found = self._compared(operators, failure)
            smallest = found or smallest
            return found is not None

        culprits = shrink(self.graph.working_operators, still_fails)
        return [smallest, *self._relatives(culprits, failure)]

    def _relatives(self, culprits: tuple[Operator, ...], failure: Failure) -> Iterator[Comparison]:
        """When one kind of operator fails a second time, trying all of it beats more searches."""
        earlier = [[op.name for op in fault.operators] for fault in self.faults]
        if len(culprits) == 1 and [culprits[0].name] in earlier:
            for op in self.graph.working_operators:
                is_new = op.name == culprits[0].name and op not in (*culprits, *self.placement)
                if is_new and (found := self._compared((op,), failure)):
                    yield found

    def _moves(
        self, evidence: Comparison, operators: tuple[Operator, ...], distance: int = 1
    ) -> dict[Operator, str]:
        """Each operator's next backend, or one further on, where it has such a one."""
        backends = self.comparer.backends
        bound = left_to_tflite(evidence.graph) if self.comparer.adapts else {}
        layers = layers_by_operator(evidence.graph, evidence.run.layers)
        moves = {}
        for op in operators:
            earliest = min((backends.index(it.backend) for it in layers.get(op, ())), default=0)
            position = max(earliest, backends.index(self.placement.get(op, backends[0])))
            if op.callees and op not in self.placement:
                moves[op] = TFLITE  # with all that it calls
            elif position + distance < len(backends) and op not in bound:
                moves[op] = backends[position + distance]
        return moves

    def _workaround(self, evidence: Comparison) -> dict[Operator, str]:
        """The cheapest moves after which the part is right."""
        distances = range(1, len(self.comparer.backends))
        tried = (self._moves(evidence, evidence.graph.working_operators, it) for it in distances)
        return next(filter(None, (self._fewest_of(moves, evidence) for moves in tried)), {})

    def _fewest_of(self, moves: Placement, evidence: Comparison) -> dict[Operator, str]:
        def works_around(operators: tuple[Operator, ...]) -> bool:
            trial = self.placement | {op: moves[op] for op in operators}
            return self.comparer.compare(evidence.graph, trial).failure is None

        cheapest_first = tuple(sorted(moves, key=evidence.graph.work))
        if not moves or not works_around(cheapest_first):
            return {}
        return {op: moves[op] for op in shrink(cheapest_first, works_around)}
