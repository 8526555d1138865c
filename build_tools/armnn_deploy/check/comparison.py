"""Running a model, or a part of one, in Arm NN, and deciding whether it did right."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from armnn_deploy.base.errors import HostError
from armnn_deploy.check import samples, tolerance
from armnn_deploy.check.checked_model import Deviation
from armnn_deploy.check.layers import absent_tensors, attributed
from armnn_deploy.link.runner import Failure, FaultKind, Run, Runner
from armnn_deploy.model.deployment import TFLITE, Deployment, Placement, adapted, as_it_is
from armnn_deploy.model.formats import corrupt
from armnn_deploy.model.graph import Graph, Operator, Values
from armnn_deploy.model.litert import LiteRt, RefusedError, foreign_operators

# CpuRef under QEMU on a busy machine does no fewer.
SLOWEST_STEPS_A_SECOND = 200_000


@dataclass(frozen=True)
class Comparison:
    graph: Graph
    run: Run
    failure: Failure | None
    outputs: Values = field(default_factory=dict)
    suspects: tuple[tuple[Operator, ...], ...] = ()
    """The operators, or fused groups of them, that were wrong on their own inputs."""
    own_errors: Mapping[Operator, Deviation] = field(default_factory=dict)
    drifts: Mapping[int, Deviation] = field(default_factory=dict)
    """By tensor, against the reference's run of the whole model."""


