"""The report of `bench`: a column for each measurement."""

from dataclasses import dataclass, fields

from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.base.templates import render
from armnn_deploy.base.text import finding_lines, printable
from armnn_deploy.check.measuring import Latency, Measurement


@dataclass(frozen=True)
class BenchReport(JsonReport):
    model: str
    board: str
    device: str
    emulated: bool
    """True for instruction counts under QEMU, false for time on a board."""
    runs: int | None
    """How many warm inferences were timed for each measurement."""
    measurements: tuple[Measurement, ...]
    """Empty if the model does not run."""


@dataclass(frozen=True)
class _Row:
    label: str
    backend: str
    values: list[float | None]
    """None for an operator that was folded into another, or removed."""
    is_total: bool = False

    @property
    def cells(self) -> list[str]:
        return [
            "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
            for value in self.values
        ]


def _rows(result: BenchReport) -> list[_Row]:
    measured = result.measurements
    if latencies := [it.latency_ms for it in measured if it.latency_ms]:
        names = (field.name for field in fields(Latency))
        return [_Row(name, "", [getattr(it, name) for it in latencies]) for name in names]
    if not measured:
        return []
    return [
        *(
            _Row(
                f"{op.index} {op.op}",
                op.backend or "",
                [it.instructions or None for it in (op, *more)],
            )
            for op, *more in zip(*(it.operators or () for it in measured), strict=True)
        ),
        _Row("runtime and copies", "", [it.other_instructions for it in measured]),
        _Row("total", "", [it.instructions for it in measured], is_total=True),
    ]


def _columns(result: BenchReport) -> list[str]:
    return [
        f"{it.kernels}, {it.threads} thread{'s' * (it.threads > 1)}" for it in result.measurements
    ]


def _caption(result: BenchReport) -> str:
    if not result.measurements:
        return "not measured"
    if result.emulated:
        return (
            f"instructions in one warm inference, counted by {result.device}. "
            "They are not cycles, nor time on the board."
        )
    return f"milliseconds an inference on {result.device}: the first, then {result.runs} warm ones."


def _comparisons(result: BenchReport) -> list[str]:
    def headline(it: Measurement) -> float:
        return it.latency_ms.p50 if it.latency_ms else it.instructions or 0

    stock = {it.threads: headline(it) for it in result.measurements if it.kernels == "stock"}
    measure = "instructions" if result.emulated else "median time"
    return [
        f"On {it.threads} thread{'s' * (it.threads > 1)}, the tuned kernels take "
        f"{headline(it) / stock[it.threads]:.2f} times the {measure} of stock ACL."
        for it in result.measurements
        if it.kernels == "tuned" and stock.get(it.threads)
    ]


def bench_text(result: BenchReport) -> str:
    lines = [printable(f"{result.model}: {_caption(result)}")]
    if rows := _rows(result):
        table = [["", "", *_columns(result)]]
        table += [[printable(row.label), row.backend, *row.cells] for row in rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        aligns = "<<" + ">" * len(result.measurements)
        lines.append("")
        for cells in table:
            lines.append("  ".join(map("{:{}{}}".format, cells, aligns, widths)))
    if comparisons := _comparisons(result):
        lines += ["", *comparisons]
    return "\n".join([*lines, *finding_lines(result.findings), ""])


def bench_html(result: BenchReport) -> str:
    rows = _rows(result)
    return printable(
        render(
            "report/bench.html.j2",
            result=result,
            caption=_caption(result),
            comparisons=_comparisons(result),
            columns=_columns(result),
            rows=rows,
            longest=max(
                (v or 0 for row in rows if not row.is_total for v in row.values), default=0
            ),
        )
    )
