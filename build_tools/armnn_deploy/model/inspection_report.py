"""The report of `inspect`."""

from collections import Counter
from dataclasses import asdict

import click

from armnn_deploy.base.findings import has_errors
from armnn_deploy.base.json_reports import json_document, printable
from armnn_deploy.base.text import finding_lines
from armnn_deploy.check.checked_model import Inspection
from armnn_deploy.model.graph import shape_text

_SCHEMA_VERSION = 1


def inspection_json(inspection: Inspection) -> str:
    return json_document(
        _SCHEMA_VERSION,
        inspection.findings,
        model=inspection.name,
        format=inspection.format,
        ok=not has_errors(inspection.findings),
        inputs=[asdict(port) for port in inspection.inputs],
        outputs=[asdict(port) for port in inspection.outputs],
        operators=[{"index": index, "op": op} for index, op in enumerate(inspection.operators)],
    )


def inspection_text(inspection: Inspection) -> str:
    counts = ", ".join(f"{n} {op}" for op, n in Counter(inspection.operators).most_common())
    rows = [
        (label, f"{port.name} {port.type}{shape_text(port.shape)}")
        for label, ports in (("input", inspection.inputs), ("output", inspection.outputs))
        for port in ports
    ]
    rows.append(("operators", counts or "none"))
    lines = [click.style(printable(f"{inspection.name} ({inspection.format})"), bold=True)]
    lines += [printable(f"  {label:<11}{value}") for label, value in rows]
    lines += finding_lines(inspection.findings)
    if inspection.format == "tflite" and not has_errors(inspection.findings):
        lines += ["", "Nothing in the file rules it out. `armnn-deploy check` runs it."]
    return "\n".join(lines) + "\n"
