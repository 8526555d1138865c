"""A device on which chosen operators misbehave, to test the search for faults without Arm NN.

It answers armnn-run's command line with LiteRT, one operator at a time.
"""

import json
from dataclasses import dataclass, field

import numpy as np

from armnn_deploy.base.process import Outcome
from armnn_deploy.model import tflite
from support.models import reference_outputs


@dataclass
class Step:
    """One operator in one run. `name` is that of its first output, which parts of a model keep."""

    name: str
    op: str
    backend: str
    fed_by: set
    """The names of the operators that it reads from, through tensors that are not model outputs."""
    inputs: list
    threads: int


class Misbehaviour(Exception):
    def __init__(self, status, stderr="", timed_out=False):
        self.outcome = Outcome((), status, "", stderr, timed_out)


CRASH = Misbehaviour(3, "armnn-run: crashed while running an inference: SIGSEGV\n")
HANG = Misbehaviour(-9, timed_out=True)


@dataclass
class FaultyDevice:
    behave: object = None
    """Takes a Step and its right first output; returns the output, or raises a Misbehaviour."""
    runs: list = field(default_factory=list)
    description = "a faulty device"

    def run(self, program, arguments, *, folder=None, env=None, timeout):
        given = dict(zip(arguments[1::2], arguments[2::2], strict=True))
        graph = tflite.parse((folder / arguments[0]).read_bytes(), "model")
        self.runs.append(len(graph.operators))
        pins = dict(pin.split("=") for pin in given.get("--place", "").split(",") if pin)
        first = given["--backends"].split(",")[0]
        backends = [pins.get(str(op.index), first) for op in graph.operators]
        layers = [
            {"name": f"L:0:{n}", "type": "L", "backend": backend, "inputs": [], "outputs": []}
            for n, backend in enumerate(backends)
        ]
        (folder / "report.json").write_text(
            json.dumps({"layers": layers, "peak_heap_bytes": 2**20})
        )
        values = {
            number: np.fromfile(folder / f"input{n}.bin", graph.tensors[number].dtype).reshape(
                -1, *graph.tensors[number].shape
            )
            for n, number in enumerate(graph.inputs)
        }
        try:
            for op, backend in zip(graph.operators, backends, strict=True):
                self._execute(graph, op, backend, values, int(given["--threads"]))
        except Misbehaviour as misbehaviour:
            return misbehaviour.outcome
        (folder / "outputs").mkdir()
        for n, number in enumerate(graph.outputs):
            values[number].tofile(folder / "outputs" / f"{n}.bin")
        return Outcome((), 0, "", "")

    def _execute(self, graph, op, backend, values, threads):
        def name(operator):
            return graph.tensors[operator.outputs[0]].name

        part = graph.part([op])
        model = tflite.serialize(part)
        samples = zip(*(values[number] for number in part.inputs), strict=True)
        results = zip(*(reference_outputs(model, sample) for sample in samples), strict=True)
        values.update(zip(part.outputs, map(np.stack, results), strict=True))
        inner = (graph.producers.keys() & op.inputs) - {*graph.outputs}
        fed_by = {name(graph.producers[t]) for t in inner}
        step = Step(name(op), op.name, backend, fed_by, [values[n] for n in part.inputs], threads)
        if self.behave:
            right = values[part.outputs[0]]
            values[part.outputs[0]] = np.asarray(self.behave(step, right), right.dtype)
