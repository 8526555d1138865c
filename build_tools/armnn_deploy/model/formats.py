"""Telling what a file is, whatever its name says."""

from enum import StrEnum
from pathlib import Path

from armnn_deploy.base.errors import InputError

SIZE_LIMIT_MB = 512


class Format(StrEnum):
    TFLITE = "tflite"
    ONNX = "onnx"


_FROM_KERAS = "Convert it with tf.lite.TFLiteConverter.from_keras_model(model).convert()."
_FROM_TORCH = (
    "Export it with torch.onnx.export, or to TFLite with the package litert-torch: "
    "litert_torch.convert(model.eval(), sample_inputs).export(path)."
)

# How a file starts, what it then is, and what to do.
_IMPOSTORS = (
    (b"version https://git-lfs", "a Git LFS pointer", "Fetch the model with `git lfs pull`."),
    (b"\x89HDF", "a Keras (HDF5) file", _FROM_KERAS),
    (
        b"PK\x03\x04",
        "a zip archive, as Keras, PyTorch and MediaPipe files are",
        f"If it holds a .tflite file, unzip it. Is it a Keras model? {_FROM_KERAS} "
        f"A PyTorch model? {_FROM_TORCH}",
    ),
    (b"\x1f\x8b", "a gzip archive", "Unpack it first."),
    (b"\x80", "a Python pickle, as PyTorch saves", _FROM_TORCH),
    ((b"<!doctype", b"<!DOCTYPE", b"<html"), "a web page", "Download the raw file, not its page."),
)


def identify(path: Path) -> Format:
    if path.is_dir():
        raise InputError(
            f"{path} is a folder, not a model file",
            "A SavedModel is converted with tf.lite.TFLiteConverter.from_saved_model(folder).",
        )
    size = path.stat().st_size
    if not size:
        raise InputError(f"{path} is empty or not a regular file", "Export or download it again.")
    if size > SIZE_LIMIT_MB << 20:
        raise InputError(
            f"{path} has {size >> 20} MB; the limit is {SIZE_LIMIT_MB} MB",
            "Arm NN holds several copies of the weights while it loads. Quantise the model.",
        )
    with path.open("rb") as stream:
        head = stream.read(64)
    if head[4:8] == b"TFL3":
        return Format.TFLITE
    for start, what, hint in _IMPOSTORS:
        if head.lstrip().startswith(start):
            raise InputError(f"{path} is {what}, not a TFLite or ONNX model", hint)
    # ONNX has no magic number. It opens with protobuf field 1, its version: a small number.
    if head[0] == 0x08 and b"\x02" < head[1:2] < b"\x20":
        return Format.ONNX
    raise InputError(
        f"{path} is not a TFLite or ONNX model",
        "A TFLite file has the letters TFL3 at offset 4. Export or download it again.",
    )


def corrupt(path: Path | str, detail: str) -> InputError:
    return InputError(
        f"{path} is truncated or corrupt: {detail}",
        "Export or download it again, and copy it as a binary file.",
    )
