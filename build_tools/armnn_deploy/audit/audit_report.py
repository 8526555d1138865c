"""An audit's result as text, JSON, HTML, JUnit and Markdown."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from armnn_deploy.audit.audit_result import AuditResult, BackendState
from armnn_deploy.audit.treemap import size_tree
from armnn_deploy.base.findings import Severity
from armnn_deploy.base.json_reports import json_document, one_line, printable
from armnn_deploy.base.markdown import fenced, plain
from armnn_deploy.base.text import finding_lines

SCHEMA_VERSION = 1


def render_audit(
    result: AuditResult,
    format: str,
    *,
    savings: Sequence[tuple[str, int]] = (),
    kept: Sequence[str] = (),
) -> str:
    """`savings` and `kept` tell the HTML page what pruning did."""
    if format == "json":
        return _json(result)
    result = _made_printable(result)
    if format in ("text", "markdown"):
        return _text(result) if format == "text" else _markdown(result)

    from armnn_deploy.base.templates import render  # Jinja2 would slow the plain formats down

    page = render(
        "report/audit.xml.j2" if format == "junit" else "report/audit.html.j2",
        result=result,
        name=Path(result.file).name,
        summary=_summary(result),
        tree=size_tree(result.sizes) if result.sizes and format == "html" else None,
        savings=savings,
        kept=kept,
    )
    return printable(page)


def _json(result: AuditResult) -> str:
    return json_document(
        SCHEMA_VERSION,
        result.findings,
        ok=result.ok,
        file=result.file,
        kind=result.kind,
        machine=result.machine,
        size=result.size,
        target=result.target,
        backends={backend: asdict(state) for backend, state in result.backends.items()},
    )


def _text(result: AuditResult) -> str:
    lines = [f"{result.file}: {_summary(result)}", ""]
    width = max(map(len, result.backends), default=0)
    for backend, state in result.backends.items():
        lines.append(f"  {backend:{width}}  {state.status:10}  {state.evidence}")
    if not result.backends:
        lines.append("  No backend found.")
    if result.findings:
        lines += finding_lines(result.findings)
    return "\n".join([*lines, "", _verdict(result), ""])


def _markdown(result: AuditResult) -> str:
    lines = [
        f"## Audit of {plain(result.file)}",
        "",
        f"**{_verdict(result)}** {plain(_summary(result))}.",
        "",
    ]
    if result.backends:
        lines += ["| Backend | Status | Evidence |", "|---|---|---|"]
        for backend, state in result.backends.items():
            lines.append(f"| {plain(backend)} | {state.status} | {plain(state.evidence)} |")
        lines.append("")
    for finding in result.findings:
        lines += [f"### {finding.severity}: `{finding.rule}`", "", plain(finding.message), ""]
        lines += [fenced(finding.fix), ""]
    return "\n".join(lines)


def _summary(result: AuditResult) -> str:
    target = f", held against {result.target}" if result.target else ""
    return f"{result.machine} {result.kind}, {result.size:,} bytes{target}"


def _verdict(result: AuditResult) -> str:
    severities = [finding.severity for finding in result.findings]
    counts = [(severities.count(each), each) for each in (Severity.ERROR, Severity.WARNING)]
    tally = ", ".join(f"{n} {each}{'s' * (n > 1)}" for n, each in counts if n)
    return f"The audit {'passed' if result.ok else 'failed'}{f': {tally}' if tally else ''}."


def _made_printable(result: AuditResult) -> AuditResult:
    return replace(
        result,
        file=one_line(result.file),
        backends={
            one_line(backend): BackendState(state.status, one_line(state.evidence))
            for backend, state in result.backends.items()
        },
        findings=tuple(
            replace(each, message=one_line(each.message), fix=printable(each.fix))
            for each in result.findings
        ),
    )
