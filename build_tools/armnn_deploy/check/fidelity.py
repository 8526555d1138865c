"""Holding a conversion to ONNX Runtime, node by node.

The operators that stand for a node get the very inputs that it had in ONNX Runtime, so the
difference is theirs alone, however much the network amplifies it later.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding
from armnn_deploy.check import samples, tolerance
from armnn_deploy.check.checked_model import Deviation, Reproducer
from armnn_deploy.check.reproducer import conversion_reproducer
from armnn_deploy.model.graph import Array, Graph, Tensor, Values, node_text, shape_text, some
from armnn_deploy.model.litert import LiteRt, RefusedError, no_reference
from armnn_deploy.model.onnx_conversion.provenance import Counterpart, Node
from armnn_deploy.model.onnx_source.onnx_runtime import OnnxRuntime
from armnn_deploy.model.onnx_source.source import Source, conversion_fault

ONNX_RUNTIME = "ONNX Runtime"
# ONNX Runtime computes these as the difference of numbers near 1, however small the result.
_PRECISE_AS_ONE = {"ELU", "GELU", "LOGISTIC", "TANH", "UNIDIRECTIONAL_SEQUENCE_LSTM"}
_LAST_BITS = 4
# These round to whole numbers, also where the tensor that holds them has no scale.
_QUANTISES = re.compile("(Dynamic)?QuantizeLinear|QLinear.*|QGemm")


@dataclass(frozen=True)
class Fidelity:
    known: Values = field(default_factory=dict)
    """Every tensor of every sample, as ONNX Runtime has it. Empty if that refuses the model."""
    objections: tuple[Finding, ...] = ()
    """Why that may prove nothing."""
    fault: Finding | None = None
    reproducer: Reproducer | None = None
    errors: Mapping[int, Deviation] = field(default_factory=dict)
    """By node, its conversion's own."""
    outputs: Mapping[int, str] = field(default_factory=dict)
    """By node, the types and shapes of what it writes."""


class _Disagreement(Exception):
    def __init__(self, what: str, unit: Graph | None = None, got: Values | None = None) -> None:
        super().__init__(what)
        self.unit, self.got = unit, got or {}


def fidelity_of(graph: Graph, source: Source, own_samples: Values | None) -> Fidelity:
    with OnnxRuntime(source, graph) as reference:
        try:
            run = partial(reference.run, source.outputs)
            inputs = samples.liveliest(graph, partial(source.drawn, graph), run)
            names = [*source.outputs, *(it.name for it in source.counterparts.values())]
            theirs = reference.run(names, inputs)
        except RefusedError as refusal:
            return Fidelity(objections=(no_reference(str(refusal), ONNX_RUNTIME),))
        if own_samples:
            inputs = samples.joined([own_samples, inputs])
            try:
                theirs = reference.run(names, inputs)
            except RefusedError as refusal:
                raise InputError(
                    f"{ONNX_RUNTIME} runs the model, but not on the given input: {refusal}",
                    "Check its values: an index may be out of range.",
                ) from refusal
    with LiteRt() as litert:
        return _Judge(graph, source, theirs, litert, dict(inputs)).whole()


