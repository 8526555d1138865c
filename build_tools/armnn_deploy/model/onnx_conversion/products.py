"""Matrix products and convolutions."""

import math
from dataclasses import dataclass, replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Shape, shape_text
from armnn_deploy.model.onnx_conversion.elementwise import add
from armnn_deploy.model.onnx_conversion.layouts import (
    KERNEL_RANK,
    along,
    placed,
    reshape,
    squeeze,
    unsqueeze,
    with_rank,
)
from armnn_deploy.model.onnx_conversion.moves import Pads, broadcast_to, concatenate, pad, split
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import Slot, emit
from armnn_deploy.model.onnx_conversion.values import Value, constant, picked, plain_layout

CHANNELS_LAST = (0, 2, 3, 1)


@dataclass(frozen=True)
class Window:
    """How a filter slides over the axes after the batch and the channels."""

    kernel: Shape
    strides: Shape
    dilations: Shape
    pads: tuple[tuple[int, int], ...]

    @property
    def spans(self) -> Shape:
        return tuple((k - 1) * d + 1 for k, d in zip(self.kernel, self.dilations, strict=True))

    @property
    def pads_by_axis(self) -> Pads:
        return dict(enumerate(self.pads, start=2))

    def output(self, sizes: Shape) -> Shape:
        each = zip(sizes, self.pads, self.spans, self.strides, strict=True)
        output = tuple((size + sum(pads) - span) // stride + 1 for size, pads, span, stride in each)
        if min(output) < 1:
            raise CannotConvertError(f"its window does not fit in {shape_text(sizes)}")
        return output

    def same(self, sizes: Shape) -> "Window":
        """Padded as by TFLite's SAME, which is ONNX's SAME_UPPER."""
        each = zip(sizes, self.spans, self.strides, strict=True)
        totals = (max(0, span - 1 - (size - 1) % stride) for size, span, stride in each)
        return replace(self, pads=tuple((total // 2, total - total // 2) for total in totals))

    def is_same(self, sizes: Shape) -> bool:
        same = self.same(sizes)
        starts_alike = [it[0] for it in self.pads] == [it[0] for it in same.pads]
        return starts_alike and self.output(sizes) == same.output(sizes)

    def as_one_row(self) -> "Window":
        ones = ((1, *each) for each in (self.kernel, self.strides, self.dilations))
        return Window(next(ones), next(ones), next(ones), ((0, 0), *self.pads))


def padded_for(x: Value, window: Window, fill: float = 0) -> tuple[Value, int]:
    """With TFLite's kind of padding for what remains to be done."""
    if any(map(any, window.pads)) and window.is_same(x.shape[2:]):
        return x, schema.Padding.SAME
    return pad(x, window.pads_by_axis, fill), schema.Padding.VALID


def channels_last(x: Value) -> Value:
    layout = (0, *range(2, x.rank), 1)
    return x if x.is_constant else replace(x, slot=placed(x, layout), layout=layout)


def layer_result(name: str, inputs: list[Slot], shape: Shape, **options: object) -> Value:
    layout = (0, *range(2, len(shape)), 1)
    slot = emit(name, inputs, Slot("float32", picked(shape, layout)), **options)
    return Value(slot, shape, "float32", layout)


def bias_slot(bias: Value | None, channels: int) -> Slot:
    return placed(bias or constant(np.zeros(channels, np.float32)), shape=(channels,))


def convolve(x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> Value:
    """All in ONNX's order of axes."""
    if x.rank == 3:
        row = convolve(unsqueeze(x, 2), unsqueeze(weights, 2), bias, window.as_one_row(), groups)
        return squeeze(row, [2])
    if x.shape[1] != weights.shape[1] * groups:
        raise CannotConvertError(f"its weights are not for {x.shape[1]} channels")
    channels = weights.shape[0]
    shape = (x.shape[0], channels, *window.output(x.shape[2:]))
    if x.rank == 5 and groups > 1:
        inputs, filters = (
            split(x, [weights.shape[1]] * groups, 1),
            split(weights, [channels // groups] * groups, 0),
        )
        parts = [convolve(a, b, None, window, 1) for a, b in zip(inputs, filters, strict=True)]
        return add(concatenate(parts, 1), along(bias, 1, 5) if bias else 0)
    x, padding = padded_for(channels_last(x), window)
    options = {"padding": padding}
    for letter, stride, dilation in zip(
        "WHD", window.strides[::-1], window.dilations[::-1], strict=False
    ):
        options |= {f"stride{letter}": stride, f"dilation{letter}Factor": dilation}
    order: Shape
    if x.rank == 5:
        name, order = "CONV_3D", (2, 3, 4, 1, 0)
    elif groups > 1 and weights.shape[1] == 1:
        name, order = "DEPTHWISE_CONV_2D", (1, 2, 3, 0)
        options["depthMultiplier"] = channels // groups
    else:
        name, order = "CONV_2D", CHANNELS_LAST
    source = placed(x, (0, *range(2, x.rank), 1))
    return layer_result(
        name, [source, placed(weights, order), bias_slot(bias, channels)], shape, **options
    )


def matmul(a: Value, b: Value, bias: Value | None = None) -> Value:
    """Of floats, by NumPy's rules. A bias has one value for each column."""
    if a.is_constant and b.is_constant:
        return add(constant(a.array @ b.array), bias or 0)
    if b.rank == 1:
        return squeeze(matmul(a, unsqueeze(b, 1), bias), [-1])
    if a.rank == 1:
        return squeeze(matmul(unsqueeze(a, 0), b, bias), [-2])
    if a.shape[-1] != b.shape[-2]:
        raise CannotConvertError(f"{shape_text(a.shape)} and {shape_text(b.shape)} have no product")
    if b.is_constant and math.prod(b.shape[:-2]) == 1:
        return _fully_connected(with_rank(a, max(a.rank, b.rank)), reshape(b, b.shape[-2:]), bias)
    return add(_batched(a, b), bias or 0)


def _fully_connected(x: Value, weights: Value, bias: Value | None) -> Value:
    depth, columns = weights.shape
    layout, rows = x.layout_ending_in(x.rank - 1), x.size // depth
    inputs = [placed(x, layout, (rows, depth)), placed(weights, (1, 0)), bias_slot(bias, columns)]
    slot = emit("FULLY_CONNECTED", inputs, Slot("float32", (rows, columns)))
    return Value(slot, (*x.shape[:-1], columns), "float32", layout)


def _batched(a: Value, b: Value) -> Value:
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape = (*batch, a.shape[-2], b.shape[-1])
    if len(shape) > KERNEL_RANK:
        a, b = (
            reshape(broadcast_to(it, batch + it.shape[-2:]), (-1, *it.shape[-2:])) for it in (a, b)
        )
        return reshape(_batched(a, b), shape)
    slots = [placed(with_rank(each, len(shape))) for each in (a, b)]
    slot = emit("BATCH_MATMUL", slots, Slot("float32", shape))
    return Value(slot, shape, "float32", plain_layout(len(shape)))
