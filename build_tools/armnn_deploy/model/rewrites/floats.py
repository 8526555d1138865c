"""Quantised operators that are fastest in float, between a DEQUANTIZE and a QUANTIZE."""

from dataclasses import replace

import numpy as np

from armnn_deploy.model.graph import Tensor
from armnn_deploy.model.rewrites.draft import Draft, stored_values

_WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
# Float has 24 bits, so it loses nothing that 16 would keep.
_IN_16_BITS = (*_WEIGHTED, "AVERAGE_POOL_2D", "MAX_POOL_2D", "ADD", "SUB", "MUL", "MEAN")


def quantized_gelu(draft: Draft) -> None:
    if draft.op.name == "GELU" and draft[draft.output].quantized:
        _compute_in_floats(draft, [_real(draft, draft.op.inputs[0])])


def sixteen_bits(draft: Draft) -> None:
    op = draft.op
    if op.name not in _IN_16_BITS:
        return
    values = op.inputs[:1] if op.name in (*_WEIGHTED, "MEAN") else op.inputs
    if not all(_is_symmetric_16(draft[number]) for number in (*values, draft.output)):
        return
    rest = op.inputs[len(values) :]
    if op.name in _WEIGHTED:
        if not rest or not _are_plain_weights(*(draft[number] for number in rest)):
            return
        # The weights stay as they are. A bias counts in steps of the input times a weight.
        steps = draft[values[0]].scales[0] * np.array(draft[rest[0]].scales)
        biases = ((stored_values(draft[bias]) * steps).astype(np.float32) for bias in rest[1:])
        rest = (rest[0], *map(draft.editor.constant, biases))
    _compute_in_floats(draft, [*(_real(draft, number) for number in values), *rest])


def _is_symmetric_16(tensor: Tensor) -> bool:
    return tensor.dtype == "int16" and len(tensor.scales) == 1 and not any(tensor.zero_points)


def _are_plain_weights(weights: Tensor, *bias: Tensor) -> bool:
    return (
        weights.dtype == "int8"
        and weights.quantized
        and all(it.data is not None for it in (weights, *bias))
        and all(len(weights.scales) in (1, it.size) for it in bias)
    )


def _floats_like(draft: Draft, number: int) -> int:
    return draft.editor.tensor(replace(draft[number], dtype="float32", scales=(), zero_points=()))


def _real(draft: Draft, number: int) -> int:
    tensor = draft[number]
    if tensor.data is not None:
        return draft.editor.constant(np.asarray(tensor.real(stored_values(tensor)), np.float32))
    return draft.add("DEQUANTIZE", [number], _floats_like(draft, number))


def _compute_in_floats(draft: Draft, operands: list[int]) -> None:
    result = _floats_like(draft, draft.output)
    draft.again(operands, result)
    draft.add("QUANTIZE", [result], draft.output)
