"""The steps of `inspect`, which needs no board and no compiler."""

from collections.abc import Mapping
from pathlib import Path

from armnn_deploy.model.formats import Format, identify
from armnn_deploy.model.inspection_report import Inspection


def inspect_model(path: Path, input_shapes: Mapping[str, tuple[int, ...]]) -> Inspection:
    if identify(path) is Format.TFLITE:
        from armnn_deploy.model.model import read_model

        return read_model(path, input_shapes).inspection
    from armnn_deploy.model.onnx_rules import inspect_onnx

    return inspect_onnx(path, input_shapes)
