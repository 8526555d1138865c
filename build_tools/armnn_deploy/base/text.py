"""Findings on a terminal."""

import textwrap
from collections.abc import Iterable

import click

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.json_reports import printable

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    lines = []
    for finding in findings:
        label = click.style(finding.severity.value, fg=_COLOURS[finding.severity], bold=True)
        lines += [
            "",
            f"{label} [{finding.rule}]",
            textwrap.indent(printable(finding.message), "  "),
        ]
        if finding.fix:
            lines.append(textwrap.indent(f"fix: {printable(finding.fix)}", "  "))
    return lines
