"""What one warm inference costs: instructions under QEMU, or time on a board."""

import json
import math
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from armnn_deploy.base.findings import Finding
from armnn_deploy.check.checked_model import Layer, OperatorResult
from armnn_deploy.check.layers import layers_by_operator
from armnn_deploy.device.counting import RunFailed, count_instructions
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.elf.file import Elf
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.graph import Graph

_STARTS_INFERENCE = re.compile(r"_ZN5armnn8IRuntime15EnqueueWorkloadE\w+")
_STARTS_LAYER = re.compile(r"_ZNK\w*Workload\w*7ExecuteEv")
_REPORT = "report.json"


@dataclass(frozen=True)
class Job:
    """A model as it would be shipped, with one sample."""

    graph: Graph
    model: bytes
    inputs: Sequence[bytes]
    placement: Mapping[int, str]

    def time_limit(self, inferences: int) -> float:
        """In seconds, and enough for CpuRef under QEMU."""
        return 120 + inferences * (1 + self.graph.total_work / 200_000)


@dataclass(frozen=True)
class Instructions:
    total: int
    by_operator: Mapping[int, int]
    """By the model's own numbering. One that was folded into another, or removed, is absent."""

    @property
    def other(self) -> int:
        """Arm NN's own work round the operators, and copies."""
        return self.total - sum(self.by_operator.values())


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
class Measurement:
    kernels: str
    threads: int
    instructions: Instructions | None = None
    latency: Latency | None = None


@dataclass(frozen=True)
class BenchResult:
    name: str
    board: str
    device: str
    runs: int | None
    """How many warm inferences each latency is taken from. None under QEMU."""
    operators: tuple[OperatorResult, ...]
    measurements: tuple[Measurement, ...]
    findings: tuple[Finding, ...]


def count(runner: Runner, qemu: Qemu, job: Job) -> Instructions:
    """Counts from the start of the second inference to the start of the third."""
    symbols = Elf.open(runner.program.with_name(f"{runner.program.name}.debug")).symbols
    inference, layer = (
        {symbol.value & ~1 for symbol in symbols if pattern.fullmatch(symbol.name)}
        for pattern in (_STARTS_INFERENCE, _STARTS_LAYER)
    )
    with _staged(runner, job, repeat=3) as (folder, arguments):
        marks = count_instructions(
            qemu,
            runner.program,
            arguments,
            marks=inference | layer,
            folder=folder,
            timeout=job.time_limit(3),
        ).marks
        listed = json.loads((folder / _REPORT).read_text("utf-8", "replace"))["layers"]
    _, second, third = (at for at, (address, _) in enumerate(marks) if address in inference)
    totals = [total for _, total in marks[second : third + 1]]
    layers = [Layer(it["name"], it["type"], it["backend"], (), ()) for it in listed]
    costs = [after - before for before, after in pairwise(totals[1:])]
    return Instructions(totals[-1] - totals[0], _by_operator(job.graph, layers, costs))


def _by_operator(graph: Graph, layers: Sequence[Layer], costs: Sequence[int]) -> dict[int, int]:
    """Arm NN copies the inputs in, runs the other layers in order, and copies the outputs out."""
    in_order = sorted(layers, key=lambda layer: {"Input": -1, "Output": 1}.get(layer.type, 0))
    found: Counter[int] = Counter()
    for layer, cost in zip(in_order, costs, strict=True):
        # A layer that joins operators is charged to the one that does the most arithmetic.
        if operators := layers_by_operator(graph, [layer]):
            found[max(operators, key=lambda op: (graph.work(op), -op.index)).index] += cost
    return dict(found)


def clock(runner: Runner, job: Job, runs: int) -> Latency:
    with _staged(runner, job, repeat=1 + runs) as (folder, arguments):
        outcome = runner.device.run(
            runner.program, arguments, folder=folder, timeout=job.time_limit(runs)
        )
        if not outcome.ok:
            raise RunFailed(runner.program, outcome)
        return Latency.of(json.loads((folder / _REPORT).read_text("utf-8", "replace"))["times_ms"])


@contextmanager
def _staged(runner: Runner, job: Job, *, repeat: int) -> Iterator[tuple[Path, list[str]]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.tflite").write_bytes(job.model)
        arguments = ["model.tflite", "--repeat", str(repeat), "--report", _REPORT]
        for index, content in enumerate(job.inputs):
            (folder / f"{index}.bin").write_bytes(content)
            arguments += ["--input", f"{index}.bin"]
        yield folder, [*arguments, *runner.options(job.placement)]
