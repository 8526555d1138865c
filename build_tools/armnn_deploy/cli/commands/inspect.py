import sys
from pathlib import Path

import click

from armnn_deploy.base.findings import has_errors
from armnn_deploy.cli.model_options import input_shape_option, model_argument


@click.command("inspect")
@model_argument
@input_shape_option
@click.option("--format", "style", type=click.Choice(["text", "json"], False), default="text")
def command(model: Path, input_shapes: dict[str, tuple[int, ...]], style: str) -> None:
    """List what speaks against a TFLite or ONNX model, without building or running anything.

    \b
    Example:
      armnn-deploy inspect model.tflite
    """
    from armnn_deploy.model.inspection import inspect_model
    from armnn_deploy.model.inspection_report import inspection_json, inspection_text

    inspection = inspect_model(model, input_shapes)
    click.echo((inspection_json if style == "json" else inspection_text)(inspection), nl=False)
    sys.exit(1 if has_errors(inspection.findings) else 0)
