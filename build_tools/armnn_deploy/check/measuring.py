"""What one warm inference costs: instructions under QEMU, or time on a board."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count, pairwise
from typing import Literal

from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.check.comparison import SLOWEST_STEPS_A_SECOND
from armnn_deploy.check.layers import attributed, in_armnn, layers_by_operator
from armnn_deploy.device.counting import InstructionCounter
from armnn_deploy.device.cycles import Estimator
from armnn_deploy.device.interface import Device
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.tables import Symbol
from armnn_deploy.libraries.pinned.optimised import Layer
from armnn_deploy.libraries.pinned.symbols import (
    STARTS_INFERENCE,
    STARTS_INTERPRETER,
    STARTS_LAYER,
    STARTS_STEP,
)
from armnn_deploy.link.runner import Failure, Run, Runner, StartUp
from armnn_deploy.model.deployment import Layout
from armnn_deploy.model.graph import Graph


@dataclass(frozen=True)
class Latency:
    """In milliseconds. Only `first` counts the first inference, which also packs the weights."""

    first: float
    min: float
    p50: float
    p90: float
    p99: float
    max: float

    @classmethod
    def of(cls, times: Sequence[float]) -> "Latency":
        warm = sorted(times[1:])
        p50, p90, p99 = (warm[math.ceil(len(warm) * rank / 100) - 1] for rank in (50, 90, 99))
        return cls(times[0], warm[0], p50, p90, p99, warm[-1])


@dataclass(frozen=True)
class OperatorCost:
    index: int
    op: str
    backend: str | None
    instructions: int
    """0 if the operator was folded into another, or removed."""
    name: str = ""
    """Of an ONNX node."""


@dataclass(frozen=True)
class Measurement:
    """It has either `latency_ms` or counts. A peer's counts are not divided by operator."""

    kernels: Literal["tuned", "stock", "peer"]
    """`peer` only in the report's `peer`."""
    threads: int
    latency_ms: Latency | None = None
    instructions: int | None = None
    """In one warm inference, over all threads."""
    other_instructions: int | None = None
    """The part of them that belongs to no operator: Arm NN's own work, and copies."""
    operators: tuple[OperatorCost, ...] | None = None
    estimated_cycles: int | None = None
    """Of one warm inference on one thread, by the report's `cycle_model`."""
    first_result_instructions: int | None = None
    """From the program's first instruction to the end of its first inference."""
    peak_memory_bytes: int | None = None
    """Under QEMU: the heap and mapped files such as the model, without code and stack."""
    first_result_ms: float | None = None
    """On a board: from the start of loading the model to the end of the first inference."""
    peak_resident_bytes: int | None = None
    """On a board: all of the process, as Linux counts it."""

    def with_start_up(self, start_up: StartUp | None) -> "Measurement":
        return replace(self, **asdict(start_up)) if start_up else self


@dataclass(frozen=True)
class Extras:
    """What to find out beside the cost of a warm inference."""

    start_up: bool = False
    """The cost of the first result, and the peak memory."""
    estimator: Estimator | None = None

    def counter(self, qemu: Qemu, starts_inference: int) -> InstructionCounter:
        traced = starts_inference if self.estimator else None
        return InstructionCounter(qemu, [starts_inference], traced, self.start_up)

    def added_to(self, column: Measurement, counter: InstructionCounter) -> Measurement:
        """After three inferences."""
        if self.start_up:
            first_result, peak = counter.arrivals[1][1], counter.peak_memory
            column = replace(column, first_result_instructions=first_result, peak_memory_bytes=peak)
        # The flow is one thread's, so with more it would not be the whole inference.
        if self.estimator and counter.flow and column.threads == 1:
            column = replace(column, estimated_cycles=self.estimator.cycles(counter.flow))
        return column


