"""A fault as files that somebody else can run."""

import io

import numpy as np

from armnn_deploy.check.checked_model import Reproducer
from armnn_deploy.check.comparison import Comparer, Comparison, Placement, by_position
from armnn_deploy.model import tflite
from armnn_deploy.model.graph import Array


def _npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def reproducer_of(evidence: Comparison, placement: Placement, comparer: Comparer) -> Reproducer:
    graph, actual = evidence.graph, evidence.outputs
    expected = {n: comparer.known[n] for n in graph.outputs if n in comparer.known}

    def wrongness(sample: int) -> float:
        gaps = (actual[n][sample].astype(np.float64) - expected[n][sample] for n in actual)
        return max((float(np.abs(np.nan_to_num(g, nan=np.inf)).max()) for g in gaps), default=0)

    worst = max(range(comparer.sample_count), key=wrongness)
    return Reproducer(
        operators=tuple(op.index for op in graph.working_operators),
        model=tflite.serialize(graph),
        arguments=tuple(comparer.runner.options(by_position(graph, placement))),
        inputs=tuple(_npy(values[worst]) for values in comparer.inputs_of(graph).values()),
        expected=tuple(_npy(values[worst]) for values in expected.values()),
        actual=tuple(_npy(values[worst]) for values in actual.values()),
        log=evidence.run.log,
    )
