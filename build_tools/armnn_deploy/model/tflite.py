"""Reading and writing TFLite files, with the schema classes that LiteRT ships."""

import copy
import re
import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.formats import corrupt
from armnn_deploy.model.graph import NUMERIC_TYPES, Graph, Operator, Tensor

_ENUM_OPTIONS = {"padding": "Padding", "fusedActivationFunction": "ActivationFunctionType"}
# The schema's classes trust every offset, so on a damaged file they raise all of these.
_DAMAGE = (struct.error, ArithmeticError, LookupError, TypeError, ValueError, AttributeError)


class _OutOfRange(Exception):
    """The file refers to something that it does not have."""


def _at(items: Sequence[Any] | None, index: int) -> Any:
    if not items or not 0 <= index < len(items):
        raise _OutOfRange
    return items[index]


@cache
def _names(enum: str) -> dict[int, str]:
    members = vars(getattr(schema, enum))
    return {value: name for name, value in members.items() if name.isupper()}


def _listed(vector: Any) -> tuple[Any, ...]:
    if vector is None:
        return ()
    return tuple(vector.tolist() if isinstance(vector, np.ndarray) else vector)


def _text(string: bytes | None) -> str:
    return (string or b"").decode(errors="replace")


def parse(content: bytes, origin: Path | str) -> Graph:
    try:
        model = schema.ModelT.InitFromPackedBuf(content)
    except _DAMAGE as error:
        raise corrupt(origin, "its tables point outside the file or each other") from error
    try:
        buffers = [_buffer(buffer, content) for buffer in _listed(model.buffers)]
        graphs = [_graph(n, model, buffers) for n in range(len(_listed(model.subgraphs)))]
    except _OutOfRange as error:
        raise corrupt(origin, "its tables point outside the file or each other") from error
    if not graphs:
        raise corrupt(origin, "it holds no graph")
    main = graphs[0]
    for tensor in (tensor for graph in graphs for tensor in graph.tensors):
        if _lacks_data(tensor):
            raise corrupt(origin, f"the data of tensor '{tensor.name}' is too short for {tensor}")
    graph = Graph(main.tensors, main.operators, main.inputs, main.outputs, tuple(graphs[1:]))
    object.__setattr__(graph, "original", content)
    return graph


def keeps_weights_outside(content: bytes) -> bool:
    """Whether the weights follow the FlatBuffer, as newer converters may write them."""
    model = schema.Model.GetRootAs(content)
    return any(model.Buffers(index).Offset() > 1 for index in range(model.BuffersLength()))


def _lacks_data(tensor: Tensor) -> bool:
    if tensor.data is None or tensor.dtype not in NUMERIC_TYPES or tensor.source.sparsity:
        return False
    return len(tensor.data) < tensor.size * np.dtype(tensor.dtype).itemsize


def _buffer(buffer: Any, content: bytes) -> memoryview | None:
    if buffer.offset > 1:
        if buffer.offset + buffer.size > len(content):
            raise _OutOfRange
        return np.frombuffer(content, np.uint8, buffer.size, buffer.offset).data
    return memoryview(buffer.data) if buffer.data is not None and len(buffer.data) else None


def _graph(number: int, model: Any, buffers: Sequence[memoryview | None]) -> Graph:
    subgraph = model.subgraphs[number]
    tensors = tuple(_tensor(tensor, buffers) for tensor in _listed(subgraph.tensors))
    operators = tuple(
        operator_of(index, op, _at(model.operatorCodes, op.opcodeIndex), number)
        for index, op in enumerate(_listed(subgraph.operators))
    )
    graph = Graph(tensors, operators, _listed(subgraph.inputs), _listed(subgraph.outputs))
    if not all(0 <= tensor < len(tensors) for tensor in _used_tensors(graph)):
        raise _OutOfRange
    if not all(0 < it < len(model.subgraphs) for op in operators for it in op.callees):
        raise _OutOfRange
    return graph


