"""Operators that today's converter gives a version beyond the pinned TFLite's."""

from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model.rewrites.draft import Draft, stored_values
from armnn_deploy.model.rewrites.editor import in_version
from armnn_deploy.model.rewrites.weights import is_quantized_in_blocks

_INPUT_AND_BIAS = {"FULLY_CONNECTED": (0, 2), "TRANSPOSE_CONV": (2, 3)}


def wide_sums(draft: Draft) -> None:
    """The old kernels ignore `quantized_bias_type`, and sum in 64 bits only for a bias of 64."""
    op = draft.op
    if op.name not in _INPUT_AND_BIAS or len(op.inputs) != _INPUT_AND_BIAS[op.name][1]:
        return
    x, weights = draft[op.inputs[_INPUT_AND_BIAS[op.name][0]]], draft[op.inputs[1]]
    if (x.dtype, weights.dtype) != ("int16", "int8") or not x.quantized or weights.data is None:
        return
    sums = np.abs(stored_values(weights).reshape(weights.shape[0], -1).astype(np.int64)).sum(1)
    can_overflow = sums.max() << 15 > np.iinfo(np.int32).max
    if can_overflow and op.options.get("quantized_bias_type") != schema.TensorType.INT32:
        like = replace(weights, scales=tuple(scale * x.scales[0] for scale in weights.scales))
        draft.again([*op.inputs, draft.editor.constant(np.zeros_like(sums), like)])


def older_version(draft: Draft) -> None:
    """Later versions add types, which a kernel refuses by itself, or weights that are unpacked by
    now, or `quantized_bias_type`, which the bias stands for."""
    op = draft.op
    kernel = None if op.custom else interpreter_support().kernels.get(op.name)
    if kernel and op.code.version > kernel.newest_version and not _would_be_misread(draft):
        draft.operators.append(in_version(op, kernel.newest_version))


def _would_be_misread(draft: Draft) -> bool:
    tensors = [draft[number] for number in (*draft.op.inputs, *draft.op.outputs)]
    return bool(draft.op.options.get("quant_spec")) or any(
        is_quantized_in_blocks(tensor) or tensor.dtype == "int4" for tensor in tensors
    )
