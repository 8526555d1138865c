"""The summary of a build, and of an export."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from armnn_deploy.base.json_reports import printable
from armnn_deploy.base.text import finding_lines
from armnn_deploy.build.request import BuildResult

if TYPE_CHECKING:  # a repeated build must not pay for this import
    from armnn_deploy.ship.sdk import ExportResult


def build_summary(result: BuildResult) -> str:
    size = f"{result.size:,} bytes, {'shared' if result.libraries else 'static'}, stripped"
    rows = {
        "size": [size, *(f"{size:,} bytes in {name}" for name, size in result.libraries.items())],
        "backends": [", ".join(f"{name} {status}" for name, status in result.backends.items())],
        **_about_models(result),
        "saved": [f"{size:>9,} bytes  {step}" for step, size in result.savings.items() if size],
        "ran": [f"under {result.emulator}:", *result.proofs] if result.proofs else [],
        "package": [str(result.package)] if result.package else [],
    }
    return _summary(result, "Up to date" if result.up_to_date else "Built", result.program, rows)


def export_summary(result: "ExportResult") -> str:
    ran = f"armnn-run, linked against it, under {result.emulator}:"
    uses = [
        f"cmake --toolchain {result.folder / 'toolchain.cmake'}",
        f"PKG_CONFIG_PATH={result.folder / 'lib/pkgconfig'} pkg-config --cflags --libs armnn",
    ]
    rows = {
        "backends": [", ".join(result.backends)],
        **_about_models(result),
        "ran": [ran, *result.proofs] if result.proofs else [],
        "use": uses if result.ok else [],
    }
    return _summary(result, "Exported", result.folder, rows)


def _about_models(result: "BuildResult | ExportResult") -> dict[str, Sequence[str]]:
    verdicts = [f"{name}: {verdict}" for name, verdict in result.models.items()]
    fixed = [f"take {it} along: it has the shapes that were given" for it in result.files_to_ship]
    return {"models": verdicts + fixed, "kept": result.kept}


def _summary(
    result: "BuildResult | ExportResult", done: str, path: Path, rows: Mapping[str, Sequence[str]]
) -> str:
    verdict, colour = (done, "green") if result.ok else ("FAILED", "red")
    lines = [f"{click.style(verdict, fg=colour, bold=True)} {printable(str(path))}"]
    for label, values in rows.items():
        for number, value in enumerate(values):
            lines.append(f"  {'' if number else label:<10}{printable(value)}")
    return "\n".join([*lines, *finding_lines(result.findings)])