def _tensor(tensor: Any, buffers: Sequence[memoryview | None]) -> Tensor:
    quantization = tensor.quantization or schema.QuantizationParametersT()
    return Tensor(
        name=_text(tensor.name),
        dtype=_names("TensorType").get(tensor.type, f"type {tensor.type}").lower(),
        shape=_listed(tensor.shape),
        signature=_listed(tensor.shapeSignature),
        scales=_listed(quantization.scale),
        zero_points=_listed(quantization.zeroPoint),
        quantized_axis=quantization.quantizedDimension,
        data=_at(buffers, tensor.buffer),
        variable=tensor.isVariable,
        source=tensor,
    )


def operator_of(index: int, op: Any, code: Any, subgraph: int) -> Operator:
    # Codes above 127 went into a second field, and writers differ in which they fill.
    number = max(code.builtinCode, code.deprecatedBuiltinCode)
    name = _names("BuiltinOperator").get(number, f"BUILTIN_{number}")
    custom = name == "CUSTOM"
    return Operator(
        index=index,
        name=_text(code.customCode) if custom else name,
        custom=custom,
        operands=_listed(op.inputs),
        outputs=_listed(op.outputs),
        options=_options(op.builtinOptions or op.builtinOptions2),
        source=op,
        code=code,
        subgraph=subgraph,
    )


def _options(table: Any) -> dict[str, object]:
    options: dict[str, object] = {}
    for name, value in vars(table).items() if table else ():
        if name in _ENUM_OPTIONS and isinstance(value, int):
            value = _names(_ENUM_OPTIONS[name]).get(value, value)
        if value is not None:
            snake_case = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
            options[snake_case] = value.tolist() if isinstance(value, np.ndarray) else value
    return options


def _used_tensors(graph: Graph) -> set[int]:
    used = {*graph.inputs, *graph.outputs}
    for op in graph.operators:
        used.update(op.inputs, op.outputs, _listed(op.source.intermediates))
    return used


def serialize(graph: Graph, description: str | None = None) -> bytes:
    """The file of `graph`: the very one that was read, unless the graph has been altered."""
    if graph.original is not None:
        return graph.original
    model = schema.ModelT(
        version=3, operatorCodes=[], description=description, buffers=[schema.BufferT()]
    )
    model.subgraphs = [_subgraph(each, model) for each in (graph, *graph.others)]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _subgraph(graph: Graph, model: Any) -> Any:
    used = sorted(_used_tensors(graph))
    numbers = {old: new for new, old in enumerate(used)}

    def renumbered(tensors: Sequence[int]) -> list[int]:
        return [numbers.get(tensor, -1) for tensor in tensors]

    operators = []
    for op in graph.operators:
        if op.code not in model.operatorCodes:
            model.operatorCodes.append(op.code)
        written = copy.copy(op.source)
        written.opcodeIndex = model.operatorCodes.index(op.code)
        written.inputs, written.outputs = renumbered(op.operands), renumbered(op.outputs)
        written.intermediates = renumbered(_listed(op.source.intermediates)) or None
        operators.append(written)
    tensors = [_written_tensor(graph.tensors[number], model) for number in used]
    return schema.SubGraphT(tensors, renumbered(graph.inputs), renumbered(graph.outputs), operators)


def _written_tensor(tensor: Tensor, model: Any) -> Any:
    written = copy.copy(tensor.source)
    written.type = getattr(schema.TensorType, tensor.dtype.upper(), tensor.source.type)
    written.shape, written.shapeSignature = tensor.shape, tensor.signature or None
    if not tensor.scales:
        written.quantization = schema.QuantizationParametersT()
    written.buffer = 0
    if tensor.data is not None:
        written.buffer = len(model.buffers)
        model.buffers.append(_AlignedBuffer(tensor.data))
    return written


class _AlignedBuffer:
    """The schema asks for weights on 16-byte boundaries, which its Python classes forget."""

    def __init__(self, data: memoryview) -> None:
        self.data = np.frombuffer(data, np.uint8)

    def Pack(self, builder: Any) -> Any:
        builder.Prep(16, len(self.data))
        return schema.BufferT(self.data).Pack(builder)
