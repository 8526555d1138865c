"""The report of `bench`: a column for each measurement."""

from dataclasses import asdict, dataclass, fields

from armnn_deploy.base.json_reports import json_document, printable
from armnn_deploy.base.templates import render
from armnn_deploy.base.text import finding_lines
from armnn_deploy.check.measuring import BenchResult, Latency, Measurement

_SCHEMA_VERSION = 1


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


def _rows(result: BenchResult) -> list[_Row]:
    if latencies := [it.latency for it in result.measurements if it.latency]:
        names = (field.name for field in fields(Latency))
        return [_Row(name, "", [getattr(it, name) for it in latencies]) for name in names]
    counts = [it.instructions for it in result.measurements if it.instructions]
    if not counts:
        return []
    return [
        *(
            _Row(
                f"{op.index} {op.op}",
                op.backend or "",
                [it.by_operator.get(op.index) for it in counts],
            )
            for op in result.operators
        ),
        _Row("runtime and copies", "", [it.other for it in counts]),
        _Row("total", "", [it.total for it in counts], is_total=True),
    ]


def _columns(result: BenchResult) -> list[str]:
    return [
        f"{it.kernels}, {it.threads} thread{'s' * (it.threads > 1)}" for it in result.measurements
    ]


def _caption(result: BenchResult) -> str:
    if not result.measurements:
        return "not measured"
    if result.runs is None:
        return (
            f"instructions in one warm inference, counted by {result.device}. "
            "They are not cycles, nor time on the board."
        )
    return f"milliseconds an inference on {result.device}: the first, then {result.runs} warm ones."


def _comparisons(result: BenchResult) -> list[str]:
    def headline(it: Measurement) -> float:
        return it.instructions.total if it.instructions else it.latency.p50 if it.latency else 0

    stock = {it.threads: headline(it) for it in result.measurements if it.kernels == "stock"}
    measure = "instructions" if result.runs is None else "median time"
    return [
        f"On {it.threads} thread{'s' * (it.threads > 1)}, the tuned kernels take "
        f"{headline(it) / stock[it.threads]:.2f} times the {measure} of stock ACL."
        for it in result.measurements
        if it.kernels == "tuned" and stock.get(it.threads)
    ]


def bench_text(result: BenchResult) -> str:
    lines = [printable(f"{result.name}: {_caption(result)}")]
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


def bench_json(result: BenchResult) -> str:
    def described(it: Measurement) -> dict[str, object]:
        figures: dict[str, object] = {"kernels": it.kernels, "threads": it.threads}
        if it.latency:
            figures["latency_ms"] = asdict(it.latency)
        if counted := it.instructions:
            figures["instructions"] = counted.total
            figures["other_instructions"] = counted.other
            figures["operators"] = [
                {
                    "index": op.index,
                    "op": op.op,
                    "backend": op.backend,
                    "instructions": counted.by_operator.get(op.index, 0),
                }
                for op in result.operators
            ]
        return figures

    return json_document(
        _SCHEMA_VERSION,
        result.findings,
        model=result.name,
        board=result.board,
        device=result.device,
        emulated=result.runs is None,
        runs=result.runs,
        measurements=[described(it) for it in result.measurements],
    )


def bench_html(result: BenchResult) -> str:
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
