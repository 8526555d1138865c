"""Selecting, joining, padding and repeating elements, in the layout that they have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from armnn_deploy.model.graph import Shape
from armnn_deploy.model.onnx_conversion.layouts import (
    KERNEL_RANK,
    Frame,
    common_layout,
    placed,
    reshape,
    unsqueeze,
    with_rank,
)
from armnn_deploy.model.onnx_conversion.steps import emit_like, integers, stored
from armnn_deploy.model.onnx_conversion.values import (
    Value,
    constant,
    hull,
    rearranged,
    stored_as,
    working_type,
)

Pads = Mapping[int, tuple[int, int]]
"""By axis, how many elements go before and after. A negative number removes some."""


def resized(shape: Shape, sizes: Mapping[int, int]) -> Shape:
    return tuple(sizes.get(axis, size) for axis, size in enumerate(shape))


def select(x: Value, ranges: Mapping[int, range]) -> Value:
    """Only these positions along these axes."""
    ranges = {axis: it for axis, it in ranges.items() if it != range(x.shape[axis])}
    shape = resized(x.shape, {axis: len(it) for axis, it in ranges.items()})
    if 0 in shape:
        return constant(np.empty(shape, x.dtype))
    if x.is_constant or (x.rank > KERNEL_RANK and len(ranges) > 1):
        for axis, positions in ranges.items():
            x = _take_stored(x, positions, axis) if x.is_constant else select(x, {axis: positions})
        return x
    if backwards := [axis for axis, it in ranges.items() if it.step < 0 and len(it) > 1]:
        axis = backwards[0]
        return reverse(select(x, {**ranges, axis: ranges[axis][::-1]}), axis)
    if not ranges:
        return x
    frame = Frame(x.layout, ranges)
    every = [ranges.get(axis, range(1)) for axis in range(x.rank)]
    starts = frame.each([it[0] for it in every])
    strides = frame.each([it.step if len(it) > 1 else 1 for it in every])
    sizes = frame.shape(shape)
    if max(strides) == 1:
        return frame.result("SLICE", x, [integers(starts), integers(sizes)], shape)
    ends = np.add(starts, np.multiply(np.subtract(sizes, 1), strides)) + 1
    return frame.result("STRIDED_SLICE", x, [*map(integers, (starts, ends, strides))], shape)


def split(x: Value, sizes: Sequence[int], axis: int) -> list[Value]:
    ends = np.cumsum(sizes).tolist()
    return [select(x, {axis: range(end - n, end)}) for end, n in zip(ends, sizes, strict=True)]


def unstack(x: Value, axis: int) -> list[Value]:
    rest = x.shape[:axis] + x.shape[axis + 1 :]
    return [reshape(each, rest) for each in split(x, [1] * x.shape[axis], axis)]


def reverse(x: Value, axis: int) -> Value:
    if x.is_constant or x.shape[axis] == 1:
        return select(x, {axis: range(x.shape[axis])[::-1]})
    frame = Frame(x.layout, [axis])
    return frame.result("REVERSE_V2", x, [integers([frame.position(axis)])], x.shape)


def take(x: Value, indices: Value, axis: int) -> Value:
    """ONNX's Gather, for indices that are not negative."""
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    if not indices.size or not x.size:
        return constant(np.empty(shape, x.dtype))
    if indices.is_constant:
        positions = indices.array.ravel().tolist()
        if x.is_constant:
            return reshape(_take_stored(x, positions, axis), shape)
        stride = (positions[1] - positions[0] if len(positions) > 1 else 0) or 1
        evenly = range(positions[0], positions[0] + stride * len(positions), stride)
        if positions == list(evenly):
            return reshape(select(x, {axis: evenly}), shape)
    if x.dtype == "int64" and x.is_constant:
        x = replace(stored_as(x, working_type(x)), known_bounds=x.bounds)
    frame = Frame(x.layout, [axis])
    flat = placed(stored_as(indices, "int32"), shape=(indices.size,))
    taken = resized(x.shape, {axis: indices.size})
    return reshape(frame.result("GATHER", x, [flat], taken, axis=frame.position(axis)), shape)


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    parts = [each for each in parts if each.size] or parts
    first = parts[0]
    if len(parts) == 1:
        return first
    if all(each.is_constant for each in parts):
        return constant(np.concatenate([each.array for each in parts], axis), first.dtype)
    bounds = hull(each.bounds for each in parts) if first.is_integer else None
    if len({(each.slot.dtype, each.slot.grid) for each in parts}) > 1:
        storage = working_type(*parts)
        parts = [stored_as(each, storage) for each in parts]
    frame = Frame(common_layout(parts), [axis])
    shape = resized(first.shape, {axis: sum(each.shape[axis] for each in parts)})
    slots = [frame.slot(each) for each in parts]
    slot = emit_like("CONCATENATION", slots, frame.shape(shape), axis=frame.position(axis))
    return Value(slot, shape, first.dtype, frame.layout, bounds)


