"""A model as the records from which `drivers/xnnpack.c` defines it in XNNPACK."""

import math
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from armnn_deploy.check.peers.peer import NoPeerError, PeerModel
from armnn_deploy.model.graph import DETECTION, Graph, Operator, Shape, Tensor, some
from armnn_deploy.model.litert import RefusedError, is_hybrid
from armnn_deploy.model.model import Model

_Word = int | float
_ABSENT = -1
_MOST_JOINED = 5
_ALIGNMENT = 64
_LIMITS = {
    "NONE": (-math.inf, math.inf),
    "RELU": (0.0, math.inf),
    "RELU6": (0.0, 6.0),
    "RELU_N1_TO_1": (-1.0, 1.0),
}
_UNARY = "ABS ELU EXP GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC NEG RSQRT SQRT SQUARE TANH"
_BINARY = "ADD DIV MAXIMUM MINIMUM MUL PRELU SQUARED_DIFFERENCE SUB"


class _Lacking(Exception):
    """XNNPACK has nothing for this form of an operator."""


def for_xnnpack(model: Model) -> PeerModel:
    with suppress(RefusedError):
        model = model.folded()  # XNNPACK has no arithmetic on shapes
    whole = model.graph
    last = [op for op in whole.operators if _is_spared(whole, op)]
    graph = _without_last(whole, last)
    writer, lacking = _Writer(graph), []
    for op in graph.operators:
        try:
            _NODES.get(op.name, _lacking)(writer, op)
        except _Lacking:
            lacking.append(op)
    if lacking or not graph.operators:
        raise NoPeerError(
            f"XNNPACK alone cannot run {some(lacking or last)}",
            "On armv7 there is no interpreter around it. On aarch64 the peer is all of LiteRT.",
        )
    return PeerModel(graph, writer.content(), tuple(last))


def _is_spared(graph: Graph, op: Operator) -> bool:
    """Two usual last steps that XNNPACK lacks. Leaving them out favours the peer."""
    is_last = not any({*op.outputs} & {*other.inputs} for other in graph.operators)
    is_softmax = op.name == "SOFTMAX" and graph.tensors[op.inputs[0]].quantized
    return is_last and (is_softmax or op.name == DETECTION)


def _without_last(graph: Graph, last: Sequence[Operator]) -> Graph:
    gone = {number for op in last for number in op.outputs}
    fed = (number for op in last for number in op.inputs if number not in graph.constants)
    outputs = dict.fromkeys([*(number for number in graph.outputs if number not in gone), *fed])
    operators = tuple(op for op in graph.operators if op not in last)
    return replace(graph, operators=operators, outputs=tuple(outputs))


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._ports = [*graph.inputs, *graph.outputs]
        self._ids: dict[int, int] = {}
        self._value_count = len(self._ports)
        self._records: list[tuple[str, Sequence[_Word | bytes]]] = []

    def add(self, name: str, *words: _Word | bytes) -> None:
        """Bytes go to the end of the file, and their offset into the record."""
        self._records.append((name, words))

    def value(self, number: int) -> int:
        if number != _ABSENT and number not in self._ids:
            port = self._ports.index(number) if number in self._ports else None
            self._ids[number] = self.new_value(self.graph.tensors[number], port=port)
        return self._ids.get(number, _ABSENT)

    def new_value(self, tensor: Tensor, kind: str = "", port: int | None = None) -> int:
        is_known = tensor.dtype in ("int8", "uint8", "int32") and tensor.quantized
        if tensor.varies or tensor.variable or not (is_known or tensor.dtype == "float32"):
            raise _Lacking
        number = self._value_count if port is None else port
        self._value_count += port is None
        self.add(
            kind or tensor.dtype + " by channel" * (is_known and len(tensor.scales) > 1),
            number,
            tensor.size * np.dtype(tensor.dtype).itemsize,
            0 if tensor.data is None else bytes(tensor.data),
            np.array(tensor.scales, "<f4").tobytes(),
            (*tensor.zero_points, 0)[0],
            tensor.quantized_axis if len(tensor.shape) > 1 else 0,
            len(tensor.shape),
            *tensor.shape,
        )
        return number

    def ends(self, op: Operator) -> tuple[int, int]:
        return self.value(op.outputs[0]), self.value(op.inputs[0])

    def shape(self, number: int) -> Shape:
        return self.graph.tensors[number].shape

    def integers(self, number: int) -> list[int]:
        tensor = self.graph.tensors[number]
        if tensor.data is None:
            raise _Lacking
        return list(map(int, np.frombuffer(tensor.data, tensor.dtype, tensor.size)))

    def reshaped(self, value: int, like: int, shape: Shape) -> int:
        made = self.new_value(replace(self.graph.tensors[like], shape=shape, data=None))
        self.add("RESHAPE", made, value, *shape)
        return made

    def rescaled(self, number: int, like: Tensor) -> int:
        tensor, value = self.graph.tensors[number], self.value(number)
        if (tensor.scales, tensor.zero_points) == (like.scales, like.zero_points):
            return value
        made = self.new_value(replace(like, shape=tensor.shape))
        self.add("CONVERT", made, value, 0.0, 0.0)
        return made

    def content(self) -> bytes:
        if len(self._ids.keys() & self._ports) < len(self._ports):
            raise NoPeerError(
                "XNNPACK alone cannot take an input that is unused, or is an output too"
            )
        counts = (self._value_count, len(self.graph.inputs), len(self.graph.outputs))
        records = bytearray(struct.pack("<4I", *counts, len(self._records)))
        start = len(records) + sum(32 + 4 * len(words) for _, words in self._records)
        data = bytearray()
        for name, words in self._records:
            records += struct.pack("<28sI", name.encode(), len(words))
            for word in words:
                if isinstance(word, bytes):
                    data += bytes(-(start + len(data)) % _ALIGNMENT)
                    records += struct.pack("<I", start + len(data))
                    data += word
                else:
                    records += struct.pack("<f" if isinstance(word, float) else "<i", word)
        return bytes(records + data + bytes(_ALIGNMENT))  # XNNPACK may read past a tensor's end


