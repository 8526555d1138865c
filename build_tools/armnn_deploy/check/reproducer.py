"""A fault as files that somebody else can run."""

import io

import numpy as np

from armnn_deploy.check.checked_model import Reproducer
from armnn_deploy.check.comparison import Comparer, Comparison
from armnn_deploy.model import tflite
from armnn_deploy.model.deployment import Placement
from armnn_deploy.model.graph import Array, Graph, Values


def _npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def _numbers(graph: Graph) -> tuple[int, ...]:
    return tuple(dict.fromkeys(op.number for op in graph.working_operators))


def conversion_reproducer(unit: Graph, known: Values, got: Values, nodes: bytes) -> Reproducer:
    """All samples, with ONNX Runtime's results as those expected, and LiteRT's as the actual."""
    return Reproducer(
        operators=_numbers(unit),
        model=tflite.serialize(unit),
        arguments=("--samples", str(len(next(iter(known.values()), [None])))),
        inputs=tuple(_npy(known[number]) for number in unit.inputs),
        expected=tuple(_npy(known[number]) for number in got),
        actual=tuple(map(_npy, got.values())),
        nodes=nodes,
    )


def reproducer_of(evidence: Comparison, placement: Placement, comparer: Comparer) -> Reproducer:
    graph, actual = evidence.graph, evidence.outputs
    expected = {n: comparer.known[n] for n in graph.outputs if n in comparer.known}

    def wrongness(sample: int) -> float:
        gaps = (actual[n][sample].astype(np.complex128) - expected[n][sample] for n in actual)
        return max(
            (float(np.nan_to_num(np.abs(g), nan=np.inf).max(initial=0)) for g in gaps), default=0
        )

    # State and varying shapes show only in the whole stream.
    is_stream = graph.stateful_operators or any(graph.tensors[n].varies for n in graph.outputs)
    shown = slice(None) if is_stream else max(range(comparer.sample_count), key=wrongness)
    deployment = comparer.deployment(graph, placement)
    arguments = comparer.runner.options(deployment.pins)
    return Reproducer(
        operators=_numbers(graph),
        model=tflite.serialize(graph),
        deployed=deployment.content if comparer.adapts else b"",
        arguments=(*arguments, *(("--samples", str(comparer.sample_count)) if is_stream else ())),
        inputs=tuple(_npy(values[shown]) for values in comparer.inputs_of(graph).values()),
        expected=tuple(_npy(values[shown]) for values in expected.values()),
        actual=tuple(_npy(values[shown]) for values in actual.values()),
        log=evidence.run.log,
    )
