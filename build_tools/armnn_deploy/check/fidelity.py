"""Holding a conversion to ONNX Runtime, node by node.

The operators that stand for a node get the very inputs that it had in ONNX Runtime, so the
difference is theirs alone, however much the network amplifies it later.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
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
from armnn_deploy.model.onnx_conversion.provenance import Counterpart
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
        computed = [n for n in graph.tapped().outputs if n in graph.producers and n in counterparts]
        position = {number: n for n, op in enumerate(graph.operators) for number in op.outputs}
        for number in sorted(computed, key=lambda n: (counterparts[n].node.index, position[n])):
            try:
                self._hold(number, counterparts[number])
            except _Disagreement as found:
                return self._faulty(counterparts[number], found)
        try:
            known = self.litert.run(graph.tapped(), self.known) | self.inner | self.known
        except RefusedError as refusal:
            return Fidelity(fault=conversion_fault(f"LiteRT cannot run it: {refusal}"))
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
        graph, tensor, theirs = (
            self.graph,
            self.graph.tensors[number],
            self.theirs[counterpart.name],
        )
        found = f"{theirs.dtype}{shape_text(theirs.shape[1:])}"
        is_other_port = number in graph.outputs and found != str(tensor)
        if not tensor.varies and (is_other_port or theirs[0].size != tensor.size):
            raise _Disagreement(f"is {tensor}, where {ONNX_RUNTIME} gives {found}")
        expected = _as_held_by(tensor, theirs, counterpart.order)

        # Back to the tensors that are settled. Those of later nodes never lead here.
        open_ = {n for n in graph.producers if n not in self.known or not graph.tensors[n].is_array}
        part = graph.part(graph.ancestors([number], open_ | {number}))
        unit = replace(part, outputs=(number,))
        try:
            got = self.litert.run(unit.tapped(), self.known)
        except RefusedError as refusal:
            raise _Disagreement(f"cannot be computed: {refusal}", unit) from refusal
        self.known[number] = expected
        self.inner |= got
        if got[number].shape != expected.shape:
            raise _Disagreement(f"has other sizes than {found}", unit)
        error = self._error(unit, got[number], counterpart)
        worst = self.errors.get(counterpart.node.index, error)
        self.errors[counterpart.node.index] = max(error, worst, key=lambda it: it.of_allowance)
        if error.of_allowance > 1:
            what = f"is off by {error} from {ONNX_RUNTIME}'s, more than rounding explains"
            raise _Disagreement(what, unit, {number: got[number]})

    def _error(self, unit: Graph, got: Array, counterpart: Counterpart) -> Deviation:
        (number,) = unit.outputs
        tensor, expected = unit.tensors[number], self.known[number]
        if (
            _QUANTISES.fullmatch(counterpart.node.op_type)
            and "int" in tensor.dtype
            and not tensor.quantized
        ):
            tensor = replace(tensor, scales=(1.0,))
        if self.theirs[counterpart.name].dtype == np.float16 and expected.dtype.kind == "f":
            with np.errstate(over="ignore"):  # theirs is no more precise than that
                got, expected = got.astype(np.float16), expected.astype(np.float16)
        error = tolerance.difference(tensor, got, expected)
        is_defined = np.isfinite(expected)
        if error.of_allowance <= 1 or not np.isfinite(got[is_defined]).all():
            return error
        settled = ~is_defined
        graphs = (unit, *unit.called_by(unit.operators).values())
        names = {op.name for each in graphs for op in each.operators}
        if expected.dtype.kind == "f" and names & _PRECISE_AS_ONE:
            with np.errstate(invalid="ignore"):
                settled |= np.abs(got - expected) <= _LAST_BITS * np.finfo(expected.dtype).eps
        with suppress(RefusedError):
            seen = self.known | {number: np.where(settled, got, expected).astype(tensor.dtype)}
            error = replace(
                error, of_allowance=tolerance.judge(unit, seen, self.litert).of_allowance
            )
        return error

    def _faulty(self, counterpart: Counterpart, found: _Disagreement) -> Fidelity:
        from armnn_deploy.model.onnx_file import OnnxModel

        node, name, file = counterpart.node, counterpart.name, OnnxModel(self.source.content)
        settled = {it.name for n, it in self.source.counterparts.items() if n in self.known}
        behind = file.behind(name, settled)
        what = f"It first differs at {node_text(node)}, whose output '{name}' {found}."
        others = [self.source.nodes[n] for n in reversed(behind) if n != node.index]
        if others := [it for it in others if it.op_type != "Constant"]:
            what += f"\nThat is computed together with {some([*map(node_text, others)])}."
        fault, reproducer = conversion_fault(what, node, name), None
        if found.unit:
            reproducer = conversion_reproducer(found.unit, self.known, found.got, file.part(behind))
        return Fidelity({}, (), fault, reproducer, self.errors, self._outputs())

    def _outputs(self) -> dict[int, str]:
        written: dict[int, dict[str, str]] = {}
        for each in self.source.counterparts.values():
            values = self.theirs[each.name]
            text = f"{values.dtype}{shape_text(values.shape[1:])}"
            written.setdefault(each.node.index, {})[each.name] = text
        return {index: ", ".join(texts.values()) for index, texts in written.items()}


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
