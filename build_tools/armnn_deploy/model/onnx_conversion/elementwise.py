"""Arithmetic on values, with ONNX's broadcasting, in whatever layout they have."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from armnn_deploy.model.graph import Array, Shape
from armnn_deploy.model.onnx_conversion.layouts import KERNEL_RANK, common_layout, placed, with_rank
from armnn_deploy.model.onnx_conversion.moves import broadcast_to
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import Slot, emit, in_shape
from armnn_deploy.model.onnx_conversion.values import (
    TYPES,
    Bounds,
    Value,
    constant,
    fits,
    hull,
    limits,
    picked,
    stored_as,
    working_type,
)

Operand = Value | float
"""A number takes the type of the other operand."""

_ON_CONSTANTS: dict[str, Callable[..., Array]] = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "FLOOR_MOD": np.mod,
    "POW": np.power,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "SQUARED_DIFFERENCE": lambda a, b: np.square(a - b),
    "EQUAL": np.equal,
    "NOT_EQUAL": np.not_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_OR": np.logical_or,
    "SELECT_V2": np.where,
    "RSQRT": lambda x: 1 / np.sqrt(x),
    "ROUND": np.rint,
    "TANH": np.tanh,
    "LOGISTIC": lambda x: (1 + np.tanh(x / 2)) / 2,
}
# Their extremes lie at the extremes of their operands.
_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "MAXIMUM": max,
    "MINIMUM": min,
}
_NEUTRAL = {"ADD": 0, "SUB": 0, "MUL": 1, "DIV": 1}


def unary(name: str, x: Value, **options: object) -> Value:
    """Of floats or booleans."""
    if x.is_constant and name in _ON_CONSTANTS:
        return constant(_ON_CONSTANTS[name](x.array), x.dtype)
    source = in_shape(x.slot, x.slot.shape or (1,))
    return replace(x, slot=emit(name, [source], Slot(source.dtype, source.shape), **options))


def binary(name: str, left: Operand, right: Operand) -> Value:
    a, b = _values(left, right)
    changes_nothing = name in _NEUTRAL and b.is_constant and (b.array == _NEUTRAL[name]).all()
    if changes_nothing and np.broadcast_shapes(a.shape, b.shape) == a.shape:
        return a
    if a.is_integer:
        return _of_integers(name, a, b)
    return _broadcast(name, [a, b], a.dtype, a.dtype)


add = partial(binary, "ADD")
sub = partial(binary, "SUB")
mul = partial(binary, "MUL")
div = partial(binary, "DIV")
maximum = partial(binary, "MAXIMUM")
minimum = partial(binary, "MINIMUM")
floor_mod = partial(binary, "FLOOR_MOD")


def compare(name: str, left: Operand, right: Operand) -> Value:
    a, b = _values(left, right)
    storage = working_type(a, b)
    return _broadcast(name, [stored_as(a, storage), stored_as(b, storage)], "bool", "bool")


def where(condition: Value, chosen: Operand, otherwise: Operand) -> Value:
    a, b = _values(chosen, otherwise)
    storage = working_type(a, b)
    operands = [condition, stored_as(a, storage), stored_as(b, storage)]
    result = _broadcast("SELECT_V2", operands, a.dtype, storage)
    return replace(result, known_bounds=hull([a.bounds, b.bounds])) if a.is_integer else result


def clip(x: Value, low: Operand, high: Operand) -> Value:
    return minimum(maximum(x, low), high)


def absolute(x: Value) -> Value:
    return maximum(x, sub(0, x)) if x.is_integer else unary("ABS", x)


def cast(x: Value, dtype: str) -> Value:
    if x.dtype == dtype:
        return x
    if x.is_constant:
        return constant(x.array.astype(dtype))
    if dtype not in TYPES:
        raise CannotConvertError(f"the type {dtype} is not supported")
    if dtype == "bool":
        return compare("NOT_EQUAL", x, 0)
    if dtype == "float32":
        return replace(stored_as(x, dtype), dtype=dtype, known_bounds=None)
    if x.dtype == "float32":  # ONNX leaves open what becomes of a number that does not fit
        return replace(stored_as(x, "int64" if dtype == "int64" else "int32"), dtype=dtype)
    storage = "int32" if dtype == "int32" or fits(x.bounds, "int32") else "int64"
    # Whole numbers in a float slot can stay there: they are often cast back.
    kept = x if x.slot.dtype == "float32" else stored_as(x, storage)
    return _wrapped(kept, x.bounds, dtype)


def _values(left: Operand, right: Operand) -> tuple[Value, Value]:
    dtype = next((it.dtype for it in (left, right) if isinstance(it, Value)), "float32")
    a, b = (it if isinstance(it, Value) else constant(it, dtype) for it in (left, right))
    return a, b


def _of_integers(name: str, a: Value, b: Value) -> Value:
    if name in _MONOTONIC:
        corners = [_MONOTONIC[name](x, y) for x in a.bounds for y in b.bounds]
        bounds = min(corners), max(corners)
    elif name == "FLOOR_MOD":
        bounds = min(0, b.bounds[0] + 1), max(0, b.bounds[1] - 1)
    elif name == "DIV":
        largest = max(map(abs, a.bounds))
        bounds = (0 if min(*a.bounds, *b.bounds) >= 0 else -largest), largest
    else:
        bounds = limits(a.dtype)
    if bounds[0] == bounds[1] and fits(bounds, a.dtype):
        return constant(np.full(np.broadcast_shapes(a.shape, b.shape), bounds[0], a.dtype))
    is_wide = a.dtype == "int64" and not fits(hull([a.bounds, b.bounds, bounds]), "int32")
    if is_wide and name == "DIV":
        raise CannotConvertError("TFLite divides no int64, and these may not fit in int32")
    storage = "int64" if is_wide else "int32"
    result = _broadcast(name, [stored_as(a, storage), stored_as(b, storage)], a.dtype, storage)
    return result if result.is_constant else _wrapped(result, bounds, a.dtype)


def _wrapped(x: Value, bounds: Bounds, dtype: str) -> Value:
    """What overflows `dtype` wraps around, though the slot is wider."""
    if fits(bounds, dtype):
        return replace(x, dtype=dtype, known_bounds=bounds)
    if dtype not in ("int32", "int64"):
        low, high = limits(dtype)
        wide = replace(x, dtype="int64", known_bounds=bounds)
        x = add(floor_mod(sub(wide, low), high - low + 1), low)
    return replace(x, dtype=dtype, known_bounds=None)


def _broadcast(name: str, operands: Sequence[Value], dtype: str, storage: str) -> Value:
    shape = np.broadcast_shapes(*(each.shape for each in operands))
    if not math.prod(shape):
        return constant(np.empty(shape, dtype))
    if all(each.is_constant for each in operands):
        with np.errstate(all="ignore"):
            return constant(_ON_CONSTANTS[name](*(each.array for each in operands)), dtype)
    operands = [with_rank(each, len(shape)) for each in operands]
    layout = common_layout(operands)
    shapes = _as_a_slot_is(operands, layout, shape) or _few_dimensions(operands, layout)
    if len(shapes[0]) > KERNEL_RANK:
        return _broadcast(name, [broadcast_to(each, shape) for each in operands], dtype, storage)
    slots = [placed(each, layout, it) for each, it in zip(operands, shapes, strict=True)]
    result = emit(name, slots, Slot(storage, np.broadcast_shapes(*shapes)))
    return Value(result, shape, dtype, layout)


def _as_a_slot_is(operands: Sequence[Value], layout: Shape, shape: Shape) -> list[Shape]:
    """Shapes for the operands that spare the largest a RESHAPE, if there are any."""
    size = math.prod(shape)
    full = (it for it in operands if it.size == size and not it.is_constant and it.lies_in(layout))
    lead = next(full, None)
    if lead is None or not 0 < len(lead.slot.shape) <= KERNEL_RANK:
        return []
    *outer, channels = lead.slot.shape
    shapes = []
    for each in operands:
        is_a_row = each.size == channels and each.long_axes(layout) == lead.long_axes(layout)[-1:]
        if each.size not in (1, size) and not is_a_row:
            return []
        shapes.append(lead.slot.shape if each.size == size else (*[1] * len(outer), each.size))
    return shapes


def _few_dimensions(operands: Sequence[Value], layout: Shape) -> list[Shape]:
    groups = [[axis] for axis in layout]
    if len(layout) > KERNEL_RANK:
        long_axes = [axis for axis in layout if any(it.shape[axis] > 1 for it in operands)]
        runs = groupby(long_axes, lambda axis: [it.shape[axis] > 1 for it in operands])
        groups = [list(run) for _, run in runs]
    return [tuple(math.prod(picked(it.shape, run)) for run in groups or [[]]) for it in operands]
