"""Where a stretch for Arm NN gains less than it costs, in a model that needs TFLite anyway.

The figures are instructions on a Cortex-A9, rounded from what `armnn-deploy bench` shows.
"""

from collections.abc import Collection, Iterator

from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.stretches import Stretch, in_stretches

_COST_OF_A_STRETCH = 6000
_COST_OF_A_LAYER = 2000
_GAIN_OF_A_HEAVY_LAYER = 2000
_GAIN_OF_A_STEP = 0.5


def better_on_tflite(graph: Graph, already: Collection[Operator]) -> Iterator[Operator]:
    """Beside those that are `already` there."""
    for step in in_stretches(graph, lambda op: op not in already):
        if not isinstance(step, Operator):
            kept = _most_gainful(graph, step)
            yield from (op for op in step if op not in kept)


def _gain(graph: Graph, op: Operator) -> float:
    if op.is_weighted or op.name.endswith("POOL_2D"):
        return _GAIN_OF_A_HEAVY_LAYER + _GAIN_OF_A_STEP * graph.work(op)
    return -_COST_OF_A_LAYER


def _most_gainful(graph: Graph, stretch: Stretch) -> Stretch:
    """The runs of operators whose gains, less the cost of each run, add up to the most."""
    # The best choice so far that ends inside a run, and the best that ends outside one.
    inside: tuple[float, Stretch] = (-_COST_OF_A_STRETCH, ())
    outside: tuple[float, Stretch] = (0, ())
    for op in stretch:
        if outside[0] - _COST_OF_A_STRETCH > inside[0]:
            inside = (outside[0] - _COST_OF_A_STRETCH, outside[1])
        inside = (inside[0] + _gain(graph, op), (*inside[1], op))
        if inside[0] >= outside[0]:
            outside = inside
    return outside[1]
