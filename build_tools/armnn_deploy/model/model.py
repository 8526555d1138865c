"""A TFLite model as it would be shipped, with all that is known before running it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity, has_errors
from armnn_deploy.model import tflite, tflite_rules
from armnn_deploy.model.formats import ONNX_TO_TFLITE, Format, identify
from armnn_deploy.model.graph import DETECTION, Graph, Operator, Shape, Values, some
from armnn_deploy.model.inspection_report import Inspection, TensorSpec
from armnn_deploy.model.litert import RefusedError
from armnn_deploy.model.shapes import with_fixed_shapes


@dataclass(frozen=True)
class Model:
    name: str
    graph: Graph
    all_operators: tuple[Operator, ...]
    """Those of the user's file, some of which fixing the shapes may have removed."""
    findings: tuple[Finding, ...]
    samples: Values | None = None
    """The user's own."""

    @cached_property
    def content(self) -> bytes:
        return tflite.serialize(self.graph)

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
        return Inspection.of(self.name, Format.TFLITE, inputs, outputs, names, self.findings)


def read_model(
    path: Path, input_shapes: Mapping[str, Shape], shared_shapes: Mapping[str, Shape] | None = None
) -> Model:
    """`shared_shapes` are those of several models, and so may name inputs that this one lacks."""
    if identify(path) is Format.ONNX:
        message = f"{path} is an ONNX model; Arm NN is built here for TFLite"
        raise InputError(message, ONNX_TO_TFLITE)
    original = tflite.parse(path.read_bytes(), path)
    names = {original.tensors[number].name for number in original.inputs}
    shared = {name: shape for name, shape in (shared_shapes or {}).items() if name in names}
    input_shapes = {**shared, **input_shapes}
    graph = _fixed(original, input_shapes) if input_shapes else original
    findings = tflite_rules.review(graph)
    if graph is not original:
        folded = [op.index for op in original.operators if op not in graph.operators]
        removed = f" Operators {some(folded)} only computed sizes, and are gone." if folded else ""
        findings.append(
            Finding(
                "model-rewritten",
                Severity.NOTE,
                f"This is about a copy of the model with the given shapes fixed.{removed}",
                "Ship that copy: `check --save-model FILE` writes it, and so does `build`.",
            )
        )
    return Model(path.stem, graph, original.operators, tuple(findings))


def _fixed(original: Graph, input_shapes: Mapping[str, Shape]) -> Graph:
    try:
        return with_fixed_shapes(original, input_shapes)
    except RefusedError as refusal:
        stored = {original.tensors[n].name: original.tensors[n].shape for n in original.inputs}
        foreign = any(op.custom for op in original.operators if op.name != DETECTION)
        if foreign or input_shapes.items() <= stored.items():
            return original  # the shapes are not what LiteRT objects to
        raise InputError(
            f"LiteRT cannot work out the model's sizes from these input shapes: {refusal}",
            "The model may need other sizes, such as multiples of its stride. "
            "Give --input-shape for every input with open dimensions.",
        ) from refusal
