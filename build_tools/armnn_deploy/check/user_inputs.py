"""The user's own samples: NumPy files, raw files, images and sounds."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import read_at_most
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.check import media
from armnn_deploy.check.media import Range
from armnn_deploy.check.samples import joined, refuse_if_too_large
from armnn_deploy.model.formats import SIZE_LIMIT_MB
from armnn_deploy.model.graph import Array, Graph, Tensor, Values, shape_text, some
from armnn_deploy.model.model import Model

MOST_SAMPLES = 256
SCALING = "input-scaling"
_UNREADABLE = (ValueError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error)


def with_samples(model: Model, paths: Sequence[Path], scaling: Range | None) -> Model:
    if not paths or model.is_ruled_out:
        return model
    values, notes = read_samples(model.graph, paths, scaling)
    refuse_if_too_large(model.graph, values)
    return replace(model, samples=values, findings=(*model.findings, *notes))


def read_samples(
    graph: Graph, paths: Sequence[Path], scaling: Range | None = None
) -> tuple[Values, list[Finding]]:
    """An `.npz` holds every input. Other files hold one each, and come in the model's order."""
    tensors = [graph.tensors[number] for number in graph.inputs]
    _require_few(len(paths) // max(len(tensors), 1))
    arrays: list[tuple[str, Array | bytes]] = []
    for path in paths:
        loaded = _load(path)
        if isinstance(loaded, dict):
            arrays += [(f"{path}[{key}]", loaded[key]) for key in _keys(path, loaded, tensors)]
        else:
            arrays.append((str(path), loaded))
    if not tensors or len(arrays) % len(tensors):
        raise InputError(
            f"the model has {len(tensors)} inputs, but {len(arrays)} were given",
            f"Give one file for each, in this order: {some([t.name for t in tensors], 20)}.",
        )
    batches, decoded_alike = [], defaultdict(list)
    for position, (origin, content) in enumerate(arrays):
        tensor = tensors[position % len(tensors)]
        if isinstance(content, bytes) and _is_media(origin, content, tensor):
            decoded = media.decode(content, origin, tensor, scaling)
            arrays[position] = origin, decoded.values
            decoded_alike[tensor.name, decoded.method].append(Path(origin).name)
    for start in range(0, len(arrays), len(tensors)):
        files = zip(graph.inputs, tensors, arrays[start:], strict=False)
        batch = {number: _fitted(tensor, *file) for number, tensor, file in files}
        if len(counts := {len(array) for array in batch.values()}) > 1:
            raise InputError(
                f"the inputs hold different numbers of samples: {some(sorted(counts))}",
                "Give as many samples for each input as for the others.",
            )
        batches.append(batch)
    values = joined(batches)
    _require_few(len(values[graph.inputs[0]]))
    return values, [_scaling(*key, names) for key, names in decoded_alike.items()]


def _require_few(count: int) -> None:
    if count > MOST_SAMPLES:
        raise InputError(
            f"{count} samples were given; the limit is {MOST_SAMPLES}",
            "Every tensor of every sample is compared, under emulation. A handful is enough.",
        )


def _is_media(origin: str, content: bytes, tensor: Tensor) -> bool:
    """Raw values can begin as a JPEG does."""
    could_be_raw = len(content) == tensor.size * np.dtype(tensor.dtype).itemsize
    is_named_so = Path(origin).suffix.lower() in (".jpeg", ".jpg", ".png", ".wav")
    return media.is_media(content) and (is_named_so or not could_be_raw)


def _scaling(name: str, method: str, files: Sequence[str]) -> Finding:
    message = f"'{name}' from {some(files)}: {method}."
    fix = "If the model was trained on another range, pass --input-range LOW,HIGH."
    return Finding(SCALING, Severity.NOTE, message, fix, tensor=name)


def _load(path: Path) -> Array | dict[str, Array] | bytes:
    content = read_at_most(path, SIZE_LIMIT_MB, "Give fewer samples.")
    if not content.startswith((b"\x93NUMPY", b"PK\x03\x04")):
        return content
    try:
        loaded = np.load(io.BytesIO(content))
        if isinstance(loaded, np.ndarray):
            return loaded
        if sum(each.file_size for each in loaded.zip.infolist()) > SIZE_LIMIT_MB << 20:
            message = f"{path}, unpacked, is over the limit of {SIZE_LIMIT_MB} MB"
            raise InputError(message, "Give fewer samples.")
        return {key: np.asarray(loaded[key]) for key in loaded.files}
    except _UNREADABLE as error:
        raise InputError(
            f"{path} is not a readable NumPy file: {error}",
            "Save plain arrays with numpy.save or numpy.savez.",
        ) from error


def _keys(path: Path, archive: dict[str, Array], tensors: Sequence[Tensor]) -> list[str]:
    names = [tensor.name for tensor in tensors]
    for keys in (names, [f"arr_{index}" for index in range(len(names))]):
        if archive.keys() >= {*keys}:
            return keys
    if len(archive) == len(names) == 1:
        return list(archive)
    raise InputError(
        f"{path} holds {some(list(archive)) or 'nothing'}, but the inputs are {some(names, 20)}",
        "Name the arrays after the inputs, or pass them to numpy.savez in order, without names.",
    )


def _fitted(tensor: Tensor, origin: str, content: Array | bytes) -> Array:
    needs = f"but input '{tensor.name}' is {tensor}"
    if isinstance(content, bytes):
        size = tensor.size * np.dtype(tensor.dtype).itemsize
        if len(content) != size:
            raise InputError(
                f"{origin} has {len(content)} bytes, {needs}, which takes {size}",
                "A raw file holds one sample's values. Images are PNG or JPEG, and sounds WAV.",
            )
        content = np.frombuffer(content, tensor.dtype)
    if content.dtype.name != tensor.dtype:
        how = f"Save it with .astype('{tensor.dtype}')."
        if tensor.quantized and content.dtype.kind == "f":
            zero = (*tensor.zero_points, 0)[0]
            how = f"Quantise it as round(x / {tensor.scales[0]:.9g} + {zero}), and clip it. {how}"
        raise InputError(f"{origin} holds {content.dtype.name}, {needs}", how)
    given, wanted = (
        [size for size in shape if size != 1] for shape in (content.shape, tensor.shape)
    )
    if not content.size or (given not in (wanted, [tensor.size]) and given[1:] != wanted):
        raise InputError(
            f"{origin} has shape {shape_text(content.shape)}, {needs}",
            "TFLite puts the channels last, and ONNX mostly first. A further first axis may count "
            "the samples.",
        )
    return content.astype(tensor.dtype).reshape(-1, *tensor.shape)
