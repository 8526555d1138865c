"""A TFLite model as it would be shipped, with all that is known before running it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.check.checked_model import Inspection, Port, Verdict
from armnn_deploy.check.tolerance import DETECTION
from armnn_deploy.model import tflite, tflite_rules
from armnn_deploy.model.graph import Graph, Operator, Shape, some
from armnn_deploy.model.litert import RefusedError
from armnn_deploy.model.shapes import with_fixed_shapes


@dataclass(frozen=True)
class Candidate:
    name: str
    graph: Graph
    all_operators: tuple[Operator, ...]
    """Those of the user's file, some of which fixing the shapes may have removed."""
    findings: tuple[Finding, ...]

    @cached_property
    def content(self) -> bytes:
        return tflite.serialize(self.graph)

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(self.graph.tensors[number].name for number in self.graph.inputs)

    @property
    def verdict(self) -> Verdict | None:
        """None if the model is worth running."""
        return tflite_rules.verdict_of(self.findings)

    @property
    def inspection(self) -> Inspection:
        def ports(numbers: tuple[int, ...]) -> tuple[Port, ...]:
            tensors = (self.graph.tensors[number] for number in numbers)
            return tuple(Port(t.name, t.dtype, t.signature or t.shape) for t in tensors)

        names = tuple(op.name for op in self.all_operators)
        inputs, outputs = ports(self.graph.inputs), ports(self.graph.outputs)
        return Inspection(self.name, "tflite", inputs, outputs, names, self.findings)


def read_candidate(path: Path, input_shapes: Mapping[str, Shape]) -> Candidate:
    original = tflite.parse(path.read_bytes(), path)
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
    return Candidate(path.stem, graph, original.operators, tuple(findings))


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
