"""Fixing a model's open dimensions, which Arm NN needs before it loads the model."""

import math
from collections.abc import Mapping
from dataclasses import replace

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.model.formats import SIZE_LIMIT_MB
from armnn_deploy.model.graph import Graph, Shape, shape_text


def check_shape(name: str, shape: Shape, declared: Mapping[str, Shape]) -> None:
    """`declared` has each input's shape, with a size below 1 where it is open."""
    if name not in declared:
        raise InputError(f"the model has no input named {name}", suggest(name, declared))
    allowed = declared[name]
    # Old exporters had no way to mark the batch as open.
    fits = all(old < 1 or old == new for old, new in zip(allowed[1:], shape[1:], strict=False))
    if allowed and (len(allowed) != len(shape) or not fits):
        raise InputError(
            f"input {name} has shape {shape_text(allowed)}, which {shape_text(shape)} does not fit",
            "Give every dimension, in the model's order. Only the batch and those of -1 are free.",
        )
    if math.prod(shape) > SIZE_LIMIT_MB << 17:
        raise InputError(
            f"{shape_text(shape)} is over the limit of {SIZE_LIMIT_MB << 17:,} values an input",
            "Check the sizes.",
        )


def with_input_shapes(graph: Graph, shapes: Mapping[str, Shape]) -> Graph:
    """Only the inputs change. LiteRT works out the other sizes from them."""
    inputs = {number: graph.tensors[number] for number in graph.inputs}
    declared = {tensor.name: tensor.signature or tensor.shape for tensor in inputs.values()}
    for name, shape in shapes.items():
        check_shape(name, shape, declared)
    return graph.with_tensors(
        {
            number: replace(tensor, shape=shapes[tensor.name], signature=())
            for number, tensor in inputs.items()
            if tensor.name in shapes
        }
    )
