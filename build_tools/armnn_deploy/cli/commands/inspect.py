import sys
from pathlib import Path

import click

from armnn_deploy.cli.options import format_option, input_shape_option, model_argument


@click.command("inspect")
@model_argument
@input_shape_option()
@format_option("json")
def command(model: Path, input_shapes: dict[str, tuple[int, ...]], style: str) -> None:
    """List what speaks against a TFLite or ONNX model, without building or running anything.

    \b
    Example:
      armnn-deploy inspect model.tflite
    """
    from armnn_deploy.model.formats import Format, identify
    from armnn_deploy.model.inspection_report import inspection_text

    if identify(model) is Format.TFLITE:
        from armnn_deploy.model.model import read_model

        inspection = read_model(model, input_shapes).inspection
    else:
        from armnn_deploy.model.onnx_rules import inspect_onnx

        inspection = inspect_onnx(model, input_shapes)
    click.echo(inspection.to_json() if style == "json" else inspection_text(inspection), nl=False)
    sys.exit(0 if inspection.ok else 1)
