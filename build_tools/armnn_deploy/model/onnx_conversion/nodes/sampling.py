"""GridSample: each neighbour of a point is gathered, and weighed by how near it is."""

import itertools
import math
from collections.abc import Iterator
from functools import reduce

from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import (
    absolute,
    add,
    cast,
    clip,
    floor_mod,
    mul,
    sub,
    unary,
)
from armnn_deploy.model.onnx_conversion.layouts import along, move_axis, reshape, unsqueeze
from armnn_deploy.model.onnx_conversion.moves import take, unstack
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Sampling")


@family.converts("GridSample", limits="linear or nearest")
def grid_sample(call: Call) -> Value:
    x, grid = call.inputs
    if "cubic" in call["mode"]:
        raise CannotConvertError("its cubic mode is not supported")
    (_, channels, *sizes), points = x.shape, unstack(grid, grid.rank - 1)[::-1]
    rows = reshape(move_axis(cast(x, "float32"), 1, -1), (-1, channels))
    firsts = along(constant(range(0, rows.shape[0], math.prod(sizes)), "int32"), 0, grid.rank - 1)
    taps = [[*_taps(call, *each)] for each in zip(points, sizes, strict=True)]
    shares = []
    for corner in itertools.product(*taps):
        offsets = (mul(it, math.prod(sizes[axis + 1 :])) for axis, (it, _) in enumerate(corner))
        weight = reduce(mul, [weight for _, weight in corner])
        shares.append(mul(take(rows, reduce(add, offsets, firsts), 0), unsqueeze(weight, -1)))
    return cast(move_axis(reduce(add, shares), -1, 1), x.dtype)


def _taps(call: Call, point: Value, size: int) -> Iterator[tuple[Value, Value]]:
    """Along one axis, the position and the weight of each neighbour."""
    extent = size - call["align_corners"]
    if call["padding_mode"] == "reflection":
        point = sub(absolute(sub(floor_mod(sub(point, 1), 4), 2)), 1)
    position = add(mul(point, extent / 2), (size - 1) / 2)
    if call["padding_mode"] != "zeros":
        position = clip(position, 0, size - 1)
    if call["mode"] == "nearest":
        position = unary("ROUND", position)
    below = unary("FLOOR", position)
    for neighbour in [below] if call["mode"] == "nearest" else [below, add(below, 1)]:
        inside = clip(neighbour, 0, size - 1)
        # One outside is at least 1 from the edge, which leaves it no weight.
        distance = add(absolute(sub(position, neighbour)), absolute(sub(inside, neighbour)))
        yield cast(inside, "int32"), unary("RELU", sub(1, distance))
