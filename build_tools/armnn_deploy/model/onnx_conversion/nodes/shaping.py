"""Shapes, and operators that move elements by a fixed rule."""

import math

import numpy as np

from armnn_deploy.model.onnx_conversion.calls import Call, Family, Held, type_name
from armnn_deploy.model.onnx_conversion.elementwise import where
from armnn_deploy.model.onnx_conversion.layouts import reshape, squeeze, transpose
from armnn_deploy.model.onnx_conversion.moves import (
    broadcast_to,
    concatenate,
    pad,
    pad_from_itself,
    select,
    split,
    tile,
)
from armnn_deploy.model.onnx_conversion.onnx_library import densified, evaluated
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Shapes and moves")


@family.converts("Constant", takes_anything=True)
def literal(call: Call) -> list[Value]:
    if sparse := call.get("sparse_value"):
        return [constant(densified(sparse))]
    return evaluated(call)


@family.converts(
    *(
        "ConstantOfShape",
        "Range",
        "HannWindow",
        "HammingWindow",
        "BlackmanWindow",
        "MelWeightMatrix",
    ),
    limits="constant inputs",
)
def generated(call: Call) -> list[Value]:
    for position in range(len(call.arguments)):
        call.fixed(position)
    return evaluated(call)


@family.converts("Identity", takes_anything=True)
def identity(call: Call) -> list[Held]:
    return [each for each in call.arguments if each is not None]


@family.converts("Shape", takes_anything=True)
def shape_of(call: Call) -> Value:
    return constant(call.x.shape[call.get("start") : call.get("end")], "int64")


@family.converts("Size", takes_anything=True)
def size_of(call: Call) -> Value:
    return constant(call.x.size, "int64")


@family.converts("EyeLike", takes_anything=True)
def eye_like(call: Call) -> Value:
    dtype = type_name(call["dtype"]) if call.get("dtype") else call.x.dtype
    return constant(np.eye(call.x.shape[0], call.x.shape[1], call["k"]), dtype)


@family.converts("Reshape", limits="constant shape", takes_anything=True)
def new_shape(call: Call) -> Value:
    x, copies = call.x, not call.get("allowzero")
    sizes = enumerate(call.numbers(1))
    return reshape(x, [x.shape[axis] if copies and not size else size for axis, size in sizes])


@family.converts("Flatten", takes_anything=True)
def flatten(call: Call) -> Value:
    shape, axis = call.x.shape, call["axis"]
    return reshape(call.x, (math.prod(shape[:axis]), math.prod(shape[axis:])))


@family.converts("Squeeze", limits="constant axes", takes_anything=True)
def remove_axes(call: Call) -> Value:
    units = [axis for axis, size in enumerate(call.x.shape) if size == 1]
    return squeeze(call.x, call.numbers(1, "axes") or units)


@family.converts("Unsqueeze", limits="constant axes", takes_anything=True)
def insert_axes(call: Call) -> Value:
    axes, sizes = call.numbers(1, "axes"), list(call.x.shape)
    for axis in sorted(each % (call.x.rank + len(axes)) for each in axes):
        sizes.insert(axis, 1)
    return reshape(call.x, sizes)


@family.converts("Transpose", takes_anything=True)
def permute(call: Call) -> Value:
    return transpose(call.x, [*map(call.x.axis, call.get("perm", range(call.x.rank)[::-1]))])


@family.converts("Concat", takes_anything=True)
def concat(call: Call) -> Value:
    return concatenate(call.inputs, max(call.inputs, key=lambda it: it.rank).axis(call["axis"]))


@family.converts("Split", limits="constant sizes", takes_anything=True)
def divide_up(call: Call) -> list[Value]:
    axis, count = call.x.axis(call["axis"]), len(call.node.output)
    length = call.x.shape[axis]
    each = math.ceil(length / count)
    even = [max(0, min(each, length - part * each)) for part in range(count)]
    return split(call.x, call.numbers(1, "split") or even, axis)


@family.converts("Slice", limits="constant limits", takes_anything=True)
def cut(call: Call) -> Value:
    x, starts, ends = call.x, call.numbers(1, "starts"), call.numbers(2, "ends")
    axes = map(x.axis, call.numbers(3, "axes") or range(len(starts)))
    each = zip(axes, starts, ends, call.numbers(4) or [1] * len(starts), strict=True)
    # Unlike Python, ONNX starts a backward slice at the first element if told to start before it.
    ranges = {
        axis: range(x.shape[axis])[max(start, -x.shape[axis]) : end : step]
        for axis, start, end, step in each
    }
    return select(x, ranges)


@family.converts("Pad", limits="constant widths and value")
def extend(call: Call) -> Value:
    x, widths = call.x, call.numbers(1, "pads")
    axes = [*map(x.axis, call.numbers(3) or range(x.rank))]
    pads = dict(zip(axes, zip(widths[: len(axes)], widths[len(axes) :], strict=True), strict=True))
    if call["mode"] == "constant":
        return pad(x, pads, call.number(2, "value", 0))
    return pad_from_itself(x, pads, call["mode"])


@family.converts("Expand", limits="constant shape", takes_anything=True)
def expand(call: Call) -> Value:
    return broadcast_to(call.x, np.broadcast_shapes(call.x.shape, tuple(call.numbers(1))))


@family.converts("Tile", limits="constant repeats")
def repeat(call: Call) -> Value:
    return tile(call.x, call.numbers(1))


@family.converts("DepthToSpace")
def depth_to_space(call: Call) -> Value:
    (batch, _, height, width), block = call.x.shape, call["blocksize"]
    if call.get("mode") == "CRD":
        blocks = transpose(
            reshape(call.x, (batch, -1, block, block, height, width)), (0, 1, 4, 2, 5, 3)
        )
    else:
        blocks = transpose(
            reshape(call.x, (batch, block, block, -1, height, width)), (0, 3, 4, 1, 5, 2)
        )
    return reshape(blocks, (batch, -1, height * block, width * block))


@family.converts("SpaceToDepth")
def space_to_depth(call: Call) -> Value:
    (batch, channels, height, width), block = call.x.shape, call["blocksize"]
    blocks = reshape(call.x, (batch, channels, height // block, block, width // block, block))
    order = (0, 1, 3, 5, 2, 4) if call.get("mode") == "CRD" else (0, 3, 5, 1, 2, 4)
    return reshape(transpose(blocks, order), (batch, -1, height // block, width // block))


@family.converts("Trilu", limits="constant diagonal")
def triangle(call: Call) -> Value:
    half = np.triu if call["upper"] else np.tril
    return where(
        constant(half(np.ones(call.x.shape[-2:], bool), call.number(1, default=0))), call.x, 0
    )
