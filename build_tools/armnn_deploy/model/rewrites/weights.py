"""Weights that are stored in a packed form, unpacked."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from armnn_deploy.model.graph import NUMERIC_TYPES, Array, Tensor
from armnn_deploy.model.rewrites.draft import Draft

_BITS = {"int4": 4, "int2": 2}


def narrow(draft: Draft) -> None:
    if all(draft[number].dtype not in _BITS for number in draft.op.outputs):
        _restore(draft, _widened)


def sparse(draft: Draft) -> None:
    if draft.op.name != "DENSIFY":
        _restore(draft, _dense)


def packed_hybrid(draft: Draft) -> None:
    """Plain int8, which the reference can then turn into floats."""
    is_float = all(draft[number].dtype == "float32" for number in draft.op.outputs)
    if draft.op.is_weighted and is_float and any(draft[n].quantized for n in draft.op.inputs):
        _restore(draft, lambda it: _dense(it) if it.source.sparsity else _widened(it))


def hybrid(draft: Draft) -> None:
    op = draft.op
    if any(draft[number].dtype != "float32" for number in op.outputs):
        return
    # The pinned lookup knows one scale and no zero point, and would not say so.
    is_misread_table = op.name == "EMBEDDING_LOOKUP" and any(
        len(draft[number].scales) > 1 or any(draft[number].zero_points) for number in op.inputs
    )
    if not (op.is_weighted or is_misread_table):
        return
    unpacked = {}
    for number in dict.fromkeys(op.inputs):
        weights = draft[number]
        if weights.dtype in ("int8", "uint8") and weights.quantized and weights.data is not None:
            floats = replace(weights, dtype="float32", scales=(), zero_points=())
            unpacked[number] = draft.add("DEQUANTIZE", [number], draft.editor.tensor(floats))
    if unpacked:
        draft.again([unpacked.get(number, number) for number in op.operands])


def is_quantized_in_blocks(tensor: Tensor) -> bool:
    return bool(tensor.source.quantization and tensor.source.quantization.details)


def _restore(draft: Draft, values_of: Callable[[Tensor], Array | None]) -> None:
    restored = {}
    for number in draft.op.inputs:
        tensor = draft[number]
        # What is damaged stays as it is, for LiteRT to refuse in its own words.
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            if not is_quantized_in_blocks(tensor) and (values := values_of(tensor)) is not None:
                restored[number] = draft.editor.constant(values, tensor)
    if restored and not draft.op.custom:
        draft.again([restored.get(number, number) for number in draft.op.operands])


def _widened(tensor: Tensor) -> Array | None:
    if tensor.data is None or tensor.dtype not in _BITS or tensor.source.sparsity:
        return None
    return _stored(tensor)[: tensor.size].reshape(tensor.shape)


def _stored(tensor: Tensor) -> Array:
    assert tensor.data is not None
    if tensor.dtype in NUMERIC_TYPES:
        return np.frombuffer(tensor.data, tensor.dtype)
    # The lowest bits come first. Each field goes to the top, and comes down with its sign.
    bits = _BITS[tensor.dtype]
    shifts = np.arange(8 - bits, -1, -bits, dtype=np.int8)
    return (np.frombuffer(tensor.data, np.int8)[:, None] << shifts).ravel() >> (8 - bits)


def _dense(tensor: Tensor) -> Array | None:
    sparsity = tensor.source.sparsity
    if tensor.data is None or not sparsity:
        return None
    # Each level lists, for every entry of the level above, its entries along one more axis.
    entries = np.zeros((1, 0), np.int64)
    for level in sparsity.dimMetadata:
        if level.arraySegments is None:
            counts = np.full(len(entries), level.denseSize)
            places = np.tile(np.arange(level.denseSize), len(entries))
        else:
            counts, places = np.diff(level.arraySegments.values), level.arrayIndices.values
        entries = np.column_stack([np.repeat(entries, counts, axis=0), places])

    # The levels after the tensor's own axes run within a block.
    rank = len(tensor.shape)
    index = np.zeros((rank, len(entries)), np.int64)
    levels = zip(sparsity.traversalOrder, sparsity.dimMetadata, entries.T, strict=True)
    for axis, level, places in levels:
        if axis >= rank:
            axis = sparsity.blockMap[axis - rank]
            index[axis] *= level.denseSize
        index[axis] += places
    values = _stored(tensor)
    dense = np.zeros(tensor.shape, values.dtype)
    dense[tuple(index)] = values[: len(entries)]
    return dense
