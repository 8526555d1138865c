"""What one warm inference costs: instructions under QEMU, or time on a board."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.check.comparison import SLOWEST_STEPS_A_SECOND
from armnn_deploy.check.layers import layers_by_operator
from armnn_deploy.device.counting import InstructionCounter
from armnn_deploy.device.interface import Device
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.elf.file import Elf
from armnn_deploy.libraries.pinned.optimised import Layer
from armnn_deploy.libraries.pinned.symbols import STARTS_INFERENCE, STARTS_LAYER
from armnn_deploy.link.runner import Failure, Run, Runner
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


@dataclass(frozen=True)
class Measurement:
    """It has either `latency_ms` or the three counts."""

    kernels: Literal["tuned", "stock"]
    threads: int
    latency_ms: Latency | None = None
    instructions: int | None = None
    """In one warm inference, over all threads."""
    other_instructions: int | None = None
    """The part of them that belongs to no operator: Arm NN's own work, and copies."""
    operators: tuple[OperatorCost, ...] | None = None


def measure(
    runner: Runner, graph: Graph, checked: CheckedModel, runs: int
) -> Measurement | Failure:
    """With the model's placement and its first sample. `runs` is for a board."""
    column = Measurement("tuned" if runner.has_tuned_kernels else "stock", runner.threads)

    def run_on(device: Device, repeat: int) -> Run:
        return replace(runner, device=device).run(
            checked.content,
            [values[: len(values) // checked.samples] for values in checked.inputs],
            repeat=repeat,
            placement=checked.placement,
            timeout=120 + repeat * (1 + graph.total_work / SLOWEST_STEPS_A_SECOND),
        )

    if not isinstance(runner.device, Qemu):
        run = run_on(runner.device, 1 + runs)
        return run.failure or replace(column, latency_ms=Latency.of(run.times_ms))

    symbols = Elf.open(runner.program.with_suffix(".debug")).symbols
    inference, layer = (
        {symbol.value & ~1 for symbol in symbols if pattern.fullmatch(symbol.name)}
        for pattern in (STARTS_INFERENCE, STARTS_LAYER)
    )
    counter = InstructionCounter(runner.device, inference | layer)
    if (run := run_on(counter, 3)).failure:
        return run.failure
    # From the start of the second inference to the start of the third.
    _, second, third = (
        n for n, (address, _) in enumerate(counter.arrivals) if address in inference
    )
    totals = [total for _, total in counter.arrivals[second : third + 1]]
    costs = _by_operator(graph, run.layers, [b - a for a, b in pairwise(totals[1:])])
    return replace(
        column,
        instructions=totals[-1] - totals[0],
        other_instructions=totals[-1] - totals[0] - costs.total(),
        operators=tuple(
            OperatorCost(op.index, op.op, op.backend, costs[op.index]) for op in checked.operators
        ),
    )


def _by_operator(graph: Graph, layers: Sequence[Layer], costs: Sequence[int]) -> Counter[int]:
    """Arm NN copies the inputs in, runs the other layers in order, and copies the outputs out."""
    in_order = sorted(layers, key=lambda layer: {"Input": -1, "Output": 1}.get(layer.type, 0))
    found: Counter[int] = Counter()
    for layer, cost in zip(in_order, costs, strict=True):
        # A layer that joins operators is charged to the one that does the most arithmetic.
        if operators := layers_by_operator(graph, [layer]):
            found[max(operators, key=lambda op: (graph.work(op), -op.index)).index] += cost
    return found
