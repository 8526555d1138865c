"""From Arm NN's layers back to the operators of the model."""

import re
from collections import defaultdict
from collections.abc import Sequence

from armnn_deploy.check.checked_model import Layer
from armnn_deploy.model.graph import Graph, Operator

_SOURCE_LOCATION = re.compile(r" \[\S+:\d+\]")
_NAMED_AFTER_TENSORS = ("Input", "Output", "Constant", "MemCopy", "MemImport")


def _operators_in(layer: Layer, graph: Graph) -> list[Operator]:
    """The parser names layers "Conv2D:0:3", and the optimiser joins the names of what it fuses."""
    if layer.type in _NAMED_AFTER_TENSORS:
        return []
    return [graph.operators[int(position)] for position in re.findall(r":0:(\d+)", layer.name)]


def layers_by_operator(graph: Graph, layers: Sequence[Layer]) -> dict[Operator, list[Layer]]:
    """Operators that the optimiser removed are absent."""
    found = defaultdict(list)
    for layer in layers:
        for op in _operators_in(layer, graph):
            found[op].append(layer)
    return dict(found)


def fused_tensors(graph: Graph, layers: Sequence[Layer]) -> set[int]:
    """The tensors that never exist, because one layer does the work on both sides of them."""
    fused = set()
    for layer in layers:
        ops = _operators_in(layer, graph)
        if layer.type != "Reshape":
            fused |= {t for op in ops for t in op.outputs} & {t for op in ops for t in op.inputs}
    return fused - {*graph.outputs}


def refusals(layers: Sequence[Layer], messages: Sequence[str]) -> set[str]:
    """Arm NN's reasons for passing a backend over, for layers of these types."""
    types = "|".join(layer.type for layer in layers)
    pattern = rf"of type (?:{types}) is not supported on requested backend (.*), falling back"
    found = (re.search(pattern, message, re.DOTALL) for message in messages)
    reasons = (_SOURCE_LOCATION.sub("", " ".join(match[1].split())) for match in found if match)
    return {f"not supported on {reason}" for reason in reasons}
