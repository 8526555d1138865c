"""ONNX's tensors: views of a slot, whose order of axes and whose type may be other than ONNX's."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from armnn_deploy.model.graph import Array, Shape
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import UINT8_OFFSET, Grid, Slot, emit, stored

TYPES = ("float32", "bool", "int8", "uint8", "int16", "int32", "int64")
"""Those that a tensor may have at run time. A constant may have any."""

Bounds = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Value:
    slot: Slot
    shape: Shape
    dtype: str
    layout: Shape
    """The axes in the order in which the slot has them, slowest first, whatever its own shape."""
    known_bounds: Bounds | None = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_constant(self) -> bool:
        return self.slot.data is not None

    @property
    def is_integer(self) -> bool:
        return "int" in self.dtype

    @property
    def array(self) -> Array:
        if self.slot.data is None:
            raise CannotConvertError("a parameter of it is known only at run time")
        return self.slot.data

    @property
    def bounds(self) -> Bounds:
        """No element of this integer or boolean tensor lies outside."""
        if self.is_constant and self.size:
            return int(self.array.min()), int(self.array.max())
        return self.known_bounds or limits(self.dtype)

    def axis(self, number: int) -> int:
        if not -self.rank <= number < self.rank:
            raise CannotConvertError(f"a tensor of {self.rank} dimensions has no axis {number}")
        return number % self.rank

    def lies_in(self, layout: Shape) -> bool:
        """Whether that layout is to be had without moving anything."""
        return self.is_constant or self.long_axes(layout) == self.long_axes(self.layout)

    def long_axes(self, axes: Iterable[int]) -> list[int]:
        return [axis for axis in axes if self.shape[axis] != 1]

    def layout_ending_in(self, *axes: int) -> Shape:
        return (*(axis for axis in self.layout if axis not in axes), *axes)


def limits(dtype: str) -> Bounds:
    return (0, 1) if dtype == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def fits(bounds: Bounds, dtype: str) -> bool:
    low, high = limits(dtype)
    return low <= bounds[0] and bounds[1] <= high


def hull(each: Iterable[Bounds]) -> Bounds:
    lows, highs = zip(*each, strict=True)
    return min(lows), max(highs)


def plain_layout(rank: int) -> Shape:
    return tuple(range(rank))


def picked(items: Sequence[int], order: Iterable[int]) -> Shape:
    return tuple(items[position] for position in order)


def whole(slot: Slot) -> Value:
    return Value(slot, slot.shape, slot.dtype, plain_layout(len(slot.shape)))


def constant(values: ArrayLike, dtype: str | None = None, grid: Grid | None = None) -> Value:
    return whole(stored(np.asarray(values, dtype), grid))


def rearranged(x: Value, move: Callable[[Array], Array]) -> Value:
    """A constant with its elements moved. It remembers the grid that they lie on."""
    grid = x.slot.grid
    if grid and not grid.is_per_tensor:
        grid = Grid.fitting(*map(move, grid.spread(x.shape)))
    return constant(move(x.array), grid=grid)


def working_type(*operands: Value) -> str:
    """The type to compute in: for integers int32, unless they may not fit."""
    first = operands[0]
    if not first.is_integer:
        return first.dtype
    return "int32" if all(fits(each.bounds, "int32") for each in operands) else "int64"


def stored_as(x: Value, dtype: str) -> Value:
    """The same numbers in a slot of that type, and without a grid."""
    if x.is_constant:
        return x if x.slot.dtype == dtype else replace(x, slot=stored(x.array.astype(dtype)))
    slot = x.slot
    if grid := slot.grid:
        slot = slot.once(("levels", x.dtype), lambda: _levels(x, grid))
    return replace(x, slot=slot if slot.dtype == dtype else _cast(slot, dtype))


def dequantized(slot: Slot) -> Slot:
    return slot.once("real", lambda: emit("DEQUANTIZE", [slot], Slot("float32", slot.shape)))


def _cast(slot: Slot, dtype: str) -> Slot:
    return slot.once(dtype, lambda: emit("CAST", [slot], Slot(dtype, slot.shape)))


def _levels(x: Value, grid: Grid) -> Slot:
    def then(name: str, slot: Slot, *numbers: float) -> Slot:
        operands = (stored(np.full([1] * len(slot.shape), it, np.float32)) for it in numbers)
        return emit(name, [slot, *operands], Slot("float32", slot.shape))

    zero_point = grid.zero_points[0] + UINT8_OFFSET * (x.dtype == "uint8")
    return then("ADD", then("ROUND", then("DIV", dequantized(x.slot), grid.scales[0])), zero_point)