def _lacking(writer: _Writer, op: Operator) -> None:
    raise _Lacking


def _limits(op: Operator) -> tuple[float, float]:
    if (limits := _LIMITS.get(str(op.options.get("fused_activation_function", "NONE")))) is None:
        raise _Lacking
    return limits


def _pair(op: Operator, option: str) -> list[int]:
    """For the height and the width."""
    return [int(str(op.options.get(option.format(axis), 1))) for axis in "hw"]


def _window(op: Operator, wide: Shape, narrow: Shape, size: Sequence[int]) -> list[int]:
    """The padding, clockwise from the top; the size, the strides and the dilations."""
    strides, dilations = _pair(op, "stride_{}"), _pair(op, "dilation_{}_factor")
    rows, columns = (
        max((narrow[1 + n] - 1) * strides[n] + (size[n] - 1) * dilations[n] + 1 - wide[1 + n], 0)
        for n in (0, 1)
    )
    padding = [rows // 2, columns - columns // 2, rows - rows // 2, columns // 2]
    return [*padding, *size, *strides, *dilations]


def _operands(writer: _Writer, op: Operator, source: int, shape: Shape, rest: Shape) -> list[int]:
    """The input, in this shape; the weights and the bias, which are in `rest`."""
    weights, bias = (*rest, _ABSENT)[:2]
    value, tensors = writer.value(source), writer.graph.tensors
    if shape != writer.shape(source):
        value = writer.reshaped(value, source, shape)
    if not is_hybrid(writer.graph, op):
        return [value, writer.value(weights), writer.value(bias)]
    if op.name not in ("CONV_2D", "FULLY_CONNECTED") or tensors[weights].dtype != "int8":
        raise _Lacking
    # As LiteRT has it do: each image, or each row, is quantised as it comes.
    batch_axes = 1 if op.name == "CONV_2D" else len(shape) - 1
    like = replace(tensors[source], shape=shape, quantized_axis=batch_axes)
    quantized = writer.new_value(like, "int8 at run time")
    writer.add("CONVERT", quantized, value, 0.0, 0.0)
    stored = tensors[weights]
    scales = stored.scales * (stored.shape[0] // len(stored.scales))
    by_channel = writer.new_value(replace(stored, scales=scales), "int8 by channel")
    return [quantized, by_channel, writer.value(bias)]


def _convolution(writer: _Writer, op: Operator) -> None:
    source, weights, result = (writer.shape(n) for n in (*op.inputs[:2], op.outputs[0]))
    groups = source[3] // weights[3]
    channels = [groups, weights[3], result[3] // groups] if op.name == "CONV_2D" else []
    writer.add(
        op.name,
        writer.value(op.outputs[0]),
        *_operands(writer, op, op.inputs[0], source, op.operands[1:]),
        *_limits(op),
        *_window(op, source, result, weights[1:3]),
        *(channels or [result[3] // source[3], source[3]]),
    )


def _transposed_convolution(writer: _Writer, op: Operator) -> None:
    weights, source, result = (writer.shape(n) for n in (*op.inputs[1:3], op.outputs[0]))
    strides = _pair(op, "stride_{}")
    reached = [(source[1 + n] - 1) * strides[n] + weights[1 + n] for n in (0, 1)]
    writer.add(
        op.name,
        writer.value(op.outputs[0]),
        *_operands(writer, op, op.inputs[2], source, (op.inputs[1], *op.operands[3:])),
        *_limits(op),
        *_window(op, result, source, weights[1:3]),
        source[3],
        result[3],
        *(max(result[1 + n] - reached[n], 0) for n in (0, 1)),
    )


def _fully_connected(writer: _Writer, op: Operator) -> None:
    shape = (*writer.shape(op.outputs[0])[:-1], writer.shape(op.inputs[1])[1])
    operands = _operands(writer, op, op.inputs[0], shape, op.operands[1:])
    writer.add(op.name, writer.value(op.outputs[0]), *operands, *_limits(op))


def _pool(writer: _Writer, op: Operator) -> None:
    source, result = writer.shape(op.inputs[0]), writer.shape(op.outputs[0])
    size = [int(str(op.options[f"filter_{side}"])) for side in ("height", "width")]
    if op.name == "AVERAGE_POOL_2D" and writer.graph.tensors[op.inputs[0]].quantized:
        # In 8 bits there is only the mean of a whole image.
        if (*size, 1, 1) != (*source[1:3], *result[1:3]) or _limits(op) != _LIMITS["NONE"]:
            raise _Lacking
        writer.add("MEAN", *writer.ends(op), True, 1, 2)
    else:
        window = _window(op, source, result, size)
        writer.add(op.name, *writer.ends(op), _ABSENT, _ABSENT, *_limits(op), *window)


def _unary(writer: _Writer, op: Operator) -> None:
    writer.add(op.name, *writer.ends(op), float(str(op.options.get("alpha", 1))), 0.0)


def _clamp(writer: _Writer, op: Operator) -> None:
    writer.add("CLAMP", *writer.ends(op), *_LIMITS[op.name])


def _convert(writer: _Writer, op: Operator) -> None:
    writer.add("CONVERT", *writer.ends(op), 0.0, 0.0)


def _binary(writer: _Writer, op: Operator) -> None:
    writer.add(op.name, *writer.ends(op), writer.value(op.inputs[1]), *_limits(op))


def _reduction(writer: _Writer, op: Operator) -> None:
    axes = {axis % len(writer.shape(op.inputs[0])) for axis in writer.integers(op.inputs[1])}
    writer.add(op.name, *writer.ends(op), bool(op.options.get("keep_dims")), *sorted(axes))


def _matrix_product(writer: _Writer, op: Operator) -> None:
    if op.options.get("adj_x") or writer.graph.tensors[op.inputs[1]].dtype != "float32":
        raise _Lacking
    writer.add(op.name, *writer.ends(op), writer.value(op.inputs[1]), bool(op.options.get("adj_y")))


def _softmax(writer: _Writer, op: Operator) -> None:
    if op.options.get("beta") != 1 or writer.graph.tensors[op.inputs[0]].quantized:
        raise _Lacking
    writer.add(op.name, *writer.ends(op))


def _resize(writer: _Writer, op: Operator) -> None:
    modes = (bool(op.options.get(name)) for name in ("align_corners", "half_pixel_centers"))
    writer.add(op.name, *writer.ends(op), *writer.shape(op.outputs[0])[1:3], *modes)


def _reshape(writer: _Writer, op: Operator) -> None:
    writer.add("RESHAPE", *writer.ends(op), *writer.shape(op.outputs[0]))


def _transpose(writer: _Writer, op: Operator) -> None:
    order = writer.integers(op.inputs[1])
    writer.add(op.name, *writer.ends(op), *(axis % len(order) for axis in order))


def _pad(writer: _Writer, op: Operator) -> None:
    amounts = writer.integers(op.inputs[1])
    writer.add(op.name, *writer.ends(op), *amounts[::2], *amounts[1::2])


def _slice(writer: _Writer, op: Operator) -> None:
    starts = writer.integers(op.inputs[1])
    writer.add(op.name, *writer.ends(op), *starts, *writer.shape(op.outputs[0]))


def _concatenation(writer: _Writer, op: Operator) -> None:
    result = writer.graph.tensors[op.outputs[0]]
    axis = int(str(op.options.get("axis", 0))) % len(result.shape)
    parts = [(writer.rescaled(n, result), writer.shape(n)[axis]) for n in op.inputs]
    if len(parts) < 2 or _limits(op) != _LIMITS["NONE"]:
        raise _Lacking
    while len(parts) > _MOST_JOINED:
        values, lengths = zip(*parts[-_MOST_JOINED:], strict=True)
        shape = (*result.shape[:axis], sum(lengths), *result.shape[axis + 1 :])
        joined = writer.new_value(replace(result, shape=shape))
        writer.add(op.name, joined, axis, *values)
        parts[-_MOST_JOINED:] = [(joined, sum(lengths))]
    writer.add(op.name, writer.value(op.outputs[0]), axis, *(value for value, _ in parts))


_WRITERS: dict[str, Callable[[_Writer, Operator], None]] = {
    "CONV_2D DEPTHWISE_CONV_2D": _convolution,
    "TRANSPOSE_CONV": _transposed_convolution,
    "FULLY_CONNECTED": _fully_connected,
    "AVERAGE_POOL_2D MAX_POOL_2D": _pool,
    _UNARY: _unary,
    "RELU RELU6 RELU_N1_TO_1": _clamp,
    "DEQUANTIZE QUANTIZE": _convert,
    _BINARY: _binary,
    "MEAN SUM": _reduction,
    "BATCH_MATMUL": _matrix_product,
    "SOFTMAX": _softmax,
    "RESIZE_BILINEAR": _resize,
    "EXPAND_DIMS RESHAPE SQUEEZE": _reshape,
    "TRANSPOSE": _transpose,
    "PAD": _pad,
    "SLICE": _slice,
    "CONCATENATION": _concatenation,
}
_NODES = {name: write for names, write in _WRITERS.items() for name in names.split()}
