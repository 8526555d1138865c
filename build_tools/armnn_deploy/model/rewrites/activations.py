"""Activations that Arm NN lacks, from those that it has."""

import math
from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Shape, Tensor
from armnn_deploy.model.rewrites.draft import Draft
from armnn_deploy.model.rewrites.editor import with_options

# GELU is x * logistic(x * p), for a polynomial p whose highest power comes first here. That power
# is positive in both, so a large x saturates the logistic and needs no clamp.
_TANH_FORM_IN_SQUARES = (0.044715 * math.sqrt(8 / math.pi), math.sqrt(8 / math.pi))
# A minimax fit of x * p(|x|) to the logit of the normal distribution, for |x| up to 8.
_EXACT_FORM_IN_SIZES = (
    2.9382815e-06,
    -9.8455158e-05,
    0.0013134884,
    -0.0084671853,
    0.021430104,
    0.046691841,
    0.013931118,
    1.5934479,
)

_BOUNDS = {"RELU_N1_TO_1": (-1.0, 1.0), "RELU_0_TO_1": (0.0, 1.0)}
_CLAMPED_TYPES = ("float32", "int8", "uint8")
# In recurrent operators the activation is a part of the cell.
_ACTIVATED_LAST = (
    *("ADD", "SUB", "MUL", "DIV", "AVERAGE_POOL_2D", "MAX_POOL_2D"),
    *("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"),
)


def gelu(draft: Draft) -> None:
    if draft.op.name != "GELU" or draft[draft.output].dtype != "float32":
        return
    row = _one_row(draft[draft.output])
    x = draft.in_shape(draft.op.inputs[0], row)
    if draft.op.options.get("approximate"):
        factor = _polynomial(draft, _TANH_FORM_IN_SQUARES, draft.elementwise("MUL", x, x))
    else:
        factor = _polynomial(draft, _EXACT_FORM_IN_SIZES, draft.elementwise("ABS", x))
    gate = draft.elementwise("LOGISTIC", draft.elementwise("MUL", x, factor))
    result = draft.elementwise("MUL", x, gate, into=draft.stand_in(draft.output, row))
    draft.settle(result, draft.output)


def _one_row(tensor: Tensor) -> Shape:
    """ACL's arithmetic pays for each row that it starts."""
    return (tensor.size,) if tensor.shape else ()


def _polynomial(draft: Draft, coefficients: tuple[float, ...], x: int) -> int:
    total, *lower = map(draft.number, coefficients)
    for coefficient in lower:
        total = draft.elementwise("ADD", draft.elementwise("MUL", x, total), coefficient)
    return total


def bounded_relu(draft: Draft) -> None:
    if draft.op.name in _BOUNDS and _can_clamp(draft[draft.output]):
        _clamp(draft, draft.op.inputs[0], *_BOUNDS[draft.op.name])


def fused_bounded_relu(draft: Draft) -> None:
    op = draft.op
    bounds = _BOUNDS.get(str(op.options.get("fused_activation_function")))
    if not bounds or op.name not in _ACTIVATED_LAST or not _can_clamp(draft[draft.output]):
        return
    output = draft[draft.output]
    plain = with_options(op, fusedActivationFunction=schema.ActivationFunctionType.NONE)
    if output.quantized and not _saturating_zeros(output, *bounds):
        draft.operators.append(plain)
    else:
        unbounded = draft.editor.tensor(output)
        draft.operators.append(replace(plain, outputs=(unbounded,)))
        _clamp(draft, unbounded, *bounds)


def _can_clamp(tensor: Tensor) -> bool:
    return tensor.dtype in _CLAMPED_TYPES and tensor.quantized == (tensor.dtype != "float32")


def _clamp(draft: Draft, x: int, low: float, high: float) -> None:
    output = draft[draft.output]
    if output.quantized:
        # MAXIMUM and MINIMUM of int8 are slow loops, but QUANTIZE is fast, and saturates.
        for zero in _saturating_zeros(output, low, high):
            x = draft.add(
                "QUANTIZE", [x], draft.editor.tensor(replace(output, zero_points=(zero,)))
            )
        draft.add("QUANTIZE", [x], draft.output)
    else:
        row = _one_row(output)
        x = draft.elementwise("MAXIMUM", draft.in_shape(x, row), draft.number(low))
        result = draft.stand_in(draft.output, row)
        draft.settle(draft.elementwise("MINIMUM", x, draft.number(high), into=result), draft.output)


def _saturating_zeros(tensor: Tensor, low: float, high: float) -> list[int]:
    """For each bound within the tensor's range, the zero point that puts it at the range's end."""
    limits, zero = np.iinfo(tensor.dtype), (*tensor.zero_points, 0)[0]
    below, above = (
        math.floor(float(np.float32(abs(bound)) / np.float32(tensor.scales[0])) + 0.5)
        for bound in (low, high)
    )
    raised = [limits.max - above] * (zero + above < limits.max)
    lowered = [limits.min + below] * (zero - below > limits.min)
    return raised + lowered
