"""One inference on one thread, beside the fastest peer: XNNPACK on armv7, LiteRT on aarch64.

    .venv/bin/python bench/inference.py MODEL.tflite...

For each board: the instructions of a warm inference and its estimated cycles, the instructions to
the first result, and the peak memory. All come from QEMU, as in `armnn-deploy bench --peer`.
"""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from armnn_deploy.base.findings import Severity
from armnn_deploy.base.progress import say
from armnn_deploy.check.bench_report import BenchReport
from armnn_deploy.check.benchmark import bench
from armnn_deploy.device.cycles import Estimator
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.model.model import Model, read_model
from armnn_deploy.target.board import Board, load_board
from common import errors_as_messages, print_table

_BOARDS = (
    "armv7-wandboard",
    "aarch64-raspberrypi3",
    "aarch64-raspberrypi4",
    "aarch64-raspberrypi5",
)
_WARM = {"Instructions": "instructions", "Estimated cycles": "estimated_cycles"}
_START = {
    "Instructions to the first result": "first_result_instructions",
    "Peak memory, bytes": "peak_memory_bytes",
}


def figures(report: BenchReport, name: str) -> tuple[int | None, int | None]:
    """Ours, and the peer's."""
    ours, theirs = report.measurements, report.peer.measurements if report.peer else ()
    return getattr(ours[0], name) if ours else None, getattr(theirs[0], name) if theirs else None


def print_beside_peer(reports: Sequence[BenchReport], measures: Mapping[str, str]) -> None:
    head, rows, means = ["Model"], [[it.model] for it in reports], ["geometric mean"]
    for title, name in measures.items():
        head += [title, "Peer", "Ratio"]
        ratios = []
        for row, report in zip(rows, reports, strict=True):
            ours, theirs = figures(report, name)
            row += [f"{it:,}" if it else "-" for it in (ours, theirs)]
            row.append(f"{ours / theirs:.2f}" if ours and theirs else "-")
            ratios += [ours / theirs] if ours and theirs else []
        means += ["", "", f"**{statistics.geometric_mean(ratios):.2f}**" if ratios else "-"]
    print_table(head, [*rows, means])


def compare(board: Board, models: Sequence[Model], choices: LinkChoices) -> None:
    environment, reports = Environment(board), []
    for model in models:
        say(f"{board.name}: {model.name}")
        reports.append(
            bench(model, environment, choices, None, [1], 0, peer=True, cycles=True, stock=False)
        )
    peer = next((it.peer.name for it in reports if it.peer), "no peer")
    print(f"## {board.name}, beside {peer}\n")
    print(f"Counted by {reports[0].device}: none of this is time on a board.")
    print(f"Cycles are estimates from {Estimator.of(board).description}.\n")
    print_beside_peer(reports, _WARM)
    print_beside_peer(reports, _START)
    for report in reports:
        for finding in report.findings:
            if finding.severity is Severity.ERROR or "peer" in finding.rule:
                print(f"- {report.model}: {' '.join(finding.message.split())}")
    print(flush=True)


@click.command(help=__doc__)
@click.argument("models", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--target", "targets", multiple=True, default=_BOARDS, show_default=True)
@click.option("--stock-kernels", is_flag=True, help="Measure stock ACL instead.")
def main(models: tuple[Path, ...], targets: tuple[str, ...], stock_kernels: bool) -> None:
    with errors_as_messages():
        read = [read_model(path, {}) for path in models]
        for board in list(map(load_board, targets)):
            compare(board, read, LinkChoices(stock_kernels=stock_kernels))


if __name__ == "__main__":
    main()