@dataclass
class _Judge:
    graph: Graph
    source: Source
    theirs: Mapping[str, Array]
    litert: LiteRt
    known: Values
    errors: dict[int, Deviation] = field(default_factory=dict)
    inner: Values = field(default_factory=dict)
    """The tensors that the user's file does not have, from the known ones before them."""

    def whole(self) -> Fidelity:
        graph, counterparts = self.graph, self.source.counterparts
        arrays = {*graph.tapped().outputs} & counterparts.keys()
        computed = [number for number in graph.producers if number in arrays]
        computed.sort(key=lambda number: counterparts[number].node.index)
        for number in computed:
            try:
                self._hold(number, counterparts[number])
            except _Disagreement as found:
                return self._faulty(number, found)
        try:
            in_one_go = self.litert.run(graph.tapped(), self.known)
        except RefusedError as refusal:
            return Fidelity(fault=conversion_fault(f"LiteRT cannot run it: {refusal}"))
        # Drift fails no model, but it explains no output that has ceased to be a number.
        lost = [n for n in computed if _loses_numbers(in_one_go[n], self.known[n])]
        if not {*lost}.isdisjoint(graph.outputs):
            what = f"is no number, where {ONNX_RUNTIME} gives one"
            return self._faulty(lost[0], _Disagreement(what))
        known = in_one_go | self.inner | self.known
        for number, name in zip(graph.outputs, self.source.outputs, strict=True):
            if number not in computed and not self._is_same(number, known[number], name):
                what = f"Output '{name}' is not what {ONNX_RUNTIME} gives."
                return Fidelity(fault=conversion_fault(what, tensor=name))
        objections = samples.never_finite(graph, known, ONNX_RUNTIME)
        return Fidelity(known, tuple(objections), errors=self.errors, outputs=self._outputs())

    def _is_same(self, number: int, values: Array, name: str) -> bool:
        """For an output that is a constant, or an input."""
        tensor, expected = self.graph.tensors[number], self.theirs[name]
        fits = (values.dtype, values.shape) == (expected.dtype, expected.shape)
        return fits and tolerance.difference(tensor, values, expected).of_allowance <= 1

    def _hold(self, number: int, counterpart: Counterpart) -> None:
        tensor, theirs = self.graph.tensors[number], self.theirs[counterpart.name]
        is_other_port = number in self.graph.outputs and _typed(theirs) != str(tensor)
        if not tensor.varies and (is_other_port or theirs[0].size != tensor.size):
            raise _Disagreement(f"is {tensor}, where {ONNX_RUNTIME} gives {_typed(theirs)}")
        unit = self._unit(number)
        try:
            self.inner |= self.litert.run(unit.tapped(), self.known)
        except RefusedError as refusal:
            raise _Disagreement(f"cannot be computed: {refusal}", unit) from refusal
        got, expected = self.inner.pop(number), _as_held_by(tensor, theirs, counterpart.order)
        if got.shape != expected.shape:
            raise _Disagreement(f"has other sizes than {_typed(theirs)}", unit)
        self.known[number] = expected
        from_numbers = all(np.isfinite(self.known[n]).all() for n in unit.inputs)
        if from_numbers and _loses_infinities(got, expected):
            raise _Disagreement(f"lacks infinities of {ONNX_RUNTIME}'s", unit, {number: got})
        error = self._error(unit, got, counterpart)
        node = self._node(unit).index
        self.errors[node] = max(error, self.errors.get(node, error), key=lambda it: it.of_allowance)
        if error.of_allowance > 1:
            what = f"is off by {error} from {ONNX_RUNTIME}'s, more than rounding explains"
            raise _Disagreement(what, unit, {number: got})

    def _unit(self, number: int) -> Graph:
        """The operators that lead to this tensor from those that are settled."""
        graph = self.graph
        unsettled = graph.producers.keys() - self.known.keys()
        return replace(graph.part(graph.ancestors([number], unsettled)), outputs=(number,))

    def _node(self, unit: Graph) -> Node:
        """Of the nodes that were fused into `unit`, the one with the most arithmetic."""
        heaviest = max(unit.operators, key=lambda op: (op.is_weighted, unit.work(op)))
        return heaviest.origin or self.source.counterparts[unit.outputs[0]].node

    @np.errstate(invalid="ignore", over="ignore")
    def _error(self, unit: Graph, got: Array, counterpart: Counterpart) -> Deviation:
        (number,) = unit.outputs
        tensor, expected = unit.tensors[number], self.known[number]
        is_float = expected.dtype.kind == "f"
        if _QUANTISES.fullmatch(counterpart.node.op_type) and not is_float:
            tensor = replace(tensor, scales=tensor.scales or (1.0,))
        if is_float and self.theirs[counterpart.name].dtype == np.float16:
            got, expected = got.astype(np.float16), expected.astype(np.float16)  # the coarser
        error = tolerance.difference(tensor, got, expected)
        if error.of_allowance <= 1 or _loses_numbers(got, expected):
            return error
        excused = ~np.isfinite(expected)
        graphs = (unit, *unit.called_by(unit.operators).values())
        if is_float and any(op.name in _PRECISE_AS_ONE for it in graphs for op in it.operators):
            excused |= np.abs(got - expected) <= _LAST_BITS * np.finfo(expected.dtype).eps
        seen = self.known | {number: np.where(excused, got, expected).astype(tensor.dtype)}
        try:
            second_opinion = tolerance.judge(unit, seen, self.litert)
        except RefusedError:
            return error
        return replace(error, of_allowance=second_opinion.of_allowance)

    def _faulty(self, number: int, found: _Disagreement) -> Fidelity:
        from armnn_deploy.model.onnx_file import OnnxModel

        file, counterparts = OnnxModel(self.source.content), self.source.counterparts
        name = counterparts[number].name
        node = self._node(found.unit) if found.unit else counterparts[number].node
        behind = file.behind(name, {it.name for n, it in counterparts.items() if n in self.known})
        what = f"It first differs at {node_text(node)}: tensor '{name}' {found}."
        others = [self.source.nodes[n] for n in reversed(behind) if n != node.index]
        if others := [it for it in others if it.op_type != "Constant"]:
            what += f"\nThat node is judged together with {some([*map(node_text, others)])}."
        fault, reproducer = conversion_fault(what, node, name), None
        if found.unit:
            reproducer = conversion_reproducer(found.unit, self.known, found.got, file.part(behind))
        return Fidelity({}, (), fault, reproducer, self.errors, self._outputs())

    def _outputs(self) -> dict[int, str]:
        written: dict[int, dict[str, str]] = {}
        for each in self.source.counterparts.values():
            written.setdefault(each.node.index, {})[each.name] = _typed(self.theirs[each.name])
        return {index: ", ".join(texts.values()) for index, texts in written.items()}


