"""Sizes as text, JSON and Markdown."""

from collections.abc import Sequence

from armnn_deploy.audit.size_result import Row, SizeResult
from armnn_deploy.base.json_reports import json_document, one_line
from armnn_deploy.base.markdown import plain
from armnn_deploy.base.text import finding_lines

SCHEMA_VERSION = 1

_BASES = {
    "map": "Libraries and members are those of the link map.",
    "members": "Members are those of the archive.",
    "namespaces": "With no link map, namespaces stand for libraries, and classes for members.",
    "sections": "With no link map and no symbols, only sections can be told apart.",
}


def size_json(result: SizeResult, levels: Sequence[str]) -> str:
    def entry(row: Row) -> dict[str, object]:
        change = {} if result.baseline is None else {"change": row.change}
        return {"name": row.name, "size": row.size, **change}

    before = result.baseline and {"file": result.baseline_file, "size": result.baseline.total()}
    return json_document(
        SCHEMA_VERSION,
        result.findings,
        ok=not result.findings,
        file=result.file,
        size=result.sizes.total(),
        basis=result.basis,
        baseline=before,
        by={level: list(map(entry, result.rows(level))) for level in levels},
    )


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
