"""Sizes as text, JSON and Markdown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from armnn_deploy.audit.size_result import Basis, Row, SizeResult
from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.base.markdown import plain
from armnn_deploy.base.text import finding_lines, one_line

_BASES = {
    "map": "Libraries and members are those of the link map.",
    "members": "Members are those of the archive.",
    "namespaces": "With no link map, namespaces stand for libraries, and classes for members.",
    "sections": "With no link map and no symbols, only sections can be told apart.",
}


@dataclass(frozen=True)
class SizeEntry:
    name: str
    size: int
    change: int | None = None


@dataclass(frozen=True)
class SizedFile:
    file: str
    size: int


@dataclass(frozen=True)
class SizeReport(JsonReport):
    ok: bool
    """True when no finding is an error. The exit status is then 0."""
    file: str
    size: int
    """In bytes, as all sizes are."""
    basis: Basis
    """What tells libraries and members apart."""
    baseline: SizedFile | None
    by: Mapping[str, tuple[SizeEntry, ...]]
    """By library, member, section or symbol. Each list adds up to size. With a baseline it has
    only what changed, and the changes add up."""


def size_json(result: SizeResult, levels: Sequence[str]) -> str:
    old = SizedFile(str(result.baseline_file), result.baseline.total()) if result.baseline else None
    by = {
        level: tuple(
            SizeEntry(it.name, it.size, it.change if old else None) for it in result.rows(level)
        )
        for level in levels
    }
    findings, size = tuple(result.findings), result.sizes.total()
    return SizeReport(1, findings, not findings, result.file, size, result.basis, old, by).to_json()


def size_text(result: SizeResult, levels: Sequence[str], top: int) -> str:
    lines = [one_line(_headline(result)), _BASES[result.basis]]
    for level in levels:
        lines.append("")
        for first, second, name in _table(result, level, top):
            lines.append(f"{first:>12} {second:>11}  {one_line(name)}")
    return "\n".join([*lines, *finding_lines(result.findings), ""])


def size_markdown(result: SizeResult, levels: Sequence[str], top: int) -> str:
    lines = [f"## {plain(_headline(result))}", "", _BASES[result.basis], ""]
    for finding in result.findings:
        lines += [f"**{finding.severity}:** {plain(finding.message)}", ""]
    for level in levels:
        header, *rows = (f"| {' | '.join(map(plain, row))} |" for row in _table(result, level, top))
        lines += [header, "|--:|--:|---|", *rows, ""]
    return "\n".join(lines)


def _headline(result: SizeResult) -> str:
    total = result.sizes.total()
    if result.baseline is None:
        return f"{result.file}: {total:,} bytes"
    change = total - result.baseline.total()
    share = change / result.baseline.total()
    return f"{result.file}: {total:,} bytes, {change:+,} ({share:+.2%}) on {result.baseline_file}"


def _table(result: SizeResult, level: str, top: int) -> list[tuple[str, str, str]]:
    rows = result.rows(level)
    if top and (rest := rows[top:]):
        sums = sum(row.size for row in rest), sum(row.before for row in rest)
        rows[top:] = [Row(f"[{len(rest):,} more]", *sums)]
    if result.baseline is not None:
        changes = [(f"{row.change:+,}", f"{row.size:,}", row.name) for row in rows]
        return [("change", "bytes", level), *changes]
    total = result.sizes.total()
    shares = [(f"{row.size:,}", f"{row.size / total:.1%}", row.name) for row in rows]
    return [("bytes", "share", level), *shares]
