"""Sums, extremes and softmax along the axes of a value."""

import math
from collections.abc import Collection
from dataclasses import replace

from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.onnx_conversion.elementwise import cast, compare, div
from armnn_deploy.model.onnx_conversion.layouts import KERNEL_RANK, Frame
from armnn_deploy.model.onnx_conversion.moves import resized
from armnn_deploy.model.onnx_conversion.steps import Slot, emit, in_shape, integers
from armnn_deploy.model.onnx_conversion.values import (
    Value,
    constant,
    fits,
    hull,
    stored_as,
    working_type,
)


def reduced(name: str, x: Value, axes: Collection[int]) -> Value:
    """The axes stay, with size 1."""
    axes = x.long_axes(sorted({x.axis(axis) for axis in axes}))
    shape = resized(x.shape, dict.fromkeys(axes, 1))
    count = math.prod(x.shape[axis] for axis in axes)
    if not axes:
        return x
    if x.is_constant and name in ("SUM", "MEAN"):
        return constant(getattr(x.array, name.lower())((*axes,), keepdims=True), x.dtype)
    if x.dtype == "bool":
        return cast(reduced(name, cast(x, "float32"), axes), "bool")
    if x.is_integer and name == "MEAN":
        return div(reduced("SUM", x, axes), count)
    if x.is_integer:
        x = ready_to_sum(x, count) if name == "SUM" else x
        x = replace(x, known_bounds=None) if name == "REDUCE_PROD" else x
        x = stored_as(x, working_type(x))
    frame = Frame(x.layout, axes)
    if len(frame.shape(shape)) > KERNEL_RANK:
        return reduced(name, reduced(name, x, axes[:1]), axes[1:])
    positions = integers(sorted(map(frame.position, axes)))
    return frame.result(name, x, [positions], shape, keepDims=True)


def ready_to_sum(x: Value, count: int) -> Value:
    """Integers in a slot, and with bounds, that hold any sum of `count` of them."""
    low, high = x.bounds
    bounds = hull([(0, 0), (low * count, high * count)])
    known = bounds if fits(bounds, x.dtype) else None
    storage = "int64" if x.dtype == "int64" and not fits(bounds, "int32") else "int32"
    return replace(stored_as(x, storage), known_bounds=known)


def softmax(x: Value, axis: int) -> Value:
    axis = x.axis(axis)
    return Frame(x.layout_ending_in(axis), [axis]).result("SOFTMAX", x, [], x.shape, beta=1.0)


def position_of_extreme(name: str, x: Value, axis: int) -> Value:
    """The first one, by ARG_MAX or ARG_MIN. The axis stays, with size 1."""
    if working_type(x) == "int64":
        is_extreme = compare("EQUAL", x, reduced(name.replace("ARG", "REDUCE"), x, [axis]))
        return position_of_extreme("ARG_MAX", cast(is_extreme, "float32"), axis)
    x = stored_as(x, working_type(x))
    frame, shape = Frame(x.layout, [axis]), resized(x.shape, {axis: 1})
    source, position = frame.slot(x), frame.position(axis)
    if len(source.shape) == 1:  # Arm NN has no scalar results
        source, position = in_shape(source, (1, source.size)), 1
    result = Slot("int32", source.shape[:position] + source.shape[position + 1 :])
    emit(name, [source, integers([position])], result, outputType=schema.TensorType.INT32)
    return Value(result, shape, "int64", x.layout, (0, x.shape[axis] - 1))