def first_sample(checked: CheckedModel) -> list[bytes]:
    return [values[: len(values) // checked.samples] for values in checked.inputs]


def seconds_allowed(graph: Graph, repeat: int) -> float:
    return 120 + repeat * (1 + graph.total_work / SLOWEST_STEPS_A_SECOND)


def symbols_of(runner: Runner) -> list[Symbol]:
    return Elf.open(runner.program.with_suffix(".debug")).symbols


def addresses(symbols: Sequence[Symbol], pattern: re.Pattern[str]) -> set[int]:
    return {symbol.value & ~1 for symbol in symbols if pattern.fullmatch(symbol.name)}


def measure(
    runner: Runner, graph: Graph, checked: CheckedModel, runs: int, extras: Extras
) -> Measurement | Failure:
    """With the model's placement and its first sample. `runs` is for a board."""
    runner = runner.with_interpreter(bool(checked.kernels))
    column = Measurement("tuned" if runner.has_tuned_kernels else "stock", runner.threads)

    def run_on(device: Device, repeat: int, *, reports: bool = True) -> Run:
        return replace(runner, device=device).run(
            checked.content,
            first_sample(checked),
            repeat=repeat,
            placement=checked.placement,
            timeout=seconds_allowed(graph, repeat),
            reports=reports,
        )

    if not isinstance(runner.device, Qemu):
        if extras.start_up:  # without the report, which takes time and keeps the heap at its peak
            column = column.with_start_up(run_on(runner.device, 1, reports=False).start_up)
        run = run_on(runner.device, 1 + runs)
        return run.failure or replace(column, latency_ms=Latency.of(run.times_ms))

    symbols = symbols_of(runner)
    starts_inference = STARTS_INTERPRETER if checked.kernels else STARTS_INFERENCE
    inference, step, layer = (
        addresses(symbols, pattern) for pattern in (starts_inference, STARTS_STEP, STARTS_LAYER)
    )
    if extras.start_up or extras.estimator:
        # In a run of its own, since the report takes both instructions and memory.
        counter = extras.counter(runner.device, *inference)
        if failure := run_on(counter, 3, reports=False).failure:
            return failure
        column = extras.added_to(column, counter)
    counter = InstructionCounter(runner.device, inference | step | layer)
    if (run := run_on(counter, 3)).failure:
        return run.failure
    # From the start of the second inference to the start of the third.
    _, second, third = (
        n for n, (address, _) in enumerate(counter.arrivals) if address in inference
    )
    arrivals = counter.arrivals[second : third + 1]
    # The cost from the start of each of the interpreter's steps, and then of each layer in it.
    spans: list[list[int]] = [[]]
    for (address, start), (_, end) in pairwise(arrivals):
        spans += [[]] if address in step else []
        spans[-1].append(end - start)
    costs = _by_operator(graph, checked.layout, attributed(run.layers, checked.layout), spans)
    total = arrivals[-1][1] - arrivals[0][1]
    return replace(
        column,
        instructions=total,
        other_instructions=total - costs.total(),
        operators=tuple(
            OperatorCost(op.index, op.op, op.backend, costs[op.index], op.name)
            for op in checked.operators
        ),
    )


def _by_operator(
    graph: Graph, layout: Layout, layers: Sequence[Layer], spans: Sequence[Sequence[int]]
) -> Counter[int]:
    """All that a loop or a branch runs counts towards it."""
    found: Counter[int] = Counter()
    stretches = count()
    steps = zip(layout.steps, spans[1:-1], strict=True) if layout.steps else [(None, spans[0])]
    for number, costs in steps:
        if number is not None:
            found[next((op.number for op in graph.numbered[number]), number)] += sum(costs)
            continue
        stretch = next(stretches)
        own = (it for it in in_armnn(layers) if it.stretch == stretch and it.type != "Input")
        # Arm NN may copy the inputs in, runs the other layers in order, and hands the outputs over.
        in_order = sorted(own, key=lambda layer: layer.type == "Output")
        for layer, cost in zip(in_order, costs[-len(in_order) :], strict=True):
            # A layer that joins operators is charged to the one that does the most arithmetic.
            if operators := layers_by_operator(graph, [layer]):
                found[max(operators, key=lambda op: (graph.work(op), -op.index)).number] += cost
    return found
