"""Fourier transforms, as products with their matrix."""

import numpy as np

from armnn_deploy.model.graph import Array
from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import mul
from armnn_deploy.model.onnx_conversion.layouts import move_axis, reshape, unsqueeze
from armnn_deploy.model.onnx_conversion.moves import pad
from armnn_deploy.model.onnx_conversion.products import Window, convolve, matmul
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Spectra")
_LONGEST = 4096
_LIMITS = f"constant length, up to {_LONGEST}"


def _matrix(length: int, parts: int, *, onesided: bool, sign: int = -1) -> Array:
    """By sample, its real or imaginary part, bin, and the part of that."""
    if length > _LONGEST:
        raise CannotConvertError(f"its matrix for {length} samples would be too large")
    turns = np.outer(range(length), range(length // 2 + 1 if onesided else length)) % length
    angles = sign * 2 * np.pi / length * turns
    cos, sin = (np.round(each(angles), 12).astype(np.float32) for each in (np.cos, np.sin))
    return np.stack([np.stack([cos, sin], -1), np.stack([-sin, cos], -1)][:parts], 1)


def _inverse_of_half(length: int) -> Array:
    """Each bin stands for its mirror image too, and the result is real."""
    bins = np.arange(length // 2 + 1)
    counts = np.where(2 * bins % length, 2, 1).astype(np.float32)
    return np.asarray(
        _matrix(length, 2, onesided=False, sign=1)[bins, :, :, :1] * counts[:, None, None, None]
    )


@family.converts("DFT", limits=_LIMITS)
def dft(call: Call) -> Value:
    axis, is_inverse = call.x.axis(call.number(2, "axis", -2)), call["inverse"]
    x = move_axis(call.x, axis, -2)
    *outer, samples, parts = x.shape
    if is_inverse and call["onesided"]:
        length = call.number(1, default=2 * (samples - 1))
        matrix = _inverse_of_half(length)[:, :parts]
    else:
        length = call.number(1, default=samples)
        matrix = _matrix(length, parts, onesided=call["onesided"], sign=1 if is_inverse else -1)
    x = pad(x, {x.rank - 2: (0, min(0, len(matrix) - samples))})
    matrix = matrix[:samples] / (length if is_inverse else 1)
    y = matmul(reshape(x, (*outer, -1)), constant(matrix.reshape(len(matrix) * parts, -1)))
    return move_axis(reshape(y, (*outer, *matrix.shape[2:])), -2, axis)


@family.converts("STFT", limits=_LIMITS)
def stft(call: Call) -> Value:
    signal, taper = call.x if call.x.rank == 3 else unsqueeze(call.x, 2), call.optional(2)
    length, parts = (
        taper.size if taper else call.number(3, default=signal.shape[1]),
        signal.shape[2],
    )
    matrix = _matrix(length, parts, onesided=call["onesided"]).reshape(length, parts, -1)
    filters = mul(constant(matrix.T), taper or 1)
    window = Window((length,), (call.number(1),), (1,), ((0, 0),))
    y = move_axis(convolve(move_axis(signal, 2, 1), filters, None, window, 1), 1, 2)
    return reshape(y, (*y.shape[:2], -1, 2))
