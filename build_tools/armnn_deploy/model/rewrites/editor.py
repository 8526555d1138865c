"""Making the records of new tensors and operators."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model import tflite
from armnn_deploy.model.graph import Array, Graph, Operator, Shape, Tensor

_PLAIN = Tensor("constant", "float32", (), (), (), (), 0, None, False, None)


class Editor:
    """Adds tensors to a graph. Those that it has keep their numbers, and are never altered."""

    def __init__(self, graph: Graph) -> None:
        self.tensors = list(graph.tensors)
        self._graph = graph
        self._names = {tensor.name for tensor in graph.tensors}
        self._stored: dict[tuple[object, ...], int] = {}

    def tensor(self, like: Tensor, shape: Shape | None = None) -> int:
        """A tensor to be computed, of the same type and quantisation as `like`."""
        if shape is not None:
            like = replace(like, shape=shape, signature=())
        return self._added(replace(like, data=None))

    def constant(self, array: Array, like: Tensor = _PLAIN) -> int:
        """A stored tensor, quantised as `like` is. Equal ones are stored once."""
        dtype, data = array.dtype.name, array.tobytes()
        key = (dtype, array.shape, like.scales, like.zero_points, like.quantized_axis, data)
        if key not in self._stored:
            stored = memoryview(data) if data else None
            tensor = replace(like, dtype=dtype, shape=array.shape, signature=(), data=stored)
            self._stored[key] = self._added(tensor)
        return self._stored[key]

    def operator(
        self,
        like: Operator,
        name: str,
        inputs: Sequence[int],
        outputs: Sequence[int],
        options: Any = None,
        version: int = 1,
    ) -> Operator:
        source = schema.OperatorT(inputs=inputs, outputs=outputs)
        kind = type(options).__name__.removesuffix("T")
        if hasattr(schema.BuiltinOptions, kind):
            source.builtinOptions = options
            source.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
        elif options is not None:
            source.builtinOptions2 = options
            source.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
        return tflite.operator_of(like.index, source, _code(name, version), like.subgraph)

    def custom(
        self,
        like: Operator,
        code: str,
        inputs: Sequence[int],
        outputs: Sequence[int],
        custom_options: bytes,
    ) -> Operator:
        source = schema.OperatorT(inputs=inputs, outputs=outputs)
        source.customOptions = np.frombuffer(custom_options, np.uint8)
        return tflite.operator_of(like.index, source, _code("CUSTOM", 1, code), like.subgraph)

    def finished(self, operators: Sequence[Operator]) -> Graph:
        return replace(self._graph, tensors=tuple(self.tensors), operators=tuple(operators))

    def _added(self, tensor: Tensor) -> int:
        name = f"{tensor.name}#{len(self.tensors)}"
        while name in self._names:
            name += "#"
        self._names.add(name)
        quantization = schema.QuantizationParametersT(
            scale=tensor.scales,
            zeroPoint=tensor.zero_points,
            quantizedDimension=tensor.quantized_axis,
        )
        source = schema.TensorT(name=name.encode(), quantization=quantization, hasRank=True)
        self.tensors.append(replace(tensor, name=name, variable=False, source=source))
        return len(self.tensors) - 1


def in_version(op: Operator, version: int) -> Operator:
    return replace(op, code=_code(op.name, version))


def with_options(op: Operator, **fields: object) -> Operator:
    """`op` with other values for these fields of its options, named as in the schema."""
    source = copy.copy(op.source)
    source.inputs, source.outputs = op.operands, op.outputs
    union = "builtinOptions" if source.builtinOptions else "builtinOptions2"
    setattr(source, union, copy.copy(getattr(source, union)))
    vars(getattr(source, union)).update(fields)
    return replace(tflite.operator_of(op.index, source, op.code, op.subgraph), origin=op.origin)


@cache  # a file lists each record once, and tells them apart by identity
def _code(name: str, version: int, custom: str | None = None) -> Any:
    number = getattr(schema.BuiltinOperator, name)
    short = min(number, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)
    return schema.OperatorCodeT(short, custom.encode() if custom else None, version, number)
