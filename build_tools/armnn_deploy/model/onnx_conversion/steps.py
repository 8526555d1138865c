"""TFLite's operators and tensors while they can still change: steps, and the slots between them.

A slot knows the step that fills it, so a model is whatever its outputs lead back to.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from armnn_deploy.model.graph import Array, Shape
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError, Counterpart, Node

MAX_RANK = 5
UINT8_OFFSET = 128


@dataclass(frozen=True)
class Grid:
    """The real numbers that 8 bits stand for. Zero points are those for int8, even in uint8."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int = 0

    @staticmethod
    def fitting(scales: Array, zero_points: Array) -> "Grid | None":
        """From a value for each element, if they vary along one axis at most."""
        varying = [
            axis
            for axis in range(scales.ndim)
            if any((each != each.take([0], axis)).any() for each in (scales, zero_points))
        ]
        if len(varying) > 1 or not scales.size or not (scales > 0).all():
            return None
        line = tuple(slice(None) if axis in varying else slice(1) for axis in range(scales.ndim))
        along = (tuple(np.ravel(each[line]).tolist()) for each in (scales, zero_points))
        return Grid(next(along), next(along), varying[0] if varying else 0)

    @property
    def is_per_tensor(self) -> bool:
        return len(self.scales) == 1

    def spread(self, shape: Shape) -> tuple[Array, Array]:
        """The scale and the zero point of each element."""
        column = () if self.is_per_tensor else (-1, *[1] * (len(shape) - 1 - self.axis))
        scales, zero_points = np.array(self.scales), np.array(self.zero_points, np.int16)
        return (
            np.broadcast_to(scales.astype(np.float32).reshape(column), shape),
            np.broadcast_to(zero_points.reshape(column), shape),
        )


@dataclass(eq=False)
class Slot:
    dtype: str
    shape: Shape
    grid: Grid | None = None
    """Of 8-bit integers, what they stand for. Of a float constant, what it was unpacked from."""
    data: Array | None = None
    step: "Step | None" = field(default=None, repr=False)
    holds: Counterpart | None = None
    erf_of: "Slot | None" = field(default=None, repr=False)
    """TFLite has no such operator, so the steps do not show it."""
    is_unread_input: bool = False
    """So it can still be given a grid."""
    derived: dict[Hashable, "Slot"] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def once(self, key: Hashable, make: Callable[[], "Slot"]) -> "Slot":
        """Another form of these values, which all who need it share."""
        if key not in self.derived:
            self.derived[key] = make()
        return self.derived[key]

    def made_by(self, *names: str) -> "Step | None":
        return self.step if self.step and self.step.name in names else None


@dataclass(frozen=True)
class Routine:
    """A subgraph."""

    inputs: list[Slot]
    outputs: list[Slot]


@dataclass(eq=False)
class Step:
    name: str
    inputs: list[Slot]
    outputs: list[Slot]
    options: dict[str, Any] = field(default_factory=dict)
    """Named as in the schema."""
    routines: dict[str, Routine] = field(default_factory=dict)
    """Those that it runs, by the option that gives their number."""
    origin: Node | None = None

    def __post_init__(self) -> None:
        if self.name != "RESHAPE" and any(len(slot.shape) > MAX_RANK for slot in self.outputs):
            raise CannotConvertError(f"it needs more than {MAX_RANK} dimensions")
        for slot in self.outputs:
            slot.step = self
        for slot in self.inputs:
            slot.is_unread_input = False


def stored(array: Array, grid: Grid | None = None) -> Slot:
    return Slot(array.dtype.name, array.shape, grid, array)


def integers(values: object) -> Slot:
    return stored(np.array(values, np.int32))


def emit(name: str, inputs: Sequence[Slot], result: Slot, **options: Any) -> Slot:
    Step(name, list(inputs), [result], options)
    return result


def emit_like(name: str, inputs: Sequence[Slot], shape: Shape, **options: Any) -> Slot:
    """The result has the type and the grid of the first input."""
    first = inputs[0]
    grid = None if first.dtype == "float32" else first.grid
    return emit(name, inputs, Slot(first.dtype, shape, grid), **options)


def in_shape(slot: Slot, shape: Shape) -> Slot:
    if slot.shape == shape:
        return slot
    if step := slot.made_by("RESHAPE"):
        return in_shape(step.inputs[0], shape)
    return slot.once(shape, lambda: copied(slot, shape))


def copied(slot: Slot, shape: Shape) -> Slot:
    return emit_like("RESHAPE", [slot, integers(shape)], shape, newShape=shape)


def steps_behind(slots: Iterable[Slot], *, only_new: bool = False) -> list[Step]:
    """Each after those that it reads from. A new step is one without an origin."""
    found: list[Step] = []
    seen: set[Step] = set()
    pending = [(slot.step, False) for slot in slots][::-1]
    while pending:
        step, is_ready = pending.pop()
        if step and is_ready:
            found.append(step)
        elif step and step not in seen and not (only_new and step.origin):
            seen.add(step)
            pending += [(step, True), *((slot.step, False) for slot in reversed(step.inputs))]
    return found


def attribute(slots: Iterable[Slot], origin: Node | None) -> None:
    for step in steps_behind(slots, only_new=True):
        step.origin = origin


def sole_readers(outputs: Sequence[Slot]) -> dict[Slot, Step]:
    """The slots that one step reads and nothing else needs."""
    readers = defaultdict(list)
    for step in steps_behind(outputs):
        for slot in step.inputs:
            readers[slot].append(step)
    return {slot: it[0] for slot, it in readers.items() if len(it) == 1 and slot not in outputs}
