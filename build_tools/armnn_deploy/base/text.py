"""Reports on a terminal: names made safe to show, columns and findings."""

import re
import textwrap
from collections.abc import Iterable, Sequence

import click

from armnn_deploy.base.findings import Finding, Severity

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
# Controls steer terminals and are illegal in XML; the rest reorder text or cannot be encoded.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """`text` with the characters that a name must not smuggle into a report spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def without_logins(text: str) -> str:
    """`text` without the user names and passwords of its URLs."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def some_of(names: Iterable[str], shown: int = 8) -> str:
    """A list short enough for a message."""
    listed = list(dict.fromkeys(names))
    more = f" and {len(listed) - shown} more" if len(listed) > shown else ""
    return ", ".join(listed[:shown]) + more


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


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
