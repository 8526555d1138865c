from pathlib import Path

import click

from armnn_deploy.cli.options import FILE, model_argument


@click.command("reduce")
@model_argument
@click.option(
    "--command",
    "failing_command",
    required=True,
    metavar="'PROGRAM {}'",
    help="What fails on the model; {} stands for the file.",
)
@click.option(
    "--match",
    default="",
    metavar="TEXT",
    help="What it prints when it fails. Without this, only how it ends must stay the same.",
)
@click.option("--out", required=True, type=FILE)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=600,
    metavar="SECONDS",
    help="For each run of the command. Default: 600.",
)
def command(model: Path, failing_command: str, match: str, out: Path, timeout: int) -> None:
    """Shrink a TFLite or ONNX model to the operators that make another program fail.

    \b
    Example:
      armnn-deploy reduce model.onnx --command 'vendor-cc {}' --match Assertion --out small.onnx
    """
    from armnn_deploy.check.reducing import reduce_model

    click.echo(reduce_model(model, failing_command, match, out, timeout))
