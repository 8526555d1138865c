"""A model as the TFLite that would be shipped, with all that is known before running it."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity, has_errors
from armnn_deploy.model import tflite, tflite_rules
from armnn_deploy.model.armnn_limits import takes_as_it_is
from armnn_deploy.model.folding import folded
from armnn_deploy.model.formats import Format, identify
from armnn_deploy.model.graph import Graph, Operator, Shape, Values
from armnn_deploy.model.inspection_report import Inspection, TensorSpec
from armnn_deploy.model.litert import RefusedError, no_reference
from armnn_deploy.model.onnx_source.extra import require_extra
from armnn_deploy.model.onnx_source.source import Source
from armnn_deploy.model.outlook import listed, outlook
from armnn_deploy.model.rewrites.whole_model import without_idle_subgraphs
from armnn_deploy.model.shapes import with_input_shapes
from armnn_deploy.model.trailer import without_trailer

_GIVEN_SHAPES = Finding(
    "model-rewritten",
    Severity.NOTE,
    "This is about a copy of the model with the given shapes fixed.",
    "Ship that copy: `check --save-model FILE` writes it, and so does `build`.",
)


@dataclass(frozen=True)
class Model:
    name: str
    original: Graph
    """The user's file or its conversion, with the input shapes that were given."""
    graph: Graph
    """That itself, or a folded copy if shapes were given or Arm NN cannot take it as it is."""
    findings: tuple[Finding, ...]
    samples: Values | None = None
    """The user's own."""
    source: Source | None = None
    """The ONNX file that it was converted from."""

    @property
    def all_operators(self) -> tuple[Operator, ...]:
        return self.original.operators

    @property
    def has_given_shapes(self) -> bool:
        return self.source.has_given_shapes if self.source else self.original.original is None

    @cached_property
    def suits_armnn(self) -> bool:
        """Whether to try `graph` in Arm NN alone, with no rewrite."""
        if self.source:  # there is no file of the user's to leave as it is
            return False
        return takes_as_it_is(self.graph if self.has_given_shapes else self.original)

    def folded(self) -> "Model":
        """Raises RefusedError if LiteRT cannot run it."""
        return self if self.graph is not self.original else replace(self, graph=folded(self.graph))

    @property
    def folding_findings(self) -> list[Finding]:
        remaining = {op.index for op in self.graph.operators}
        gone = [op for op in self.all_operators if op.index not in remaining]
        message = f"{listed(gone)}: worked out ahead, from constants and fixed shapes."
        return (
            [Finding("operator-folded", Severity.NOTE, message, "", gone[0].number)] if gone else []
        )

    @cached_property
    def content(self) -> bytes:
        """Empty for an ONNX file that has no conversion."""
        return b"" if self.source and self.is_ruled_out else tflite.serialize(self.graph)

    @property
    def data_files(self) -> tuple[Path, ...]:
        """Those beside its own that it was read from."""
        return self.source.data_files if self.source else ()

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(self.graph.tensors[number].name for number in self.graph.inputs)

    @property
    def is_ruled_out(self) -> bool:
        """By its file alone, so that it is not worth running."""
        return has_errors(self.findings)

    @property
    def inspection(self) -> Inspection:
        def specs(numbers: tuple[int, ...]) -> tuple[TensorSpec, ...]:
            tensors = (self.graph.tensors[number] for number in numbers)
            return tuple(TensorSpec(t.name, t.dtype, t.signature or t.shape) for t in tensors)

        names = tuple(op.name for op in self.all_operators)
        inputs, outputs = specs(self.graph.inputs), specs(self.graph.outputs)
        findings = (*self.findings, *self.folding_findings)
        if not self.is_ruled_out and (self.graph.stateful_operators or not self.suits_armnn):
            findings += tuple(outlook(self.graph))
        return Inspection.of(self.name, Format.TFLITE, inputs, outputs, names, findings)


def read_model(
    path: Path,
    input_shapes: Mapping[str, Shape],
    shared_shapes: Mapping[str, Shape] | None = None,
    own_operators: Collection[str] = (),
    *,
    install_tools: bool = False,
) -> Model:
    """`shared_shapes` are those of several models, and so may name inputs that this one lacks."""
    if identify(path) is Format.ONNX:
        require_extra(install=install_tools)
        return _converted(path, input_shapes, shared_shapes or {})
    stored = tflite.parse(without_trailer(path.read_bytes(), path), path)
    shapes = {stored.tensors[number].name: stored.tensors[number].shape for number in stored.inputs}
    shared = {name: shape for name, shape in (shared_shapes or {}).items() if name in shapes}
    given = {**shared, **input_shapes}
    original = with_input_shapes(stored, given) if given else stored
    graph, objection = without_idle_subgraphs(original), None
    if (given or not takes_as_it_is(stored)) and _can_be_folded(graph, own_operators):
        try:
            graph = folded(graph)
        except RefusedError as refusal:
            if not given.items() <= shapes.items():
                raise InputError(
                    f"LiteRT cannot work out the model's sizes from these input shapes: {refusal}",
                    "The model may need other sizes, such as multiples of its stride. "
                    "Give --input-shape for every input with open dimensions.",
                ) from refusal
            original = graph = stored  # the shapes are not what LiteRT objects to
            objection = None if takes_as_it_is(stored) else no_reference(str(refusal))
    findings = tflite_rules.review(graph, own_operators)
    if objection and not has_errors(findings):
        findings.insert(0, objection)
    if original is not stored:
        findings.append(_GIVEN_SHAPES)
    return Model(path.stem, original, graph, tuple(findings))


def _converted(path: Path, shapes: Mapping[str, Shape], shared: Mapping[str, Shape]) -> Model:
    from armnn_deploy.model.onnx_source.onnx_reading import read_onnx

    source, original, findings = read_onnx(path, shapes, shared)
    graph = original
    if not findings:
        with suppress(RefusedError):  # the check finds the node at fault
            graph = folded(original)
        findings = tflite_rules.review(graph, ())
    return Model(path.stem, original, graph, tuple(findings), source=source)


def _can_be_folded(graph: Graph, own_operators: Collection[str]) -> bool:
    sizes = (size for number in graph.inputs for size in graph.tensors[number].shape)
    return min(sizes, default=1) > 0 and not tflite_rules.faults_of_the_file(graph, own_operators)
