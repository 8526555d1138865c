"""From Arm NN's layers back to the operators of the model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from armnn_deploy.libraries.pinned.optimised import Layer
from armnn_deploy.model.deployment import TFLITE, Layout
from armnn_deploy.model.graph import Graph, Operator


def attributed(layers: Sequence[Layer], layout: Layout) -> tuple[Layer, ...]:
    """Each with its operators. What TFLite's kernels run stands among them as a layer too."""

    def with_operators(layer: Layer) -> Layer:
        numbers = layout.stretches[layer.stretch]  # none, for a stretch in a loop or a branch
        found = (numbers[position] for position in layer.operator_positions if numbers)
        return replace(layer, operators=tuple(dict.fromkeys(found)))

    own = (Layer("", "", TFLITE, (), (), operators=(n,)) for n in layout.steps if n is not None)
    return (*map(with_operators, layers), *own)


def in_armnn(layers: Sequence[Layer]) -> list[Layer]:
    return [layer for layer in layers if layer.backend != TFLITE]


def _operators_in(layer: Layer, graph: Graph) -> list[Operator]:
    return [op for number in layer.operators for op in graph.numbered[number]]


def layers_by_operator(graph: Graph, layers: Sequence[Layer]) -> dict[Operator, list[Layer]]:
    """Operators that the optimiser removed are absent."""
    found = defaultdict(list)
    for layer in layers:
        for op in _operators_in(layer, graph):
            found[op].append(layer)
    return dict(found)


def absent_tensors(graph: Graph, layers: Sequence[Layer]) -> set[int]:
    """The tensors that never exist, and so must not be asked for.

    One layer may do the work on both sides of a tensor. And sizes that the parser takes from the
    file are never computed: Arm NN drops those operators, which it often could not run.
    """
    dropped = graph.shape_arithmetic - layers_by_operator(graph, layers).keys()
    absent = {tensor for op in dropped for tensor in op.outputs}
    for layer in layers:
        ops = _operators_in(layer, graph)
        if layer.type != "Reshape":
            absent |= {t for op in ops for t in op.outputs} & {t for op in ops for t in op.inputs}
    return absent - {*graph.outputs}
