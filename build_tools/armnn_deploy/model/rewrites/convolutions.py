"""Kinds of convolution, as the plain ones."""

import struct
from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Array, Tensor
from armnn_deploy.model.rewrites.draft import Draft, stored_values

# MediaPipe stores a C struct, whose enumeration is not the schema's.
_MEDIAPIPE_OPTIONS = struct.Struct("<3i")
_MEDIAPIPE_PADDINGS = {1: schema.Padding.SAME, 2: schema.Padding.VALID}
# Below this many channels, cutting a part out and putting it back costs more than the zeros do.
_NARROWEST_PART = 8


def mediapipe_transposed(draft: Draft) -> None:
    op = draft.op
    if op.name != "Convolution2DTransposeBias" or (len(op.inputs), len(op.outputs)) != (3, 1):
        return
    stored = b"" if op.source.customOptions is None else bytes(op.source.customOptions)
    if len(stored) < _MEDIAPIPE_OPTIONS.size:
        return
    padding, *strides = _MEDIAPIPE_OPTIONS.unpack_from(stored)
    if padding in _MEDIAPIPE_PADDINGS:
        x, weights, bias = op.inputs
        shape = draft.integers(draft[x].shape[:1] + draft[draft.output].shape[1:])
        options = schema.TransposeConvOptionsT(_MEDIAPIPE_PADDINGS[padding], *strides)
        draft.add("TRANSPOSE_CONV", [shape, weights, x, bias], draft.output, options)


def one_channel_groups(draft: Draft) -> None:
    groups = _groups(draft)
    if groups == 1 or draft[draft.op.inputs[1]].shape[3] != 1:
        return
    x, weights, *bias = draft.op.inputs
    by_last_axis = replace(draft[weights], quantized_axis=3)
    filters = draft.editor.constant(stored_values(draft[weights]).swapaxes(0, 3), by_last_axis)
    options = schema.DepthwiseConv2DOptionsT(depthMultiplier=draft[weights].shape[0] // groups)
    own = vars(draft.op.source.builtinOptions)
    vars(options).update({name: own[name] for name in vars(options) if name in own})
    draft.add("DEPTHWISE_CONV_2D", [x, filters, *bias], draft.output, options)


def grouped(draft: Draft) -> None:
    groups = _groups(draft)
    if groups == 1:
        return
    x, weights, *bias = draft.op.inputs
    most = max(1, draft[x].shape[3] // _NARROWEST_PART)
    count = max(count for count in range(1, most + 1) if groups % count == 0)
    filters = [_block_diagonal(part, groups // count) for part in _parts(draft[weights], count)]
    constants = [filters, *(_parts(draft[each], count) for each in bias)]
    stored = [[draft.editor.constant(*part) for part in parts] for parts in constants]
    if count == 1:
        draft.again([x, *(parts[0] for parts in stored)])
        return
    inputs, outputs = (_narrower(draft, whole, count) for whole in (x, draft.output))
    split = schema.SplitOptionsT(count)
    operands = [draft.integers(3), x]
    draft.operators.append(draft.editor.operator(draft.op, "SPLIT", operands, inputs, split))
    for output, *operands in zip(outputs, inputs, *stored, strict=True):
        draft.again(operands, output)
    draft.add("CONCATENATION", outputs, draft.output, schema.ConcatenationOptionsT(axis=3))


def _groups(draft: Draft) -> int:
    """1 for all but a grouped convolution whose weights are stored, and fit."""
    if draft.op.name != "CONV_2D" or len(draft.op.inputs) < 2 or not draft.op.options:
        return 1
    x, *stored = (draft[number] for number in draft.op.inputs)
    weights = stored[0]
    if len(x.shape) != 4 or len(weights.shape) != 4 or any(t.data is None for t in stored):
        return 1
    groups, rest = divmod(x.shape[3], weights.shape[3])
    return 1 if rest or not groups or weights.shape[0] % groups else groups


def _narrower(draft: Draft, whole: int, count: int) -> list[int]:
    *pixels, channels = draft[whole].shape
    return [draft.editor.tensor(draft[whole], (*pixels, channels // count)) for _ in range(count)]


def _parts(tensor: Tensor, count: int) -> list[tuple[Array, Tensor]]:
    """Weights or a bias cut by output channel: the values of each part, and its quantisation."""
    parts = np.split(stored_values(tensor), count)
    if len(tensor.scales) < 2:
        return [(values, tensor) for values in parts]
    cuts = (slice(n * len(values), (n + 1) * len(values)) for n, values in enumerate(parts))
    return [
        (values, replace(tensor, scales=tensor.scales[cut], zero_points=tensor.zero_points[cut]))
        for values, cut in zip(parts, cuts, strict=True)
    ]


def _block_diagonal(part: tuple[Array, Tensor], groups: int) -> tuple[Array, Tensor]:
    """The filters of several groups as one, with zeros for the channels of the other groups."""
    values, tensor = part
    channels, height, width, depth = values.shape
    zero = (*tensor.zero_points, 0)[0] if tensor.quantized else 0
    wide = np.full((channels, height, width, groups, depth), zero, values.dtype)
    each = np.arange(channels)
    wide[each, :, :, each // (channels // groups)] = values
    return wide.reshape(channels, height, width, -1), tensor
