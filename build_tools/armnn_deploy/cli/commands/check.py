import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from armnn_deploy.cli import build_options
from armnn_deploy.cli.device_options import host_options
from armnn_deploy.cli.options import FILE, FOLDER, format_option
from armnn_deploy.device.ssh import Ssh


def _refuse_to_overwrite(inputs: set[Path], *outputs: Path | None) -> None:
    for written in outputs:
        if written and written.resolve() in inputs:
            raise click.UsageError(f"{written} is an input, and would be overwritten")


@click.command("check")
@build_options.single_model_options
@host_options
@click.option(
    "--input",
    "input_files",
    multiple=True,
    type=FILE,
    help="Also compare on this: .npz, or .npy, raw, PNG, JPEG or WAV for each input in turn.",
)
@click.option("--against", type=FILE, help="Say whether this built program can run the model.")
@click.option("--no-fallback", is_flag=True, help="Fail if any operator leaves the first backend.")
@format_option("json", "html")
@click.option("--out", type=FOLDER, help="Where tiny models of faults go. Default: out/BOARD.")
@click.option("--bundle", type=FILE, help="Write a zip for a bug report. It holds weights.")
@click.option("--save-model", type=FILE, help="Write the model as it must go to the board.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    metavar="SECONDS",
    help="For each run. Default: 30, and more for more arithmetic.",
)
def command(
    host: Ssh | None,
    against: Path | None,
    no_fallback: bool,
    style: str,
    out: Path | None,
    bundle: Path | None,
    save_model: Path | None,
    timeout: int | None,
    **options: Any,
) -> None:
    """Prove that a TFLite or ONNX model works on a board, or name the operator that does not.

    \b
    Example:
      armnn-deploy check model.tflite --target armv7-wandboard --input image.npy
      armnn-deploy check retrained.tflite --against doorbell --save-model update.tflite
    """
    from armnn_deploy.base.files import write_atomically
    from armnn_deploy.base.progress import say
    from armnn_deploy.build.updates.fielded_program import FieldedProgram
    from armnn_deploy.build.updates.fit import check_against
    from armnn_deploy.check import check_report as report
    from armnn_deploy.check.bundle import save_reproducers, support_bundle, versions
    from armnn_deploy.check.checking import check_afresh, forbidding_fallback

    inputs = {
        path.resolve() for path in (options["model"], against, *options["input_files"]) if path
    }
    _refuse_to_overwrite(inputs, bundle, save_model)
    check = check_afresh
    if against:
        if options["backends"] or options["stock_kernels"]:
            raise click.UsageError("With --against, the program decides the backends and kernels.")
        program = FieldedProgram.read(against)
        options["board"] = program.board(options["board"], build_options.project_meant(options))
        check = partial(check_against, program)
    model, environment, choices = build_options.model_meant(options)
    _refuse_to_overwrite({path.resolve() for path in model.data_files}, bundle, save_model)
    board = environment.board
    result = check(model, environment, choices, host, timeout)
    if no_fallback:
        result = forbidding_fallback(result)
    saved = save_reproducers(result, (out or Path("out", board.name)) / "faults")
    if save_model and result.content and (result.ok or not against):
        write_atomically(save_model, result.deployed)
    if bundle:
        called_as = shlex.join(["armnn-deploy", *sys.argv[1:]])
        used = versions(board, None if model.is_ruled_out else environment.libraries)
        write_atomically(bundle, support_bundle(result, used, called_as))
        say(f"Wrote {bundle}. It holds weights of the model and an input: mind who gets it.")
    render = {"text": report.check_text, "json": report.check_json, "html": report.check_html}
    click.echo(render[style](result, saved), nl=False)
    sys.exit(0 if result.ok else 1)
