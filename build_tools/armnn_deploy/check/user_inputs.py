"""The user's own samples: `.npy`, `.npz` or raw files."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from armnn_deploy.base.errors import InputError
from armnn_deploy.check.samples import joined
from armnn_deploy.model.formats import SIZE_LIMIT_MB
from armnn_deploy.model.graph import Array, Graph, Tensor, Values, shape_text, some

MOST_SAMPLES = 256
_UNREADABLE = (ValueError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error)


def read_samples(graph: Graph, paths: Sequence[Path]) -> Values:
    """An `.npz` holds every input. Other files hold one each, and come in the model's order."""
    tensors = [graph.tensors[number] for number in graph.inputs]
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
            f"Give one --input for each, in this order: {some([t.name for t in tensors], 20)}.",
        )
    batches = []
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
    if (count := len(values[graph.inputs[0]])) > MOST_SAMPLES:
        raise InputError(
            f"{count} samples were given; the limit is {MOST_SAMPLES}",
            "Every tensor of every sample is compared, under emulation. A handful is enough.",
        )
    return values


def _load(path: Path) -> Array | dict[str, Array] | bytes:
    if path.stat().st_size > SIZE_LIMIT_MB << 20:
        raise InputError(f"{path} is over the limit of {SIZE_LIMIT_MB} MB", "Give fewer samples.")
    with path.open("rb") as stream:
        head = stream.read(6)
        stream.seek(0)
        if not head.startswith((b"\x93NUMPY", b"PK\x03\x04")):
            return stream.read()
        try:
            loaded = np.load(stream)
            if isinstance(loaded, np.ndarray):
                return loaded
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
                "A raw file holds the values of one sample. Decode an image or a sound first.",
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
            "TFLite puts the channels last. A further first axis may count the samples.",
        )
    return content.astype(tensor.dtype).reshape(-1, *tensor.shape)
