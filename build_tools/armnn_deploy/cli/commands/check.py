import shlex
import sys
from pathlib import Path

import click

from armnn_deploy.cli.device_options import host_options
from armnn_deploy.cli.model_options import input_shape_option, model_argument
from armnn_deploy.cli.options import comma_separated, target_option
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.target.backends import choose_backends
from armnn_deploy.target.board import Board

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("check")
@model_argument
@target_option()
@host_options
@input_shape_option
@click.option(
    "--input",
    "input_files",
    multiple=True,
    type=_FILE,
    help="Also compare on your own data: .npy or raw, in the model's input order, or .npz.",
)
@click.option("--backends", metavar="A,B", callback=comma_separated, help="Default: CpuAcc,CpuRef.")
@click.option("--no-fallback", is_flag=True, help="Fail if any operator leaves the first backend.")
@click.option("--stock-kernels", is_flag=True, help="Use ACL's own kernels on armv7.")
@click.option(
    "--format", "style", type=click.Choice(["text", "json", "html"], False), default="text"
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the tiny model that shows a fault goes. Default: out/BOARD.",
)
@click.option("--bundle", type=_FILE, help="Write a zip for a bug report. It holds weights.")
@click.option("--save-model", type=_FILE, help="Write the model with --input-shape applied.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    metavar="SECONDS",
    help="For each run. Default: 30, and more for more arithmetic.",
)
def command(
    model: Path,
    board: Board,
    host: Ssh | None,
    input_shapes: dict[str, tuple[int, ...]],
    input_files: tuple[Path, ...],
    backends: tuple[str, ...],
    no_fallback: bool,
    stock_kernels: bool,
    style: str,
    out: Path | None,
    bundle: Path | None,
    save_model: Path | None,
    timeout: int | None,
) -> None:
    """Prove that a TFLite model works on a board, or name the operator that does not.

    \b
    Example:
      armnn-deploy check model.tflite --target armv7-wandboard --input image.npy
    """
    from armnn_deploy.base.files import write_atomically
    from armnn_deploy.base.progress import say
    from armnn_deploy.check import check_report as report
    from armnn_deploy.check.bundle import save_reproducers, support_bundle
    from armnn_deploy.check.check_steps import CheckRequest, check_on_board
    from armnn_deploy.check.tool_versions import versions

    for written in (bundle, save_model):
        if written and written.resolve() in {path.resolve() for path in (model, *input_files)}:
            raise click.UsageError(f"{written} is an input, and would be overwritten")
    chosen = [backend.id for backend in choose_backends(backends)]
    result = check_on_board(
        CheckRequest(
            model,
            board,
            chosen,
            input_shapes,
            input_files,
            no_fallback,
            stock_kernels,
            timeout,
            host,
        )
    )
    saved = save_reproducers(result, (out or Path("out", board.name)) / "faults")
    if save_model:
        write_atomically(save_model, result.model)
    if bundle:
        called_as = shlex.join(["armnn-deploy", *sys.argv[1:]])
        write_atomically(bundle, support_bundle(result, versions(board), called_as))
        say(f"Wrote {bundle}. It holds weights of the model and an input: mind who gets it.")
    render = {"text": report.check_text, "json": report.check_json, "html": report.check_html}
    click.echo(render[style](result, saved), nl=False)
    sys.exit(0 if result.ok else 1)
