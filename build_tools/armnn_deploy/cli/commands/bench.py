import sys
from pathlib import Path

import click

from armnn_deploy.cli.device_options import host_options
from armnn_deploy.cli.model_options import input_shape_option, model_argument
from armnn_deploy.cli.options import comma_separated, target_option
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.target.backends import choose_backends
from armnn_deploy.target.board import Board


def _thread_counts(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int]:
    words = comma_separated(ctx, param, text)
    return sorted({click.IntRange(1, 64)(word, param, ctx) for word in words})


@click.command("bench")
@model_argument
@target_option()
@input_shape_option
@host_options
@click.option(
    "--threads",
    metavar="N,M",
    callback=_thread_counts,
    help="Default: 1, or with --host 1, 2, 4 and so on up to the board's cores.",
)
@click.option(
    "--runs",
    type=click.IntRange(1, 100_000),
    default=100,
    show_default=True,
    help="With --host: warm inferences to time for each column.",
)
@click.option("--backends", metavar="A,B", callback=comma_separated, help="Default: CpuAcc,CpuRef.")
@click.option("--stock-kernels", is_flag=True, help="Measure only ACL's own kernels.")
@click.option(
    "--format", "style", type=click.Choice(["text", "json", "html"], False), default="text"
)
def command(
    model: Path,
    board: Board,
    input_shapes: dict[str, tuple[int, ...]],
    host: Ssh | None,
    threads: list[int],
    runs: int,
    backends: tuple[str, ...],
    stock_kernels: bool,
    style: str,
) -> None:
    """Count a model's instructions under QEMU, by operator, or time it on a board.

    On armv7 the tuned kernels are shown beside stock ACL. Instruction counts are not time.

    \b
    Example:
      armnn-deploy bench model.tflite --target armv7-wandboard --format html > bench.html
    """
    from armnn_deploy.base.findings import has_errors
    from armnn_deploy.check import bench_report as report
    from armnn_deploy.check.benchmark import BenchRequest, bench

    chosen = [backend.id for backend in choose_backends(backends)]
    result = bench(
        BenchRequest(model, board, host, chosen, input_shapes, threads, runs, stock_kernels)
    )
    render = {"text": report.bench_text, "json": report.bench_json, "html": report.bench_html}
    click.echo(render[style](result), nl=False)
    sys.exit(1 if has_errors(result.findings) else 0)