def _typed(values: Array) -> str:
    return f"{values.dtype}{shape_text(values.shape[1:])}"


def _loses_numbers(got: Array, expected: Array) -> bool:
    return got.shape == expected.shape and bool((np.isfinite(expected) & ~np.isfinite(got)).any())


def _loses_infinities(got: Array, expected: Array) -> bool:
    """A mask before a softmax is made of them. TFLite's kernels may give the largest float."""
    if expected.dtype.kind != "f":
        return False
    where, huge = np.isinf(expected), np.sqrt(np.finfo(expected.dtype).max)
    return not (got[where] * np.sign(expected[where]) > huge).all()


def _as_held_by(tensor: Tensor, values: Array, order: tuple[int, ...] | None) -> Array:
    """ONNX Runtime's `values`, in the layout and the number format of a converted tensor."""
    if tensor.varies:
        values = values.reshape(1, -1)
    elif order is None:
        values = values.reshape(len(values), *tensor.shape)
    else:
        values = values.reshape(len(values), *(tensor.shape[axis] for axis in order))
        values = values.transpose(0, *(1 + np.argsort(order)))
    if tensor.quantized and values.dtype.kind == "f":
        later_axes = [1] * (len(tensor.shape) - 1 - tensor.quantized_axis)
        shape = (-1, *later_axes) if len(tensor.scales) > 1 else ()
        scales = np.array(tensor.scales, np.float32).reshape(shape)
        zeros = np.reshape(tensor.zero_points or (0,), shape)
        limits = np.iinfo(tensor.dtype)
        values = np.clip(np.nan_to_num(np.rint(values / scales)) + zeros, limits.min, limits.max)
    elif tensor.quantized and {tensor.dtype, values.dtype.name} == {"int8", "uint8"}:
        values = values.view(np.uint8) ^ 0x80  # the same steps, from a zero point 128 away
    return np.ascontiguousarray(values.astype(tensor.dtype))