def stack(parts: Sequence[Value], axis: int) -> Value:
    return concatenate([unsqueeze(each, axis) for each in parts], axis % (parts[0].rank + 1))


def pad(x: Value, pads: Pads, fill: float = 0) -> Value:
    shape = resized(x.shape, {axis: x.shape[axis] + sum(it) for axis, it in pads.items()})
    x, pads = _cropped(x, pads)
    if not x.size:
        return constant(np.full(shape, fill), x.dtype)
    if not pads:
        return x
    if x.is_constant:
        widths = [pads.get(axis, (0, 0)) for axis in range(x.rank)]
        return constant(np.pad(x.array, widths, constant_values=fill), x.dtype)
    if x.dtype == "bool":
        numbers = replace(stored_as(x, "int32"), dtype="int32")
        return replace(stored_as(pad(numbers, pads, fill), "bool"), dtype="bool")
    if x.is_integer:
        x = replace(x, known_bounds=hull([x.bounds, (int(fill), int(fill))]))
        x = stored_as(x, working_type(x))
    if x.rank > KERNEL_RANK and len(pads) > 1:
        for axis, widths_of_axis in pads.items():
            x = pad(x, {axis: widths_of_axis}, fill)
        return x
    return _padded("PADV2", x, pads, fill) if fill else _padded("PAD", x, pads)


def pad_from_itself(x: Value, pads: Pads, mode: str) -> Value:
    """The mode is `reflect`, `edge` or `wrap`."""
    x, pads = _cropped(x, pads)
    is_narrow = all(max(widths) < x.shape[axis] for axis, widths in pads.items())
    if pads and mode == "reflect" and is_narrow and x.dtype == "float32" and x.rank <= KERNEL_RANK:
        return _padded("MIRROR_PAD", x, pads)
    for axis, widths in pads.items():
        positions = np.pad(np.arange(x.shape[axis]), widths, mode)  # type: ignore[call-overload]
        x = take(x, constant(positions), axis)
    return x


def broadcast_to(x: Value, shape: Shape) -> Value:
    if x.is_constant or 0 in shape:
        source = x.array if x.is_constant else np.empty((), x.dtype)
        return constant(np.broadcast_to(source, shape), x.dtype)
    x = with_rank(x, len(shape))
    return tile(x, [new // old for old, new in zip(x.shape, shape, strict=True)])


def tile(x: Value, repeats: Sequence[int]) -> Value:
    shape = tuple(size * count for size, count in zip(x.shape, repeats, strict=True))
    if x.is_constant or 0 in shape:
        return constant(np.tile(x.array, repeats) if x.is_constant else np.empty(shape), x.dtype)
    axes = [axis for axis, count in enumerate(repeats) if count > 1]
    if axes and x.slot.dtype == "int16":
        x = stored_as(x, "int32")
    for group in [[axis] for axis in axes] if x.rank > KERNEL_RANK else filter(None, [axes]):
        frame = Frame(x.layout, group)
        counts = frame.each([repeats[axis] if axis in group else 1 for axis in range(x.rank)])
        grown = resized(x.shape, {axis: shape[axis] for axis in group})
        x = frame.result("TILE", x, [integers(counts)], grown)
    return x


def _take_stored(x: Value, positions: Sequence[int], axis: int) -> Value:
    taken = rearranged(x, lambda array: array.take(positions, axis))
    return replace(taken, dtype=x.dtype)


def _cropped(x: Value, pads: Pads) -> tuple[Value, Pads]:
    kept = {
        axis: range(max(0, -a), max(0, x.shape[axis] + min(0, b))) for axis, (a, b) in pads.items()
    }
    added = {axis: (max(0, a), max(0, b)) for axis, (a, b) in pads.items() if max(a, b) > 0}
    return select(x, kept), added


def _padded(name: str, x: Value, pads: Pads, *fill: float) -> Value:
    frame = Frame(x.layout, pads)
    sides = zip(*(pads.get(axis, (0, 0)) for axis in range(x.rank)), strict=True)
    widths = integers(np.transpose([frame.each(side) for side in sides]))
    shape = resized(x.shape, {axis: x.shape[axis] + sum(it) for axis, it in pads.items()})
    numbers = (stored(np.array([each], x.slot.dtype)) for each in fill)
    return frame.result(name, x, [widths, *numbers], shape)
