"""What a build or an export tells its user."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from armnn_deploy.base.findings import Finding, has_errors
from armnn_deploy.base.text import finding_lines, printable


@dataclass(frozen=True)
class Summary:
    done: str
    path: Path
    rows: Mapping[str, Sequence[str]]
    findings: tuple[Finding, ...]

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def text(self) -> str:
        verdict, colour = (self.done, "green") if self.ok else ("FAILED", "red")
        lines = [f"{click.style(verdict, fg=colour, bold=True)} {printable(str(self.path))}"]
        for label, values in self.rows.items():
            for number, value in enumerate(values):
                lines.append(f"  {'' if number else label:<10}{printable(value)}")
        return "\n".join([*lines, *finding_lines(self.findings)])
