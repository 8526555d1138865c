"""The report of `inspect`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import starmap
from typing import Self

import click

from armnn_deploy.base.findings import Finding, has_errors
from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.base.text import finding_lines, printable
from armnn_deploy.model.formats import Format
from armnn_deploy.model.graph import shape_text


@dataclass(frozen=True)
class TensorSpec:
    name: str
    type: str
    shape: tuple[int | str, ...]
    """An open dimension is -1, or its symbol."""


@dataclass(frozen=True)
class ListedOperator:
    index: int
    op: str


@dataclass(frozen=True)
class Inspection(JsonReport):
    model: str
    """The file's name without its suffix."""
    format: Format
    ok: bool
    """True when the exit status is 0."""
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    operators: tuple[ListedOperator, ...]

    @classmethod
    def of(
        cls,
        name: str,
        kind: Format,
        inputs: Iterable[TensorSpec],
        outputs: Iterable[TensorSpec],
        operators: Iterable[str],
        findings: tuple[Finding, ...],
    ) -> Self:
        listed = tuple(starmap(ListedOperator, enumerate(operators)))
        return cls(
            1, findings, name, kind, not has_errors(findings), (*inputs,), (*outputs,), listed
        )


def inspection_text(inspection: Inspection) -> str:
    counted = Counter(each.op for each in inspection.operators)
    counts = ", ".join(f"{n} {op}" for op, n in counted.most_common())
    rows = [
        (label, f"{spec.name} {spec.type}{shape_text(spec.shape)}")
        for label, specs in (("input", inspection.inputs), ("output", inspection.outputs))
        for spec in specs
    ]
    rows.append(("operators", counts or "none"))
    lines = [click.style(printable(f"{inspection.model} ({inspection.format})"), bold=True)]
    lines += [printable(f"  {label:<11}{value}") for label, value in rows]
    lines += finding_lines(inspection.findings)
    if inspection.format is Format.TFLITE and inspection.ok:
        lines += ["", "Nothing in the file rules it out. `armnn-deploy check` runs it."]
    return "\n".join(lines) + "\n"