@dataclass
class Comparer:
    runner: Runner
    reference: LiteRt
    known: Values
    """The inputs and, unless the reference refused the model, every tensor that it computed."""
    adapts: bool = False
    """Whether operators are rewritten, and may run on TFLite's kernels."""
    log: list[str] = field(default_factory=list)
    has_seen_hang: bool = False

    @property
    def sample_count(self) -> int:
        return len(next(iter(self.known.values()), [None]))

    @property
    def backends(self) -> list[str]:
        """In the order in which an operator is tried on them. TFLite is far faster than CpuRef."""
        first, *later = self.runner.backends
        return [first, *([TFLITE] if self.adapts else []), *later]

    def deployment(self, graph: Graph, placement: Placement) -> Deployment:
        return (adapted if self.adapts else as_it_is)(graph, placement)

    def part(self, graph: Graph, operators: tuple[Operator, ...]) -> Graph:
        """A part whose inputs have the sizes that they really had, whatever the file says."""
        part = graph.part(operators)
        return part.with_input_shapes(
            {n: self.known[n].shape[1:] for n in part.inputs if n in self.known}
        )

    def inputs_of(self, graph: Graph) -> Values:
        if self.known.keys() >= {*graph.inputs}:
            return {number: self.known[number] for number in graph.inputs}
        return samples.drawn_like(graph, self.known)

    def run(self, graph: Graph, placement: Placement, threads: int = 0) -> Run:
        steps = graph.total_work * self.sample_count
        deployment = self.deployment(graph, placement)
        runner = self.runner.with_interpreter(bool(deployment.kernels))
        attempt = partial(
            replace(runner, threads=threads or runner.threads).run,
            deployment.content,
            [values.tobytes() for values in self.inputs_of(graph).values()],
            samples=self.sample_count,
            placement=deployment.pins,
            timeout=30 + steps / SLOWEST_STEPS_A_SECOND,
        )
        run = attempt()
        if run.hangs and not self.has_seen_hang:
            if not attempt().hangs:
                raise HostError("a run stalled until its time was up, and then did not do so again")
            self.has_seen_hang = True
        is_damaged = run.failure and run.failure.message.endswith("truncated or corrupt")
        # What LiteRT runs all the same is traced and adapted, like any other refusal.
        if graph.original and is_damaged and not self.known.keys() >= {*graph.outputs}:
            raise corrupt("the model", "it fails verification")
        self.log.append(f"# {len(graph.operators)} operators\n{run.log}")
        is_loaded = run.layers or not run.failure
        return replace(run, layers=attributed(run.layers, deployment.layout)) if is_loaded else run

    def observe(self, graph: Graph, placement: Placement, inputs: Values) -> Values:
        """What the user's own kernels give, which the reference has to take on trust."""
        outputs = tuple(number for op in foreign_operators(graph) for number in op.outputs)
        if not outputs:
            return {}
        drawn_too = replace(self, known=inputs)
        tapped = replace(graph, outputs=outputs)
        values = drawn_too._decoded(tapped, drawn_too.run(tapped, placement))
        return {} if isinstance(values, Failure) else values  # the check will meet that again

    def compare(self, graph: Graph, placement: Placement, run: Run | None = None) -> Comparison:
        """Run the model as it would ship, unless given that `run`; then judge it, tapped."""
        run = run or self.run(graph, placement)
        if run.failure or not self.known.keys() >= {*graph.outputs}:
            return Comparison(graph, run, run.failure)
        outputs = self._decoded(graph, run)
        if isinstance(outputs, Failure):
            return Comparison(graph, run, outputs)
        drifts = self._drifts(graph, outputs)
        plain = Comparison(graph, run, None, outputs, drifts=drifts)

        hidden = absent_tensors(graph, run.layers)
        tapped = graph.tapped(hidden)
        same = {*tapped.outputs} == {*graph.outputs}
        taps = outputs if same else self._decoded(tapped, self.run(tapped, placement))
        if isinstance(taps, Failure):
            unexplained = [t for t in graph.outputs if drifts[t].of_allowance > 1]
            why = f"and with its inner tensors exposed Arm NN {taps.message}"
            return self._with_wrong_output(plain, unexplained, why)

        judged = self._judged(replace(plain, drifts=self._drifts(graph, taps) | drifts), taps)
        if judged.failure:
            return judged
        # Exposing tensors keeps Arm NN from sharing their memory or skipping their layers. The
        # verdict on the tapped model holds for the real one only if both give the same.
        unexplained = [
            tensor
            for tensor in graph.outputs
            if drifts[tensor].of_allowance > 1
            if tolerance.difference(
                graph.tensors[tensor], outputs[tensor], taps[tensor]
            ).of_allowance
            > 1
        ]
        return self._with_wrong_output(judged, unexplained, "though each operator is right alone")

    def _decoded(self, graph: Graph, run: Run) -> Values | Failure:
        if run.failure:
            return run.failure
        values = {}
        for number, content in zip(graph.outputs, run.outputs, strict=True):
            expected = self.known[number]
            if len(content) != expected.nbytes:
                sizes = (size // self.sample_count for size in (len(content), expected.nbytes))
                message = "gives {} bytes for '{}', not {}"
                name = graph.tensors[number].name
                return Failure(FaultKind.WRONG_RESULT, message.format(next(sizes), name, *sizes))
            values[number] = np.frombuffer(content, expected.dtype).reshape(expected.shape)
        return tolerance.without_padding(graph, values)

    def _drifts(self, graph: Graph, values: Values) -> dict[int, Deviation]:
        return {
            number: tolerance.difference(graph.tensors[number], actual, self.known[number])
            for number, actual in values.items()
        }

    def _judged(self, comparison: Comparison, taps: Values) -> Comparison:
        graph = comparison.graph
        seen = self.inputs_of(graph) | taps
        unseen = graph.producers.keys() - seen.keys()
        own_errors, suspects, foreign = {}, [], foreign_operators(graph)
        for op in graph.operators:
            if op in foreign or not (outputs := tuple(n for n in op.outputs if n in taps)):
                continue
            unit = self.part(graph, (op, *graph.ancestors(op.inputs, unseen)))
            # If Arm NN's inputs to it are so wrong that LiteRT refuses them, drift is the measure.
            own_errors[op] = max((comparison.drifts[t] for t in outputs), key=_severity)
            with suppress(RefusedError):
                unit = replace(unit, outputs=outputs)
                own_errors[op] = tolerance.judge(unit, seen, self.reference)
            if own_errors[op].of_allowance > 1:
                suspects.append(unit.working_operators)
        failure = None
        if suspects:
            error = own_errors[suspects[0][-1]]
            message = f"gives wrong results: off by {error}, more than rounding explains"
            failure = Failure(FaultKind.WRONG_RESULT, message)
        return replace(comparison, failure=failure, suspects=(*suspects,), own_errors=own_errors)

    @staticmethod
    def _with_wrong_output(comparison: Comparison, wrong: list[int], why: str) -> Comparison:
        if not wrong:
            return comparison
        name, error = comparison.graph.tensors[wrong[0]].name, comparison.drifts[wrong[0]]
        message = f"gives wrong results: '{name}' is off by {error}, {why}"
        return replace(comparison, failure=Failure(FaultKind.WRONG_RESULT, message))


def _severity(error: Deviation) -> float:
    return error.of_allowance
