"""Pooling."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from armnn_deploy.model.graph import Array, Shape
from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import absolute, add, cast, div, maximum, mul
from armnn_deploy.model.onnx_conversion.layouts import placed, squeeze, unsqueeze
from armnn_deploy.model.onnx_conversion.moves import pad, select
from armnn_deploy.model.onnx_conversion.nodes.arithmetic import power
from armnn_deploy.model.onnx_conversion.nodes.weighted import window_of
from armnn_deploy.model.onnx_conversion.products import (
    CHANNELS_LAST,
    Window,
    channels_last,
    layer_result,
    padded_for,
)
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.reductions import reduced
from armnn_deploy.model.onnx_conversion.steps import Slot, emit
from armnn_deploy.model.onnx_conversion.values import Value, constant, dequantized

family = Family("Pooling")
_LOWEST = float(np.finfo(np.float32).min)


@family.converts("MaxPool", limits="without indices")
def max_pool(call: Call) -> Value:
    x, window = call.x, _with_overhang(call)
    if not x.is_integer or not x.slot.grid:
        return cast(_maxima(cast(x, "float32"), window), x.dtype)
    real = _maxima(replace(x, slot=dequantized(x.slot), dtype="float32"), window)
    levels = emit("QUANTIZE", [real.slot], Slot("int8", real.slot.shape, x.slot.grid))
    return replace(real, slot=levels, dtype=x.dtype)


@family.converts("AveragePool")
def average_pool(call: Call) -> Value:
    return averages(call, call.x)


@family.converts("LpPool")
def lp_pool(call: Call) -> Value:
    window = _with_overhang(call)
    means = _padded_means(power(absolute(call.x), call["p"]), window)
    return power(mul(means, math.prod(window.kernel)), 1 / call["p"])


@family.converts("GlobalAveragePool")
def global_average_pool(call: Call) -> Value:
    return reduced("MEAN", call.x, range(2, call.x.rank))


@family.converts("GlobalMaxPool")
def global_max_pool(call: Call) -> Value:
    return reduced("REDUCE_MAX", call.x, range(2, call.x.rank))


@family.converts("GlobalLpPool")
def global_lp_pool(call: Call) -> Value:
    sums = reduced("SUM", power(absolute(call.x), call["p"]), range(2, call.x.rank))
    return power(sums, 1 / call["p"])


def averages(call: Call, x: Value) -> Value:
    sizes = x.shape[2:]
    stated, window = window_of(call, call["kernel_shape"], sizes), _with_overhang(call, sizes)
    if call.get("count_include_pad") and window != stated and max(window.dilations) > 1:
        raise CannotConvertError(
            "ONNX and ONNX Runtime differ on how a dilated window counts what overhangs the padding"
        )
    counted = stated.pads if call.get("count_include_pad") else ((0, 0),) * len(sizes)
    if _has_a_kernel(window) and window.is_same(sizes) and not any(map(any, counted)):
        return _pooled("AVERAGE_POOL_2D", x, window)
    shares = [_share_counted(window, sizes, axis, pads) for axis, pads in enumerate(counted)]
    return mul(_padded_means(x, window), constant(1 / reduce(np.multiply.outer, shares), "float32"))


def _share_counted(window: Window, sizes: Shape, axis: int, pads: tuple[int, int]) -> Array:
    starts = np.arange(window.output(sizes)[axis]) * window.strides[axis] - window.pads[axis][0]
    taps = np.add.outer(starts, np.arange(window.kernel[axis]) * window.dilations[axis])
    return np.asarray(((taps >= -pads[0]) & (taps < sizes[axis] + pads[1])).mean(1))


def _with_overhang(call: Call, sizes: Shape = ()) -> Window:
    """`ceil_mode` adds a last window, if that starts before the padding at the end."""
    sizes = sizes or call.x.shape[2:]
    window = window_of(call, call["kernel_shape"], sizes)
    if not call.get("ceil_mode"):
        return window
    pads = []
    for size, (start, end), span, stride in zip(
        sizes, window.pads, window.spans, window.strides, strict=True
    ):
        last = math.ceil((size + start + end - span) / stride) * stride
        overhang = last + span - size - start if last < size + start else 0
        pads.append((start, max(end, overhang)))
    return replace(window, pads=tuple(pads))


def _has_a_kernel(window: Window) -> bool:
    return len(window.kernel) < 3 and max(window.dilations) == 1


def _maxima(x: Value, window: Window) -> Value:
    if _has_a_kernel(window):
        return _pooled("MAX_POOL_2D", x, window, _LOWEST)
    return _by_slices(maximum, pad(x, window.pads_by_axis, _LOWEST), window)


def _padded_means(x: Value, window: Window) -> Value:
    """The padding counts, as zeros."""
    x = pad(x, window.pads_by_axis)
    if _has_a_kernel(window):
        return _pooled("AVERAGE_POOL_2D", x, replace(window, pads=((0, 0),) * len(window.pads)))
    return div(_by_slices(add, x, window), math.prod(window.kernel))


def _pooled(name: str, x: Value, window: Window, fill: float = 0) -> Value:
    if x.rank == 3:
        return squeeze(_pooled(name, unsqueeze(x, 2), window.as_one_row(), fill), [2])
    shape = (*x.shape[:2], *window.output(x.shape[2:]))
    x, padding = padded_for(channels_last(x), window, fill)
    names = ("strideH", "strideW", "filterHeight", "filterWidth")
    options = dict(zip(names, window.strides + window.kernel, strict=True))
    return layer_result(name, [placed(x, CHANNELS_LAST)], shape, padding=padding, **options)


def _by_slices(combine: Callable[[Value, Value], Value], x: Value, window: Window) -> Value:
    each = zip(window.spans, window.strides, window.dilations, strict=True)
    for axis, (span, stride, dilation) in enumerate(each, start=2):
        starts = x.shape[axis] - span + 1
        taps = (range(tap, tap + starts, stride) for tap in range(0, span, dilation))
        x = reduce(combine, [select(x, {axis: positions}) for positions in taps])
    return x
