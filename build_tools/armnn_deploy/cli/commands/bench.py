import sys
from collections.abc import Callable
from typing import Any

import click

from armnn_deploy.cli import build_options
from armnn_deploy.cli.device_options import host_options
from armnn_deploy.cli.options import comma_separated, format_option
from armnn_deploy.device.ssh import Ssh


def _thread_counts(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int]:
    words = comma_separated(ctx, param, text)
    return sorted({click.IntRange(1, 64)(word, param, ctx) for word in words})


@click.command("bench")
@build_options.single_model_options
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
@click.option(
    "--peer",
    is_flag=True,
    help="Measure the fastest other runtime too: LiteRT on aarch64, XNNPACK on armv7.",
)
@click.option("--cycles", is_flag=True, help="Under QEMU: estimate cycles too, with llvm-mca.")
@format_option("json", "html")
def command(
    host: Ssh | None,
    threads: list[int],
    runs: int,
    peer: bool,
    cycles: bool,
    style: str,
    **options: Any,
) -> None:
    """Count a model's instructions under QEMU, by operator, or time it on a board.

    The tuned kernels are shown beside stock ACL. Instruction counts are not time.

    \b
    Example:
      armnn-deploy bench model.tflite --target armv7-wandboard --format html > bench.html
    """
    from armnn_deploy.base.findings import has_errors
    from armnn_deploy.check.bench_report import BenchReport, bench_html, bench_text
    from armnn_deploy.check.benchmark import bench

    result = bench(
        *build_options.model_meant(options), host, threads, runs, peer=peer, cycles=cycles
    )
    render: dict[str, Callable[[BenchReport], str]]
    render = {"text": bench_text, "json": BenchReport.to_json, "html": bench_html}
    click.echo(render[style](result), nl=False)
    sys.exit(1 if has_errors(result.findings) else 0)
