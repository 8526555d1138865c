"""An audit's result as text, JSON, HTML, JUnit and Markdown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from armnn_deploy.audit.audit_result import AuditResult, BackendState, InterpreterState
from armnn_deploy.audit.treemap import size_tree
from armnn_deploy.base.findings import Severity
from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.base.markdown import fenced, plain
from armnn_deploy.base.text import finding_lines, one_line, printable
from armnn_deploy.elf.file import Kind

_NOTHING = "Nothing to judge: no Arm NN was found in this file."


@dataclass(frozen=True)
class AuditReport(JsonReport):
    ok: bool
    """True when no finding is an error. The exit status is then 0."""
    file: str
    kind: Kind
    machine: str
    """Such as arm, aarch64 or x86-64."""
    size: int
    """In bytes."""
    target: str | None
    """The board's name."""
    backends: Mapping[str, BackendState]
    """By id: every required backend, and every one found."""
    holds_armnn: bool | None = None
    """False when neither Arm NN nor the Compute Library's graph is in the file or used by it.

    There was then nothing to judge about backends, whatever `ok` says.
    """
    cpu_fits: tuple[str, ...] | None = None
    """The build id of each file that fits the board's CPU, followed by that CPU."""
    interpreter: InterpreterState | None = None
    """TFLite's interpreter, if armnn-deploy linked it into the program."""


def render_audit(
    result: AuditResult,
    format: str,
    *,
    savings: Sequence[tuple[str, int]] = (),
    kept: Sequence[str] = (),
) -> str:
    """`savings` and `kept` tell the HTML page what pruning did."""
    if format == "json":
        keys = (field.name for field in fields(AuditReport)[1:])
        return AuditReport(1, **{key: getattr(result, key) for key in keys}).to_json()
    result = _made_printable(result)
    if format in ("text", "markdown"):
        return _text(result) if format == "text" else _markdown(result)

    from armnn_deploy.base.templates import render  # Jinja2 would slow the plain formats down

    page = render(
        "report/audit.xml.j2" if format == "junit" else "report/audit.html.j2",
        result=result,
        name=Path(result.file).name,
        summary=_summary(result),
        nothing=_NOTHING,
        interpreter=_interpreter(result.interpreter) if result.interpreter else None,
        tree=size_tree(result.sizes) if result.sizes and format == "html" else None,
        savings=savings,
        kept=kept,
    )
    return printable(page)


def _text(result: AuditResult) -> str:
    lines = [f"{result.file}: {_summary(result)}", ""]
    width = max(map(len, result.backends), default=0)
    for backend, state in result.backends.items():
        lines.append(f"  {backend:{width}}  {state.status:10}  {state.evidence}")
    if not result.backends:
        lines.append("  No backend found.")
    if result.interpreter:
        lines += ["", f"  {_interpreter(result.interpreter)}"]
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
    if result.interpreter:
        lines += [plain(_interpreter(result.interpreter)), ""]
    for finding in result.findings:
        lines += [f"### {finding.severity}: `{finding.rule}`", "", plain(finding.message), ""]
        lines += [fenced(finding.fix), ""]
    return "\n".join(lines)


def _summary(result: AuditResult) -> str:
    target = f", held against {result.target}" if result.target else ""
    return f"{result.machine} {result.kind}, {result.size:,} bytes{target}"


def _interpreter(state: InterpreterState) -> str:
    has = f"kernels for {', '.join(state.kernels)}" if state.kernels else "no kernels"
    models = "the embedded model" if state.models == 1 else f"all {state.models} embedded models"
    covers = f" That covers {models}." if state.models and not state.lacking else ""
    return one_line(f"TFLite's interpreter has {has}.{covers}")


def _verdict(result: AuditResult) -> str:
    severities = [finding.severity for finding in result.findings]
    counts = [(severities.count(each), each) for each in (Severity.ERROR, Severity.WARNING)]
    tally = ", ".join(f"{n} {each}{'s' * (n > 1)}" for n, each in counts if n)
    if result.ok and not result.holds_armnn:
        others = f"gave {tally}" if tally else "found no fault"
        return f"{_NOTHING} The rules for any file {others}."
    return f"The audit {result.verdict}{f': {tally}' if tally else ''}."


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
