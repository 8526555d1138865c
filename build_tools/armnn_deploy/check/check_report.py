"""The report of `check`. `saved` has the file of each of the result's reproducers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.base.templates import render
from armnn_deploy.base.text import finding_lines, one_line, printable
from armnn_deploy.check.checked_model import CheckedModel, OperatorResult, OutputResult, Verdict
from armnn_deploy.check.error_chart import error_chart

_MEANINGS = {
    Verdict.OK: "each operator agrees with the reference, all on the first backend",
    Verdict.FALLBACK: "each operator agrees with the reference, some on a later backend or TFLite",
    Verdict.UNVERIFIED: "runs, but the reference refuses the model",
    Verdict.UNSUPPORTED: "it cannot be loaded or run",
    Verdict.INVALID: "the model itself is at fault",
    Verdict.MISMATCH: "wrong results under every placement tried",
    Verdict.CRASH: "crashes or hangs under every placement tried",
}
_DRIFT = (
    "that difference is rounding which the network amplifies; each operator agrees on the inputs "
    "that it got"
)
_COLOURS = {"good": "green", "warn": "yellow", "bad": "red"}


@dataclass(frozen=True)
class SavedReproducer:
    operators: tuple[int, ...]
    file: str


@dataclass(frozen=True)
class CheckReport(JsonReport):
    model: str
    """The file's name without its suffix."""
    verdict: Verdict
    ok: bool
    """True when the exit status is 0."""
    device: str
    """Where it ran; empty if the file alone ruled it out."""
    backends: tuple[str, ...]
    samples: int
    peak_memory_bytes: int | None
    """The heap at its peak, plus the unpruned program."""
    board_memory_bytes: int | None
    outputs: tuple[OutputResult, ...]
    operators: tuple[OperatorResult, ...]
    reproducers: tuple[SavedReproducer, ...]


def _tone(result: CheckedModel) -> str:
    return "bad" if not result.ok else "good" if result.verdict is Verdict.OK else "warn"


def _meaning(result: CheckedModel) -> str:
    if result.verdict is Verdict.MISMATCH and not result.content:
        return "our conversion disagrees with ONNX Runtime"
    if result.verdict is Verdict.UNSUPPORTED and not result.content:
        return "it cannot be converted"
    return _MEANINGS[result.verdict]


def _facts(result: CheckedModel, saved: Sequence[Path]) -> list[tuple[str, str]]:
    facts = []
    if result.device:
        samples = f"{result.samples} sample{'s' * (result.samples > 1)}"
        facts.append(("ran" if result.peak_memory else "tried", f"{samples}, {result.device}"))
    if result.is_converted and result.device:
        facts.append(("reference", "ONNX Runtime, on your own file"))
    if counts := Counter(op.backend for op in result.operators if op.backend):
        facts.append(("operators", ", ".join(f"{n} on {name}" for name, n in counts.items())))
    facts += [("output", f"{it.name}: {it.drift.in_words}") for it in result.outputs]
    if result.verdict.passed and any(it.drift.of_allowance > 1 for it in result.outputs):
        facts.append(("drift", _DRIFT))
    if result.peak_memory:
        peak, board = result.peak_memory / 2**20, result.board_memory >> 20
        facts.append(("memory", f"{peak:.1f} MB at the peak, of the board's {board} MB"))
    return facts + [("fault in", str(path)) for path in saved]


def check_json(result: CheckedModel, saved: Sequence[Path] = ()) -> str:
    return CheckReport(
        schema_version=1,
        findings=result.findings,
        model=result.name,
        verdict=result.verdict,
        ok=result.ok,
        device=result.device,
        backends=result.backends,
        samples=result.samples,
        peak_memory_bytes=result.peak_memory,
        board_memory_bytes=result.board_memory or None,
        outputs=result.outputs,
        operators=result.operators,
        reproducers=tuple(
            SavedReproducer(reproducer.operators, str(path))
            for reproducer, path in zip(result.reproducers, saved, strict=False)
        ),
    ).to_json()


def check_text(result: CheckedModel, saved: Sequence[Path] = ()) -> str:
    lines = []
    if any(op.backend for op in result.operators):
        width = max(len("operator"), *(len(op.op) for op in result.operators))
        row = f"{{:>5}}  {{:<{width}}}  {{:<7}}  {{:>10}}  {{:>10}}"
        lines.append(row.format("", "operator", "backend", "own error", "drift"))
        lines[-1] += "  name" * any(op.name for op in result.operators)
        for op in result.operators:
            errors = (str(error or "") for error in (op.own_error, op.drift))
            line = printable(row.format(op.index, op.op, op.backend or "", *errors))
            line += f"  {one_line(op.name)}" * bool(op.name)
            if op.own_error and op.own_error.of_allowance > 1:
                line = click.style(f"{line}  <- wrong", fg="red")
            elif op.backend != result.backends[0]:
                line = click.style(f"{line}  <- fallback", fg="yellow")
            lines.append(line.rstrip())
    lines += finding_lines(result.findings)
    verdict = click.style(result.verdict.value, fg=_COLOURS[_tone(result)], bold=True)
    lines += ["", f"{printable(result.name)}: {verdict} ({_meaning(result)})"]
    lines += [printable(f"  {label:<11}{value}") for label, value in _facts(result, saved)]
    return "\n".join(lines).lstrip("\n") + "\n"


def check_html(result: CheckedModel, saved: Sequence[Path] = ()) -> str:
    page = render(
        "report/check.html.j2",
        result=result,
        tone=_tone(result),
        meaning=_meaning(result),
        facts=_facts(result, saved),
        chart=error_chart(result.operators),
    )
    return printable(page)
