"""Convolutions and matrix products."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Shape
from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import add, mul
from armnn_deploy.model.onnx_conversion.layouts import (
    move_axis,
    placed,
    reshape,
    squeeze,
    transpose,
    unsqueeze,
)
from armnn_deploy.model.onnx_conversion.moves import pad, reverse
from armnn_deploy.model.onnx_conversion.products import (
    CHANNELS_LAST,
    Window,
    bias_slot,
    convolve,
    layer_result,
    matmul,
)
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import integers
from armnn_deploy.model.onnx_conversion.values import Value, picked

family = Family("Convolutions and products")


def window_of(call: Call, kernel: Sequence[int], sizes: Shape) -> Window:
    count = len(kernel)
    if count > 3:
        raise CannotConvertError("it slides over more than three axes")
    strides, dilations = (tuple(call.get(name) or [1] * count) for name in ("strides", "dilations"))
    mode = call.get("auto_pad", "NOTSET")
    pads = (mode != "VALID" and call.get("pads")) or [0] * 2 * count
    window = Window(
        tuple(kernel), strides, dilations, tuple(zip(pads[:count], pads[count:], strict=True))
    )
    if mode == "SAME_LOWER":
        return replace(window, pads=tuple((b, a) for a, b in window.same(sizes).pads))
    return window.same(sizes) if mode == "SAME_UPPER" else window


def convolution(call: Call, x: Value, weights: Value, bias: Value | None) -> Value:
    window = window_of(call, weights.shape[2:], x.shape[2:])
    return convolve(x, weights, bias, window, call["group"])


def general_product(call: Call, a: Value, b: Value, c: Value | None) -> Value:
    a = move_axis(a, -2, -1) if call.get("transA") and a.rank > 1 else a
    b = transpose(b, (1, 0)) if call.get("transB") else b
    product = mul(matmul(_of_floats(a), b), call.get("alpha", 1))
    return add(product, mul(c, call.get("beta", 1))) if c and call.get("beta", 1) else product


def _of_floats(x: Value) -> Value:
    if x.is_integer:
        raise CannotConvertError(f"TFLite multiplies no matrices of {x.dtype}")
    return x


@family.converts("Conv", limits="1 to 3 spatial axes")
def conv(call: Call) -> Value:
    return convolution(call, call.x, call.input(1), call.optional(2))


@family.converts("Gemm", limits="float")
def gemm(call: Call) -> Value:
    return general_product(call, call.x, call.input(1), call.optional(2))


@family.converts("MatMul", limits="float")
def mat_mul(call: Call) -> Value:
    return matmul(_of_floats(call.x), call.input(1))


@family.converts("ConvTranspose", limits="1 to 3 spatial axes")
def conv_transpose(call: Call) -> Value:
    x, weights, bias = call.x, call.input(1), call.optional(2)
    window = window_of(call, weights.shape[2:], x.shape[2:])
    window = replace(window, pads=_trimmed(call, window))
    is_plain = call["group"] == 1 and max(window.dilations) == 1 and x.rank < 5
    if not is_plain or min(map(min, window.pads)) < 0:
        return _as_convolution(x, weights, bias, window, call["group"])
    if x.rank == 4:
        return _transpose_conv(x, weights, bias, window)
    return squeeze(
        _transpose_conv(unsqueeze(x, 2), unsqueeze(weights, 2), bias, window.as_one_row()), [2]
    )


def _full_output(sizes: Shape, window: Window) -> Shape:
    each = zip(sizes, window.strides, window.spans, strict=True)
    return tuple((size - 1) * stride + span for size, stride, span in each)


def _trimmed(call: Call, window: Window) -> tuple[tuple[int, int], ...]:
    """How much of the full output is cut off at each end."""
    sizes, mode = call.x.shape[2:], call["auto_pad"]
    extras = call.get("output_padding") or [0] * len(sizes)
    same = np.multiply(sizes, window.strides).tolist() if mode.startswith("SAME") else []
    pads = window.pads
    if wanted := call.get("output_shape", same)[-len(sizes) :]:
        totals = (np.add(_full_output(sizes, window), extras) - wanted).tolist()
        starts = [max(0, it // 2 if mode == "SAME_UPPER" else it - it // 2) for it in totals]
        pads = tuple((start, total - start) for start, total in zip(starts, totals, strict=True))
    return tuple((start, end - extra) for (start, end), extra in zip(pads, extras, strict=True))


def _transpose_conv(x: Value, weights: Value, bias: Value | None, window: Window) -> Value:
    sizes = x.shape[2:]
    grown = tuple(np.multiply(sizes, window.strides).tolist())
    full = _full_output(sizes, window)
    is_same = window == window.same(grown) and all(map(int.__ge__, full, grown))
    shape = (x.shape[0], weights.shape[1], *(grown if is_same else full))
    inputs = [integers(picked(shape, CHANNELS_LAST)), placed(weights, (1, 2, 3, 0))]
    inputs += [placed(x, CHANNELS_LAST), bias_slot(bias, shape[1])]
    padding = schema.Padding.SAME if is_same else schema.Padding.VALID
    height, width = window.strides
    y = layer_result(
        "TRANSPOSE_CONV", inputs, shape, padding=padding, strideH=height, strideW=width
    )
    return (
        y if is_same else pad(y, {axis: (-a, -b) for axis, (a, b) in window.pads_by_axis.items()})
    )


def _as_convolution(
    x: Value, weights: Value, bias: Value | None, window: Window, groups: int
) -> Value:
    """The flipped filter slides over the input, with zeros between its elements."""
    pads = {}
    for axis, (start, end) in window.pads_by_axis.items():
        stride, reach = window.strides[axis - 2], window.spans[axis - 2] - 1
        spread = pad(unsqueeze(x, axis + 1), {axis + 1: (0, stride - 1)})
        x = reshape(spread, (*x.shape[:axis], -1, *x.shape[axis + 1 :]))
        weights = reverse(weights, axis)
        pads[axis] = (reach - start, reach - end - (stride - 1))
    grouped = move_axis(reshape(weights, (groups, -1, *weights.shape[1:])), 1, 2)
    weights = reshape(grouped, (-1, *grouped.shape[2:]))
    plain = replace(window, strides=(1,) * len(pads), pads=((0, 0),) * len(pads))
    return convolve(pad(x, pads), weights, bias, plain, groups)
