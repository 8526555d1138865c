"""A TFLite model as plain records, and the parts that can be cut from it."""

import copy
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armnn_deploy.base.text import some_of
from armnn_deploy.model.onnx_conversion.provenance import Node

Array = NDArray[Any]
Shape = tuple[int, ...]
Values = dict[int, Array]
"""Tensors by number. The first axis of each array counts the samples.

A tensor whose shape varies has a single row, with the values of all samples one after another.
"""

DETECTION = "TFLite_Detection_PostProcess"
_WEIGHTED = ("CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV", "BATCH_MATMUL", "LSTM", "RNN", "SVDF")
_RANDOM = ("MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM")
_USUAL_ITERATIONS = 32

NUMERIC_TYPES = frozenset(
    {"bool", "float16", "float32", "float64", "complex64", "complex128"}
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
)


def shape_text(shape: Iterable[object]) -> str:
    return f"[{','.join(map(str, shape))}]"


def some(items: Sequence[object], limit: int = 6) -> str:
    # Converters join the names of all that they fuse, which can come to a page.
    return some_of((t if len(t) <= 80 else f"{t[:38]}...{t[-39:]}" for t in map(str, items)), limit)


def node_label(node: Node) -> str:
    return f"{node.index} '{node.name}'" if node.name else str(node.index)


def node_text(node: Node) -> str:
    return f"node {node_label(node)} ({node.op_type})"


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
    varies: bool = False
    """Its shape is known only at run time."""

    def __str__(self) -> str:
        return self.dtype + shape_text(self.shape)

    @property
    def size(self) -> int:
        return math.prod(abs(length) for length in self.shape)

    @property
    def is_array(self) -> bool:
        """Numbers in a fixed shape: what can be drawn, compared and handed over."""
        return self.dtype in NUMERIC_TYPES and not self.varies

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
    subgraph: int = 0
    """Like `index`, as in the user's file."""
    origin: Node | None = None
    """The node of the user's ONNX file. `index` and `subgraph` are then of its conversion."""

    def __str__(self) -> str:
        if self.origin:
            return f"{self.name} for {node_text(self.origin)}"
        where = f" of subgraph {self.subgraph}" if self.subgraph else ""
        return f"operator {self.index}{where} ({self.name})"

    @property
    def number(self) -> int:
        """By which the user knows it."""
        return self.origin.index if self.origin else self.index

    @property
    def callees(self) -> tuple[int, ...]:
        """The numbers of the subgraphs that it runs."""
        named = (value for name, value in self.options.items() if "subgraph" in name)
        return tuple(number for number in named if isinstance(number, int))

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

    @property
    def subgraphs(self) -> tuple["Graph", ...]:
        return (self, *self.others)

    def called_by(self, operators: Iterable[Operator]) -> dict[int, "Graph"]:
        """By number, the subgraphs that these operators run, at any depth."""
        found: dict[int, Graph] = {}
        pending = [number for op in operators for number in op.callees]
        while pending:
            if (number := pending.pop()) not in found and 0 < number <= len(self.others):
                found[number] = self.others[number - 1]
                pending += (it for op in found[number].operators for it in op.callees)
        return found

    def subgraph(self, number: int) -> "Graph":
        """As a model of its own, which can call the others."""
        return replace(self.subgraphs[number], others=self.others) if number else self

    @cached_property
    def resource_users(self) -> tuple[Operator, ...]:
        """The operators that work on variables or hash tables, or call a subgraph that does."""

        def has_resources(graph: Graph) -> bool:
            return any(tensor.dtype == "resource" for tensor in graph.used.values())

        return tuple(
            op
            for op in self.operators
            if any(self.tensors[n].dtype == "resource" for n in (*op.inputs, *op.outputs))
            or any(map(has_resources, self.called_by([op]).values()))
        )

    @cached_property
    def stateful_operators(self) -> frozenset[Operator]:
        """Those whose results may depend on the inferences before."""

        def keeps_state(graph: Graph, op: Operator) -> bool:
            return op.name in _RANDOM or any(graph.tensors[n].variable for n in op.inputs)

        def runs_any(op: Operator) -> bool:
            called = self.called_by([op]).values()
            return any(keeps_state(graph, inner) for graph in called for inner in graph.operators)

        own = (op for op in self.operators if keeps_state(self, op) or runs_any(op))
        return frozenset((*own, *self.resource_users))

    @cached_property
    def numbered(self) -> Mapping[int, list[Operator]]:
        """By `index`, which the copies of an operator share."""
        found = defaultdict(list)
        for op in self.operators:
            found[op.index].append(op)
        return found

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
            if op.inputs and known.issuperset(op.inputs) and op not in self.stateful_operators:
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
            if op.name in ("SHAPE", "RANK"):
                follows = not any(self.tensors[tensor].varies for tensor in op.inputs)
            else:
                follows = bool(unknown) and unknown <= sizes and op not in self.stateful_operators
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
        """These operators as a model of their own: what crosses the cut is an input or output.

        Only arrays can cross it, so the part may have more operators than were chosen.
        """
        kept = set(chosen)
        while not kept >= (needed := self._needed_by(kept)):
            kept |= needed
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
        return Graph(
            self.tensors,
            operators,
            tuple(tensor for tensor in used if tensor in supplied),
            tuple(tensor for tensor in outputs if self.tensors[tensor].dtype in NUMERIC_TYPES),
            self.others if any(op.callees for op in operators) else (),
        )

    def _needed_by(self, operators: set[Operator]) -> set[Operator]:
        needed = {*self.ancestors([t for op in operators for t in op.inputs], self._uncuttable)}
        shares_state = not operators.isdisjoint(self.resource_users)
        return needed | {*(self.resource_users if shares_state else ())}

    @cached_property
    def _uncuttable(self) -> frozenset[int]:
        return self.constants | {n for n in self.producers if not self.tensors[n].is_array}

    def without(self, operators: Collection[Operator]) -> "Graph":
        """What these operators compute is an input instead."""
        if not operators:
            return self
        supplied = (tensor for op in self.operators if op in operators for tensor in op.outputs)
        remaining = tuple(op for op in self.operators if op not in operators)
        return replace(self, operators=remaining, inputs=(*self.inputs, *supplied))

    def with_tensors(self, changed: Mapping[int, Tensor]) -> "Graph":
        tensors = tuple(changed.get(number, tensor) for number, tensor in enumerate(self.tensors))
        return replace(self, tensors=tensors)

    def with_input_shapes(self, shapes: Mapping[int, Shape]) -> "Graph":
        return self.with_tensors(
            {n: replace(self.tensors[n], shape=shape) for n, shape in shapes.items()}
        )

    def tapped(self, hidden: Collection[int] = ()) -> "Graph":
        """The same model, giving out every array that it computes except the `hidden` ones."""
        taps = [t for t in self.producers if t not in hidden and t not in self._uncuttable]
        return replace(self, outputs=tuple(dict.fromkeys([*self.outputs, *taps])))

    def work(self, op: Operator) -> int:
        """Roughly how many multiplications or other steps `op` takes."""
        sizes = [self.tensors[tensor].size for tensor in (*op.inputs, *op.outputs)]
        if op.callees:
            once = sum(graph.total_work for graph in self.called_by([op]).values())
            return once * (_USUAL_ITERATIONS if op.name == "WHILE" else 1)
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
        if op.name == "SVDF":
            return sum(sizes) * first.shape[0]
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
