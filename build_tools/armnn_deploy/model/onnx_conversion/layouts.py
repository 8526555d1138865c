"""Transposing and reshaping only change the view. Data moves when a kernel needs it elsewhere.

So a network goes channels-last at its first convolution, and stays so until an output is due.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from armnn_deploy.model.graph import Shape, shape_text
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import MAX_RANK, Slot, emit_like, in_shape, integers
from armnn_deploy.model.onnx_conversion.values import Value, picked, plain_layout, rearranged

KERNEL_RANK = 4
"""Every kernel takes this many dimensions."""


def transpose(x: Value, order: Sequence[int]) -> Value:
    if x.is_constant:
        return rearranged(x, lambda array: array.transpose(order))
    return replace(x, shape=picked(x.shape, order), layout=tuple(map(order.index, x.layout)))


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = [axis for axis in range(x.rank) if axis != x.axis(source)]
    order.insert(x.axis(destination), x.axis(source))
    return transpose(x, order)


def reshape(x: Value, sizes: Sequence[int]) -> Value:
    """One size may be -1."""
    rest = x.size // max(1, math.prod(size for size in sizes if size != -1))
    shape = tuple(rest if size == -1 else int(size) for size in sizes)
    if math.prod(shape) != x.size:
        raise CannotConvertError(f"{shape_text(x.shape)} cannot become {shape_text(sizes)}")
    if shape == x.shape:
        return x
    if x.is_constant:
        return rearranged(x, lambda array: array.reshape(shape))
    groups = sorted(_matching_axes(x.shape, shape), key=lambda group: _meeting_place(x, group[0]))
    needed = _with_unit_axes([axis for old, _ in groups for axis in old], x.rank)
    layout = _with_unit_axes([axis for _, new in groups for axis in new], len(shape))
    return replace(x, slot=_arranged(x, needed), shape=shape, layout=layout)


def with_rank(x: Value, rank: int) -> Value:
    return reshape(x, (1,) * (rank - x.rank) + x.shape)


def unsqueeze(x: Value, axis: int) -> Value:
    axis %= x.rank + 1
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def squeeze(x: Value, axes: Collection[int]) -> Value:
    dropped = {x.axis(axis) for axis in axes}
    return reshape(x, [size for axis, size in enumerate(x.shape) if axis not in dropped])


def along(x: Value, axis: int, rank: int) -> Value:
    """A vector, shaped to broadcast along that axis."""
    return reshape(x, [-1 if each == axis % rank else 1 for each in range(rank)])


def placed(x: Value, layout: Shape | None = None, shape: Shape | None = None) -> Slot:
    """A slot with the axes in that order, by default ONNX's, and then reshaped to `shape`."""
    order = plain_layout(x.rank) if layout is None else layout
    final = (picked(x.shape, order) or (1,)) if shape is None else shape
    if x.is_constant:
        return rearranged(x, lambda array: array.transpose(order).reshape(final)).slot
    return in_shape(_arranged(x, order), final)


def common_layout(operands: Sequence[Value]) -> Shape:
    """The one that moves the least data. In a tie, it is not ONNX's: some layer chose the other."""

    def cost(candidate: Value) -> tuple[int, int, bool]:
        moved = sum(each.size for each in operands if not each.lies_in(candidate.layout))
        return moved, -candidate.size, candidate.layout == plain_layout(candidate.rank)

    computed = {
        each.layout: each
        for each in sorted(operands, key=lambda each: each.size)
        if not each.is_constant
    }
    return min(computed.values(), key=cost).layout


class Frame:
    """How a kernel that works along `axes` sees tensors: the others merge if there are many."""

    def __init__(self, layout: Shape, axes: Collection[int]) -> None:
        self.layout = layout
        merges = len(layout) > KERNEL_RANK
        runs = groupby(layout, lambda axis: -1 if merges and axis not in axes else axis)
        self._groups = [list(run) for _, run in runs]

    def shape(self, sizes: Sequence[int]) -> Shape:
        return tuple(math.prod(picked(sizes, group)) for group in self._groups)

    def position(self, axis: int) -> int:
        return self._groups.index([axis])

    def each(self, by_axis: Sequence[int]) -> Shape:
        """Parameters for each dimension. Axes that merge must have the same."""
        return tuple(by_axis[group[0]] for group in self._groups)

    def slot(self, x: Value) -> Slot:
        return placed(x, self.layout, self.shape(x.shape))

    def result(
        self, name: str, x: Value, parameters: Sequence[Slot], shape: Shape, **options: object
    ) -> Value:
        slot = emit_like(name, [self.slot(x), *parameters], self.shape(shape), **options)
        return replace(x, slot=slot, shape=shape, layout=self.layout)


def _matching_axes(old: Shape, new: Shape) -> Iterator[tuple[list[int], list[int]]]:
    """The shortest runs of axes that span the same elements in both shapes."""
    olds, news = ((axis for axis, size in enumerate(it) if size != 1) for it in (old, new))
    for first in olds:
        before, after = [first], [next(news)]
        while excess := math.prod(picked(old, before)) - math.prod(picked(new, after)):
            if excess > 0:
                after.append(next(news))
            else:
                before.append(next(olds))
        yield before, after


def _meeting_place(x: Value, axes: list[int]) -> int:
    """Axes that merge must lie together: in front with a batch, or else where the longest is."""
    if x.layout[0] == axes[0] == 0:
        return 0
    return x.layout.index(max(reversed(axes), key=x.shape.__getitem__))


def _with_unit_axes(long_axes: list[int], rank: int) -> Shape:
    """The batch goes first, and any other axis of size 1 beside its neighbour."""
    if long_axes == sorted(long_axes):
        return plain_layout(rank)
    layout, last = list(long_axes), max(long_axes)
    for axis in reversed(range(last)):
        if axis not in layout:
            layout.insert(layout.index(axis + 1) if axis else 0, axis)
    for axis in range(last + 1, rank):
        layout.insert(layout.index(axis - 1) + 1, axis)
    return tuple(layout)


def _arranged(x: Value, layout: Shape) -> Slot:
    if x.lies_in(layout):
        return x.slot
    sizes = picked(x.shape, x.layout)
    order = tuple(map(x.layout.index, layout))
    fewest = _merged(sizes, order)
    if sizes != x.slot.shape or x.rank > KERNEL_RANK:
        sizes, order = fewest
    return x.slot.once(fewest, lambda: _transposed(x.slot, sizes, order))


def _merged(sizes: Shape, order: Shape) -> tuple[Shape, Shape]:
    """The same transposition in the fewest dimensions."""
    long_axes = [axis for axis, size in enumerate(sizes) if size != 1]
    moved = [axis for axis in order if axis in long_axes]
    runs = groupby(moved, lambda axis: long_axes.index(axis) - moved.index(axis))
    after = [list(run) for _, run in runs]
    before = sorted(after)
    return tuple(math.prod(picked(sizes, run)) for run in before), tuple(map(before.index, after))


def _transposed(slot: Slot, sizes: Shape, order: Shape) -> Slot:
    if len(sizes) <= MAX_RANK:
        operands = [in_shape(slot, sizes), integers(order)]
        return emit_like("TRANSPOSE", operands, picked(sizes, order))
    # Bringing two axes together makes them one.
    first = [axis for axis in range(len(sizes)) if axis != order[-2]]
    first.insert(first.index(order[-1]), order[-2])
    nearer = _transposed(slot, *_merged(sizes, tuple(first)))
    return _transposed(nearer, *_merged(picked(sizes, first), tuple(map(first.index, order))))
