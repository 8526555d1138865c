"""Resize: a matrix of weights for each axis, or a kernel of TFLite's that does the same."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from armnn_deploy.model.graph import Array
from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import cast, where
from armnn_deploy.model.onnx_conversion.layouts import along, move_axis, placed
from armnn_deploy.model.onnx_conversion.moves import resized, take
from armnn_deploy.model.onnx_conversion.products import matmul
from armnn_deploy.model.onnx_conversion.steps import emit_like, integers
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Resizing")

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
}
# TFLite's options, with what ONNX calls the same coordinates.
_BILINEAR_MODES: tuple[tuple[dict[str, bool], str], ...] = (
    ({}, "asymmetric"),
    ({"halfPixelCenters": True}, "half_pixel"),
    ({"alignCorners": True}, "align_corners"),
)


@dataclass(frozen=True)
class _Axis:
    old: int
    new: int
    scale: float
    region: tuple[float, float] = (0, 1)

    def sources(self, mode: str) -> Array:
        """Where in the input each element of the output lies."""
        index, exact = np.arange(self.new, dtype=np.float64), self.old * self.scale
        centred = (index + 0.5) / self.scale - 0.5
        start, end = (each * (self.old - 1) for each in self.region)
        spread = index / (self.new - 1) if self.new > 1 else index + 0.5
        sources = {
            "asymmetric": index / self.scale,
            "half_pixel": centred,
            "half_pixel_symmetric": centred + self.old / 2 * (1 - self.new / exact),
            "pytorch_half_pixel": centred * (self.new > 1),
            "tf_half_pixel_for_nn": centred + 0.5,
            "align_corners": spread * (self.old - 1) * (self.new > 1),
            "tf_crop_and_resize": start + spread * (end - start),
        }[mode]
        return np.round(sources, 9)  # so that a tie is one

    def nearest(self, mode: str, rounding: str) -> Array:
        return np.asarray(np.clip(_ROUNDINGS[rounding](self.sources(mode)), 0, self.old - 1), int)

    def weights(
        self,
        mode: str,
        cubic: float | None = None,
        *,
        antialias: bool = False,
        inside: bool = False,
    ) -> Array:
        """A row for each element of the output."""
        sources, width = self.sources(mode)[:, None], max(1, 1 / self.scale) if antialias else 1
        reach = math.ceil(width * (1 if cubic is None else 2))
        taps = np.floor(sources).astype(int) + np.arange(1 - reach, reach + 1)
        distance = np.abs(taps - sources) / width
        shares = np.maximum(0, 1 - distance) if cubic is None else _cubic(distance, cubic)
        if inside:
            shares = shares * ((taps >= 0) & (taps < self.old))
        shares /= np.maximum(shares.sum(1, keepdims=True), 1e-9)
        matrix = np.zeros((self.new, self.old), np.float32)
        np.add.at(matrix, (np.arange(self.new)[:, None], np.clip(taps, 0, self.old - 1)), shares)
        return matrix


def _cubic(x: Array, a: float) -> Array:
    near, far = ((a + 2) * x - (a + 3)) * x * x + 1, (((x - 5) * x + 8) * x - 4) * a
    return np.asarray(np.where(x <= 1, near, far * (x < 2)))


@family.converts("Resize", "Upsample", limits="constant sizes or scales")
def resize(call: Call) -> Value:
    mode, axes = call.get("coordinate_transformation_mode", "asymmetric"), dict(_axes(call))
    axes = {n: it for n, it in axes.items() if not np.array_equal(it.sources(mode), range(it.old))}
    if call["mode"] == "nearest":
        y = _nearest(call, axes, mode)
    else:
        y = cast(_interpolated(call, cast(call.x, "float32"), axes, mode), call.x.dtype)
    for number, axis in axes.items() if mode == "tf_crop_and_resize" else ():
        is_inside = (axis.sources(mode) >= 0) & (axis.sources(mode) <= axis.old - 1)
        y = where(along(constant(is_inside), number, y.rank), y, call["extrapolation_value"])
    return y


def _axes(call: Call) -> Iterator[tuple[int, _Axis]]:
    x, is_early = call.x, call.opset < 11
    numbers = [*map(x.axis, call.get("axes", range(x.rank)))]
    olds = [x.shape[number] for number in numbers]
    if sizes := call.numbers(3):
        scales = [new / old for new, old in zip(sizes, olds, strict=True)]
        if (policy := call.get("keep_aspect_ratio_policy", "stretch")) != "stretch":
            scales = [(min if policy == "not_larger" else max)(scales)] * len(olds)
            sizes = [math.floor(old * scales[0] + 0.5) for old in olds]
    else:
        scales = call.numbers(1 if is_early else 2)
        sizes = [
            int(np.float32(old) * np.float32(it)) for old, it in zip(olds, scales, strict=True)
        ]
    is_cropped = call.get("coordinate_transformation_mode") == "tf_crop_and_resize"
    limits = call.numbers(1) if is_cropped else [0] * len(olds) + [1] * len(olds)
    regions = zip(limits[: len(olds)], limits[len(olds) :], strict=True)
    return zip(
        numbers,
        itertools.starmap(_Axis, zip(olds, sizes, scales, regions, strict=True)),
        strict=True,
    )


def _nearest(call: Call, axes: dict[int, _Axis], mode: str) -> Value:
    positions = {
        number: axis.nearest(mode, call.get("nearest_mode", "floor" if axis.scale >= 1 else "ceil"))
        for number, axis in axes.items()
    }
    # Only for whole factors are the kernels' float coordinates sure to round as these do.
    are_repeats = (
        np.array_equal(it, np.arange(axes[n].old).repeat(len(it) // axes[n].old))
        for n, it in positions.items()
    )
    if 0 < len(axes) <= 2 and call.x.dtype == "float32" and all(are_repeats):
        return _by_kernel("RESIZE_NEAREST_NEIGHBOR", call.x, axes, {"halfPixelCenters": True})
    x = call.x
    for number, each in positions.items():
        x = take(x, constant(each), number)
    return x


def _interpolated(call: Call, x: Value, axes: dict[int, _Axis], mode: str) -> Value:
    cubic = call["cubic_coeff_a"] if call["mode"] == "cubic" else None
    antialias, inside = bool(call.get("antialias")), bool(call.get("exclude_outside"))
    matrices = {
        n: it.weights(mode, cubic, antialias=antialias, inside=inside) for n, it in axes.items()
    }
    plain = {n: _Axis(it.old, it.new, it.new / it.old) for n, it in axes.items()}
    for options, its_mode in _BILINEAR_MODES if 0 < len(axes) <= 2 else ():
        if all(np.allclose(plain[n].weights(its_mode), it, 0, 1e-6) for n, it in matrices.items()):
            return _by_kernel("RESIZE_BILINEAR", x, axes, options)
    for number, matrix in matrices.items():
        x = move_axis(matmul(move_axis(x, number, -1), constant(matrix.T)), -1, number)
    return x


def _by_kernel(name: str, x: Value, axes: dict[int, _Axis], options: dict[str, bool]) -> Value:
    """Of the other axes, a first one is the batch, and the rest are the channels."""
    moving = sorted(axes)
    batch = [0] if moving[0] else []
    layout = (*batch, *moving, *(axis for axis in x.layout if axis not in batch + moving))
    shape = resized(x.shape, {number: axis.new for number, axis in axes.items()})
    old, new = ((1, *(each[axis] for axis in moving))[-2:] for each in (x.shape, shape))
    count = x.shape[0] if batch else 1
    channels = x.size // (count * math.prod(old))
    inputs = [placed(x, layout, (count, *old, channels)), integers(new)]
    return Value(
        emit_like(name, inputs, (count, *new, channels), **options), shape, x.dtype, layout
    )
