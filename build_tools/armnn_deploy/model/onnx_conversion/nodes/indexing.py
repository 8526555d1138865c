"""Gathering and scattering. All come down to picking rows by number."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import (
    add,
    cast,
    compare,
    div,
    floor_mod,
    mul,
    where,
)
from armnn_deploy.model.onnx_conversion.layouts import along, placed, reshape, unsqueeze
from armnn_deploy.model.onnx_conversion.moves import concatenate, take, unstack
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import emit_like, integers
from armnn_deploy.model.onnx_conversion.values import (
    Value,
    constant,
    stored_as,
    whole,
    working_type,
)

family = Family("Indexing")
_SEGMENT_KERNELS = {"add": "SUM", "mean": "SUM", "mul": "PROD", "max": "MAX", "min": "MIN"}


def _positions(indices: Value, size: int) -> Value:
    """ONNX demands that they lie in [-size, size), so they fit in int32."""
    low, high = indices.bounds
    if indices.is_constant and indices.size and not -size <= low <= high < size:
        raise CannotConvertError(f"an index lies outside an axis of {size} elements")
    if indices.is_constant:
        return constant(indices.array % size, "int32")
    narrow = replace(stored_as(indices, "int32"), dtype="int32", known_bounds=(-size, size - 1))
    inside = narrow if low >= 0 and high < size else floor_mod(narrow, size)
    return replace(inside, known_bounds=(0, size - 1))


def _counting(size: int, axis: int, rank: int) -> Value:
    return along(constant(range(size), "int32"), axis, rank)


def _row_numbers(coordinates: Sequence[Value], sizes: Sequence[int]) -> Value:
    terms = [mul(it, math.prod(sizes[axis + 1 :])) for axis, it in enumerate(coordinates)]
    return reduce(add, sorted(terms, key=lambda term: not term.is_constant))


def _element_numbers(x: Value, indices: Value, axis: int) -> Value:
    coordinates = [_counting(size, each, x.rank) for each, size in enumerate(indices.shape)]
    coordinates[axis] = _positions(indices, x.shape[axis])
    return _row_numbers(coordinates, x.shape)


def _rows(x: Value, indices: Value, batch_axes: int = 0) -> tuple[Value, Value]:
    """The slices that index tuples can name, as rows, and the numbers of those named."""
    depth = batch_axes + indices.shape[-1]
    batch = [_counting(x.shape[axis], axis, indices.rank - 1) for axis in range(batch_axes)]
    named = map(_positions, unstack(indices, indices.rank - 1), x.shape[batch_axes:])
    return reshape(x, (-1, *x.shape[depth:])), _row_numbers([*batch, *named], x.shape[:depth])


@family.converts("Gather", takes_anything=True)
def gather(call: Call) -> Value:
    axis = call.x.axis(call["axis"])
    return take(call.x, _positions(call.input(1), call.x.shape[axis]), axis)


@family.converts("GatherElements")
def gather_elements(call: Call) -> Value:
    x, indices = call.inputs
    return take(reshape(x, [-1]), _element_numbers(x, indices, x.axis(call["axis"])), 0)


@family.converts("GatherND")
def gather_nd(call: Call) -> Value:
    return take(*_rows(call.x, call.input(1), call.get("batch_dims", 0)), 0)


@family.converts("Scatter", "ScatterElements")
def scatter_elements(call: Call) -> Value:
    x, indices, updates = call.inputs
    return _scattered(
        call, reshape(x, [-1]), _element_numbers(x, indices, x.axis(call["axis"])), updates
    )


@family.converts("ScatterND")
def scatter_nd(call: Call) -> Value:
    return _scattered(call, *_rows(call.x, call.input(1)), call.input(2))


def _scattered(call: Call, rows: Value, numbers: Value, updates: Value) -> Value:
    if not updates.size:
        return call.x
    count, reduction = rows.shape[0], call.get("reduction", "none")
    candidates = concatenate([rows, reshape(updates, (-1, *rows.shape[1:]))], 0)
    targets = concatenate([constant(range(count), "int32"), reshape(numbers, [-1])], 0)
    if reduction == "none":
        return reshape(take(candidates, _last_for_each(targets, count), 0), call.x.shape)
    result = _by_segment(_SEGMENT_KERNELS[reduction], candidates, targets, count)
    if reduction == "mean":
        members = _by_segment("SUM", constant(np.ones(targets.size, rows.dtype)), targets, count)
        result = div(result, along(members, 0, rows.rank))
    return reshape(result, call.x.shape)


def _last_for_each(targets: Value, count: int) -> Value:
    order = constant(range(targets.size), "int32")
    if not targets.is_constant:
        return _by_segment("MAX", order, targets, count)
    last = np.zeros(count, np.int32)
    np.maximum.at(last, targets.array, order.array)
    return constant(last)


def _by_segment(kernel: str, rows: Value, segments: Value, count: int) -> Value:
    if rows.dtype not in ("float32", "int32"):
        raise CannotConvertError(f"TFLite cannot combine scattered {rows.dtype}")
    inputs = [placed(stored_as(it, working_type(it))) for it in (rows, segments)]
    shape = (count, *rows.shape[1:])
    return whole(emit_like(f"UNSORTED_SEGMENT_{kernel}", [*inputs, integers([count])], shape))


@family.converts("OneHot", limits="constant depth")
def one_hot(call: Call) -> Value:
    depth, (off, on) = int(call.number(1)), unstack(call.input(2), 0)
    indices = unsqueeze(cast(call.x, "int64"), call["axis"])
    classes = along(constant(range(depth), "int64"), call["axis"], indices.rank)
    if indices.bounds[0] < 0 and call.opset >= 11:
        indices = where(compare("LESS", indices, 0), add(indices, depth), indices)
    return where(compare("EQUAL", indices, classes), on, off)


@family.converts("Compress", limits="constant condition")
def compress(call: Call) -> Value:
    x = reshape(call.x, [-1]) if call.get("axis") is None else call.x
    return take(x, constant(np.flatnonzero(call.numbers(1))), x.axis(call.get("axis", 0)))
