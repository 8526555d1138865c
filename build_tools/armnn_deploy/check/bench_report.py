"""The report of `bench`: a column for each measurement."""

from dataclasses import dataclass, fields

from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.base.templates import render
from armnn_deploy.base.text import finding_lines, one_line, printable
from armnn_deploy.check.measuring import Latency, Measurement
from armnn_deploy.check.peers.peer_measuring import PeerResult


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
    peer: PeerResult | None = None
    """With `--peer`, unless a `no-peer` finding says why not."""
    cycle_model: str | None = None
    """With `--cycles`: what the estimates come from."""

    @property
    def columns(self) -> tuple[Measurement, ...]:
        return (*self.measurements, *(self.peer.measurements if self.peer else ()))


_OF_THE_WHOLE = {
    "total": "instructions",
    "estimated cycles": "estimated_cycles",
    "to the first result": "first_result_instructions",
    "peak memory, bytes": "peak_memory_bytes",
    "loading and the first": "first_result_ms",
    "peak resident bytes": "peak_resident_bytes",
}


@dataclass(frozen=True)
class _Row:
    label: str
    backend: str
    values: list[float | None]
    """None for an operator that was folded into another, or removed; or for no figure."""
    is_total: bool = False

    @property
    def cells(self) -> list[str]:
        return [
            "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
            for value in self.values
        ]


def _rows(result: BenchReport) -> list[_Row]:
    measured = result.columns
    totals = [
        _Row(label, "", values, is_total=True)
        for label, name in _OF_THE_WHOLE.items()
        if any(values := [getattr(it, name) for it in measured])
    ]
    if latencies := [it.latency_ms for it in measured if it.latency_ms]:
        names = (field.name for field in fields(Latency))
        return [_Row(name, "", [getattr(it, name) for it in latencies]) for name in names] + totals
    if not measured:
        return []
    undivided = [None] * (len(measured) - len(result.measurements))
    return [
        *(
            _Row(
                one_line(f"{op.index} {op.op} {op.name}".rstrip()),
                op.backend or "",
                [*(it.instructions or None for it in (op, *more)), *undivided],
            )
            for op, *more in zip(*(it.operators or () for it in result.measurements), strict=True)
        ),
        _Row("runtime and copies", "", [it.other_instructions for it in measured]),
        *totals,
    ]


def _columns(result: BenchReport) -> list[str]:
    return [f"{it.kernels}, {it.threads} thread{'s' * (it.threads > 1)}" for it in result.columns]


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

    def compared(ours: Measurement, other: Measurement) -> str:
        measure = "instructions" if result.emulated else "median time"
        name = f"the peer, {result.peer.name}" if result.peer and other.kernels == "peer" else ""
        line = (
            f"On {ours.threads} thread{'s' * (ours.threads > 1)}, the {ours.kernels} kernels take "
            f"{headline(ours) / headline(other):.2f} times the {measure} of {name or 'stock ACL'}"
        )
        if ours.estimated_cycles and other.estimated_cycles:
            ratio = ours.estimated_cycles / other.estimated_cycles
            line += f", and an estimated {ratio:.2f} times the cycles"
        return f"{line}."

    shipped = [it for it in result.measurements if it.kernels == result.measurements[0].kernels]
    lines = [
        compared(ours, other)
        for other in result.columns[len(shipped) :]
        for ours in shipped
        if ours.threads == other.threads and headline(other)
    ]
    if result.cycle_model and any(it.estimated_cycles for it in shipped):
        lines.append(f"Cycles are estimates from {result.cycle_model}, with no cache misses.")
    return lines


def bench_text(result: BenchReport) -> str:
    lines = [printable(f"{result.model}: {_caption(result)}")]
    if rows := _rows(result):
        table = [["", "", *_columns(result)]]
        table += [[printable(row.label), row.backend, *row.cells] for row in rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        aligns = "<<" + ">" * len(result.columns)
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
