"""What a rewrite works with: one operator, and the operators that are to take its place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Array, Operator, Shape, Tensor
from armnn_deploy.model.rewrites.editor import Editor

_ARITHMETIC = {
    "ADD": schema.AddOptionsT,
    "MUL": schema.MulOptionsT,
    "MAXIMUM": schema.MaximumMinimumOptionsT,
    "MINIMUM": schema.MaximumMinimumOptionsT,
}


def stored_values(tensor: Tensor) -> Array:
    assert tensor.data is not None
    return np.frombuffer(tensor.data, tensor.dtype, tensor.size).reshape(tensor.shape)


class Draft:
    """A rewrite that adds no operator does not apply.

    Each method that adds one returns its result: the tensor `into`, or else a new one.
    """

    def __init__(self, editor: Editor, op: Operator) -> None:
        self.editor = editor
        self.op = op
        self.operators: list[Operator] = []

    def __getitem__(self, number: int) -> Tensor:
        return self.editor.tensors[number]

    @property
    def output(self) -> int:
        return self.op.outputs[0]

    def integers(self, values: int | Sequence[int]) -> int:
        return self.editor.constant(np.array(values, np.int32))

    def number(self, value: float) -> int:
        return self.editor.constant(np.array(value, np.float32))

    def add(self, name: str, inputs: Sequence[int], into: int, options: Any = None) -> int:
        self.operators.append(self.editor.operator(self.op, name, inputs, [into], options))
        return into

    def again(self, operands: Sequence[int], into: int | None = None) -> None:
        """Add the operator itself, on other tensors."""
        outputs = self.op.outputs if into is None else (into,)
        self.operators.append(replace(self.op, operands=tuple(operands), outputs=outputs))

    def elementwise(self, name: str, *inputs: int, into: int | None = None) -> int:
        """The result is like the first input."""
        into = self.editor.tensor(self[inputs[0]]) if into is None else into
        return self.add(name, inputs, into, _ARITHMETIC[name]() if name in _ARITHMETIC else None)

    def reshape(self, x: int, into: int, shape: Shape = ()) -> int:
        shape = shape or self[into].shape
        options = schema.ReshapeOptionsT(shape)
        return self.add("RESHAPE", [x, self.integers(shape)], into, options)

    def in_shape(self, x: int, shape: Shape) -> int:
        """The values of `x` in that shape, with no operator if none is needed."""
        if self[x].shape == shape:
            return x
        if self[x].data is not None and len(self[x].scales) < 2:
            return self.editor.constant(stored_values(self[x]).reshape(shape), self[x])
        return self.reshape(x, self.editor.tensor(self[x], shape))

    def stand_in(self, result: int, shape: Shape) -> int:
        """Where to compute `result` in that shape. `settle` then passes it on."""
        return result if self[result].shape == shape else self.editor.tensor(self[result], shape)

    def settle(self, stand_in: int, result: int) -> None:
        if stand_in != result:
            self.reshape(stand_in, result)
