"""A TFLite model as plain records, and the parts that can be cut from it."""

import copy
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armnn_deploy.base.text import some_of

Array = NDArray[Any]
Shape = tuple[int, ...]
Values = dict[int, Array]
"""Tensors by number. The first axis of each array counts the samples."""

DETECTION = "TFLite_Detection_PostProcess"
_WEIGHTED = ("CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV", "BATCH_MATMUL", "SEQUENCE_LSTM")

NUMERIC_TYPES = frozenset(
    {"bool", "float16", "float32", "float64"}
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
)


def shape_text(shape: Iterable[object]) -> str:
    return f"[{','.join(map(str, shape))}]"


def some(items: Sequence[object], limit: int = 6) -> str:
    # Converters join the names of all that they fuse, which can come to a page.
    return some_of((t if len(t) <= 80 else f"{t[:38]}...{t[-39:]}" for t in map(str, items)), limit)


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    dtype: str
    shape: Shape
    signature: Shape
    """The shape with -1 for each dimension that the exporter left open; may be empty."""
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    quantized_axis: int
    data: memoryview | None
    variable: bool
    source: Any
    """The schema's own record, for the fields that are only copied."""

    def __str__(self) -> str:
        return self.dtype + shape_text(self.shape)

    @property
    def size(self) -> int:
        return math.prod(abs(length) for length in self.shape)

    @property
    def quantized(self) -> bool:
        return "int" in self.dtype and any(self.scales)

    def real(self, values: Array) -> Array:
        """The numbers that quantised `values` of this tensor stand for."""
        later_axes = [1] * (len(self.shape) - 1 - self.quantized_axis)
        zeros = np.reshape(self.zero_points or (0,), (-1, *later_axes))
        scales = np.reshape(self.scales, (-1, *later_axes))
        if len(self.scales) == 1:
            zeros, scales = zeros.flat[0], scales.flat[0]
        return np.asarray((values.astype(np.float64) - zeros) * scales, np.float32)


@dataclass(frozen=True, eq=False)
class Operator:
    index: int
    """Its number in the user's file, which it keeps in every part cut from that."""
    name: str
    """As the schema names it; for a custom operator, its custom code."""
    custom: bool
    operands: tuple[int, ...]
    """Input tensors by position, with -1 for an optional one that is absent."""
    outputs: tuple[int, ...]
    options: Mapping[str, object]
    source: Any
    code: Any

    def __str__(self) -> str:
        return f"operator {self.index} ({self.name})"

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(tensor for tensor in self.operands if tensor >= 0)

    @property
    def is_weighted(self) -> bool:
        """Whether its results are sums of products."""
        return self.name.endswith(_WEIGHTED)


