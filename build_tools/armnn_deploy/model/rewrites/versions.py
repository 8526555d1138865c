"""Operators that today's converter gives a version beyond the pinned TFLite's."""

from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model.rewrites.draft import Draft
from armnn_deploy.model.rewrites.editor import in_version
from armnn_deploy.model.rewrites.weights import is_quantized_in_blocks


def older_version(draft: Draft) -> None:
    """Later versions add types, which a kernel refuses by itself, or weights that are unpacked by
    now, or `quantized_bias_type`, which the old kernels read from the bias."""
    op = draft.op
    kernel = None if op.custom else interpreter_support().kernels.get(op.name)
    if kernel and op.code.version > kernel.newest_version and not _would_be_misread(draft):
        draft.operators.append(in_version(op, kernel.newest_version))


def _would_be_misread(draft: Draft) -> bool:
    tensors = [draft[number] for number in (*draft.op.inputs, *draft.op.outputs)]
    return bool(draft.op.options.get("quant_spec")) or any(
        is_quantized_in_blocks(tensor) or tensor.dtype == "int4" for tensor in tensors
    )
