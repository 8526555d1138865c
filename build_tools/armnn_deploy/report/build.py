"""The summary of a build."""

import click

from armnn_deploy.pipeline.request import BuildResult
from armnn_deploy.report.document import printable
from armnn_deploy.report.text import finding_lines


def build_summary(result: BuildResult) -> str:
    size = f"{result.size:,} bytes, {'shared' if result.libraries else 'static'}, stripped"
    rows = {
        "size": [size, *(f"{size:,} bytes in {name}" for name, size in result.libraries.items())],
        "backends": [", ".join(f"{name} {status}" for name, status in result.backends.items())],
        "models": [
            *(f"{name}: {verdict}" for name, verdict in result.models.items()),
            *(
                f"take {path} along: it has the shapes that were given"
                for path in result.files_to_ship
            ),
        ],
        "kept": list(result.kept),
        "saved": [f"{size:>9,} bytes  {step}" for step, size in result.savings.items() if size],
        "ran": [f"under {result.emulator}:", *result.proofs] if result.proofs else [],
        "package": [str(result.package)] if result.package else [],
    }
    verdict = "Up to date" if result.up_to_date else "Built" if result.ok else "FAILED"
    colour = "green" if result.ok else "red"
    lines = [f"{click.style(verdict, fg=colour, bold=True)} {printable(str(result.program))}"]
    for label, values in rows.items():
        for number, value in enumerate(values):
            lines.append(f"  {'' if number else label:<10}{printable(value)}")
    return "\n".join([*lines, *finding_lines(result.findings)])