@dataclass(frozen=True, eq=False)
class Graph:
    tensors: tuple[Tensor, ...]
    operators: tuple[Operator, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    others: tuple["Graph", ...] = ()
    """The further subgraphs, which control flow calls by number."""
    original: bytes | None = field(default=None, init=False, repr=False)
    """The file that this was read from. Every altered copy is without one."""

    @cached_property
    def producers(self) -> dict[int, Operator]:
        return {tensor: op for op in self.operators for tensor in op.outputs}

    @cached_property
    def used(self) -> dict[int, Tensor]:
        flowing = [tensor for op in self.operators for tensor in (*op.inputs, *op.outputs)]
        return {number: self.tensors[number] for number in (*self.inputs, *flowing, *self.outputs)}

    @cached_property
    def constants(self) -> frozenset[int]:
        """The stored tensors, and those computed from them alone, such as unpacked weights."""
        known = {number for number, tensor in enumerate(self.tensors) if tensor.data is not None}
        known -= {*self.inputs}
        for op in self.operators:
            if op.inputs and known.issuperset(op.inputs):
                known.update(op.outputs)
        return frozenset(known)

    @cached_property
    def working_operators(self) -> tuple[Operator, ...]:
        """Those that do more than prepare constants."""
        constants = self.constants - {*self.outputs}
        return tuple(
            op for op in self.operators if not (op.outputs and constants.issuperset(op.outputs))
        )

    @cached_property
    def shape_arithmetic(self) -> frozenset[Operator]:
        """The operators whose results follow from the sizes of tensors, whatever their values."""
        sizes: set[int] = set()
        for op in self.operators:
            unknown = {*op.inputs} - self.constants
            follows = op.name in ("SHAPE", "RANK") or (unknown and unknown <= sizes)
            if follows and {*op.outputs}.isdisjoint(self.outputs):
                sizes.update(op.outputs)
        return frozenset(self.producers[tensor] for tensor in sizes)

    def ancestors(self, tensors: Iterable[int], through: Collection[int]) -> Iterator[Operator]:
        """The operators behind `tensors`, following only the tensors in `through`."""
        pending, seen = list(tensors), set()
        while pending:
            tensor = pending.pop()
            if tensor in through and tensor not in seen and tensor in self.producers:
                seen.add(tensor)
                yield self.producers[tensor]
                pending += self.producers[tensor].inputs

    def part(self, chosen: Iterable[Operator]) -> "Graph":
        """These operators as a model of their own: what crosses the cut is an input or output."""
        kept = set(chosen)
        kept.update(self.ancestors([t for op in kept for t in op.inputs], self.constants))
        operators = tuple(op for op in self.operators if op in kept)
        made = {tensor for op in operators for tensor in op.outputs}
        used = dict.fromkeys(tensor for op in operators for tensor in op.inputs)
        supplied = {*self.inputs, *self.producers} - made
        wanted = {t for op in self.operators if op not in kept for t in op.inputs}
        wanted = (wanted - self.constants) | {*self.outputs}
        outputs: list[int] = []
        for op in operators:
            leaving = [tensor for tensor in op.outputs if tensor in wanted]
            is_dead_end = not leaving and used.keys().isdisjoint(op.outputs)
            outputs += op.outputs if is_dead_end else leaving
        calls = any("subgraph" in option for op in operators for option in op.options)
        return Graph(
            self.tensors,
            operators,
            tuple(tensor for tensor in used if tensor in supplied),
            tuple(outputs),
            self.others if calls else (),
        )

    def with_tensors(self, changed: Mapping[int, Tensor]) -> "Graph":
        tensors = tuple(changed.get(number, tensor) for number, tensor in enumerate(self.tensors))
        return replace(self, tensors=tensors)

    def with_input_shapes(self, shapes: Mapping[int, Shape]) -> "Graph":
        return self.with_tensors(
            {n: replace(self.tensors[n], shape=shape) for n, shape in shapes.items()}
        )

    def tapped(self, hidden: Collection[int] = ()) -> "Graph":
        """The same model, giving out every tensor that it computes except the `hidden` ones."""
        taps = [t for t in self.producers if t not in hidden and t not in self.constants]
        return replace(self, outputs=tuple(dict.fromkeys([*self.outputs, *taps])))

    def work(self, op: Operator) -> int:
        """Roughly how many multiplications or other steps `op` takes."""
        sizes = [self.tensors[tensor].size for tensor in (*op.inputs, *op.outputs)]
        if len(op.inputs) < 2 or not op.outputs:
            return sum(sizes)
        first, weights = (self.tensors[tensor] for tensor in op.inputs[:2])
        output = self.tensors[op.outputs[0]]
        if op.name in ("CONV_2D", "CONV_3D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
            return output.size * weights.size // max((1, *output.shape[-1:]))
        if op.name == "TRANSPOSE_CONV":
            return sizes[2] * weights.size // max((1, *weights.shape[-1:]))
        if op.name == "BATCH_MATMUL":
            return output.size * max((1, *first.shape[-1:]))
        if "SEQUENCE" in op.name:
            return sum(sizes) * first.size // max((1, *first.shape[-1:]))
        return sum(sizes)

    @cached_property
    def total_work(self) -> int:
        return sum(map(self.work, self.operators))

    def describe(self, op: Operator) -> str:
        """`operator 3 (ADD): int8[1,8], int8[8] -> int8[1,8]`, with its parameters."""

        def operand(number: int) -> str:
            tensor = self.tensors[number]
            is_parameter = tensor.dtype in ("int32", "int64") and not tensor.quantized
            if tensor.data is not None and is_parameter and len(tensor.data) <= 64:
                return f"{tensor}={shape_text(np.frombuffer(tensor.data, tensor.dtype))}"
            return str(tensor)

        flow = " -> ".join(", ".join(map(operand, side)) for side in (op.inputs, op.outputs))
        options = ", ".join(f"{name}={value}" for name, value in op.options.items())
        return f"{op}: {flow}" + (f"; {options}" if options else "")


def side_by_side(parts: Iterable[Graph]) -> Graph:
    """One model of parts that share no tensor. Operators keep their `index`."""
    tensors: list[Tensor] = []
    operators: list[Operator] = []
    inputs: list[int] = []
    outputs: list[int] = []
    for part in parts:
        inner = {op: _intermediates(op) for op in part.operators}
        used = dict.fromkeys([*part.used, *(number for each in inner.values() for number in each)])
        new = {-1: -1} | {old: len(tensors) + position for position, old in enumerate(used)}
        tensors += (part.tensors[old] for old in used)
        for op in part.operators:
            source = copy.copy(op.source)
            source.intermediates = [new[old] for old in inner[op]]
            reads, writes = (tuple(new[old] for old in side) for side in (op.operands, op.outputs))
            operators.append(replace(op, operands=reads, outputs=writes, source=source))
        inputs += (new[old] for old in part.inputs)
        outputs += (new[old] for old in part.outputs)
    return Graph(tuple(tensors), tuple(operators), tuple(inputs), tuple(outputs))


def _intermediates(op: Operator) -> list[int]:
    return [] if op.source.intermediates is None else list(map(int, op.source.intermediates))
