"""What an integer input stands for, so that its generated samples are of the kind that it gets."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from armnn_deploy.model.graph import Array, Shape

_KEEP_VALUES = ("Cast", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Squeeze", "Unsqueeze")
_RATE = re.compile(r"sr|.*sampl(e|ing)_?rate.*", re.IGNORECASE)
_USUAL_RATES = (16000, 8000)


class Meaning(Protocol):
    def draw(self, shape: Shape, style: int) -> Array: ...


@dataclass(frozen=True)
class Rows:
    """Token ids and the like: any row of a table."""

    count: int

    def draw(self, shape: Shape, style: int) -> Array:
        return np.asarray(np.random.default_rng(style).integers(self.count, size=shape))


@dataclass(frozen=True)
class Mask:
    """Ones, and then zeros for the padding. With no one at all, a softmax is no number."""

    def draw(self, shape: Shape, style: int) -> Array:
        length = (1, *shape)[-1]
        ones = np.arange(length) < max(1, length * (7 - style % 4) // 8)
        return np.broadcast_to(ones.reshape(shape[-1:]), shape)


@dataclass(frozen=True)
class Choice:
    """A setting, such as a sample rate."""

    values: tuple[int, ...]

    def draw(self, shape: Shape, style: int) -> Array:
        return np.full(shape, self.values[style % len(self.values)])


def meanings_of(graph: Any, sizes: Mapping[str, int]) -> Iterator[tuple[str, Meaning]]:
    """`sizes` has the number of values in each integer or boolean input of the ONNX `graph`."""
    from onnx.numpy_helper import to_array

    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute and node.attribute[0].name == "value":
            stored |= dict.fromkeys(node.output, node.attribute[0].t)
        elif node.op_type in ("DequantizeLinear", "Cast") and stored.keys() & node.input[:1]:
            stored |= dict.fromkeys(node.output, stored[node.input[0]])

    for name, size in sizes.items():
        copies, rows, compared = {name}, list[int](), list[int]()
        for node in graph.node:
            constant = next((stored[it] for it in node.input if it in stored), None)
            if node.op_type in _KEEP_VALUES and copies.intersection(node.input[:1]):
                copies.update(node.output)
            elif constant is None or copies.isdisjoint(node.input):
                continue
            elif node.op_type == "Gather" and node.input[0] in stored:
                axis = next((it.i for it in node.attribute if it.name == "axis"), 0)
                rows += filter(None, constant.dims[axis:][:1])
            elif node.op_type == "Equal" and size == 1:
                compared += map(int, to_array(constant).flat[:1])
        if rows:
            yield name, Rows(min(rows))
        elif "mask" in name.lower():
            yield name, Mask()
        elif size == 1 and _RATE.fullmatch(name):
            yield name, Choice(tuple(dict.fromkeys((*compared, *_USUAL_RATES))))
        elif compared:  # and one value that takes the other branch
            yield name, Choice((*dict.fromkeys(compared), int(0 in compared)))
