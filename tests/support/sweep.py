"""Every form of every operator, in every type, on edge values: many to an emulator run."""

from dataclasses import dataclass, field

import numpy as np

from armnn_deploy.check import tolerance
from armnn_deploy.check.edge_values import edge_values
from armnn_deploy.model import tflite
from armnn_deploy.model.generated_inputs import drawn
from armnn_deploy.model.graph import Graph, side_by_side
from armnn_deploy.model.litert import RefusedError
from support.models import Net
from support.operator_forms import FORMS
from support.operators import FLOAT_OPERATORS, OPERATORS

SAMPLES = 4
_BATCH = 100
_BUILDERS = OPERATORS | FLOAT_OPERATORS | FORMS


@dataclass
class Case:
    name: str
    graph: Graph
    values: dict
    """Its inputs, and LiteRT's outputs."""
    verdicts: dict = field(default_factory=dict)

    def error(self, outputs, reference):
        """In words, or None if `outputs` are right. Many set-ups give the same bytes."""
        if outputs not in self.verdicts:
            self.verdicts[outputs] = self._judged(outputs, reference)
        return self.verdicts[outputs]

    def _judged(self, outputs, reference):
        seen = dict(self.values)
        for number, content in zip(self.graph.outputs, outputs, strict=True):
            if len(content) != seen[number].nbytes:
                return f"gives {len(content)} bytes, not {seen[number].nbytes}"
            seen[number] = np.frombuffer(content, seen[number].dtype).reshape(seen[number].shape)
        if all(np.array_equal(seen[n], self.values[n]) for n in self.graph.outputs):
            return None
        error = tolerance.judge(self.graph, seen, reference)
        return (
            f"{error.in_words}: {error.of_allowance:g} times the allowance"
            if error.of_allowance > 1
            else None
        )


class _WideNet(Net):
    """With scales of any size, and zero points at the ends of the range too."""

    def quantization(self, scale=None, zero=None):
        if scale is None:
            scale = float(10 ** self.random.uniform(-2.5, -0.5))
            zero = int(self.random.choice((-128, -128, 127, *self.random.integers(-128, 128, 3))))
        return super().quantization(scale, zero)


def names_for(dtype):
    # Detections are a list in the order of their scores, which test_check compares.
    names = _BUILDERS if dtype == "float32" else OPERATORS | FORMS
    return [name for name in names if not name.startswith("detection")]


def case(name, dtype, reference, seed=0):
    """None where LiteRT itself lacks the form."""
    net = _WideNet(dtype, [seed, *name.encode()])
    outputs = _BUILDERS[name](net)
    graph = tflite.parse(net.finish(*(outputs if isinstance(outputs, list) else [outputs])), name)
    inputs = edge_values(graph, drawn(graph), SAMPLES, int(net.random.integers(1 << 32)))
    try:
        return Case(f"{name}:{dtype}", graph, inputs | reference.run(graph, inputs))
    except RefusedError:
        return None


def faults(cases, runner, reference):
    """What is wrong with each of the cases that are not right, by name."""
    if len(cases) <= _BATCH:
        model = tflite.serialize(side_by_side(it.graph for it in cases))
        inputs = [it.values[number].tobytes() for it in cases for number in it.graph.inputs]
        run = runner.run(model, inputs, samples=SAMPLES)
        if not run.failure:
            outputs = iter(run.outputs)
            errors = {
                it.name: it.error(tuple(next(outputs) for _ in it.graph.outputs), reference)
                for it in cases
            }
            return {name: error for name, error in errors.items() if error}
        if len(cases) == 1:
            return {cases[0].name: f"{run.failure.kind}: {run.failure.message}"}
    half = len(cases) // 2
    return faults(cases[:half], runner, reference) | faults(cases[half:], runner, reference)
