"""Normalisations."""

from collections.abc import Collection

import numpy as np

from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import (
    absolute,
    add,
    binary,
    div,
    maximum,
    mul,
    sub,
    unary,
)
from armnn_deploy.model.onnx_conversion.layouts import along, move_axis, reshape
from armnn_deploy.model.onnx_conversion.nodes.arithmetic import power
from armnn_deploy.model.onnx_conversion.products import matmul
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.reductions import reduced
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Normalisations")
_TINIEST = float(np.finfo(np.float32).tiny)


def _standardised(x: Value, axes: Collection[int], epsilon: float) -> tuple[Value, Value, Value]:
    """With the mean, and the reciprocal of the deviation."""
    mean = reduced("MEAN", x, axes)
    centred = sub(x, mean)
    factor = _reciprocal_rms(centred, axes, epsilon)
    return mul(centred, factor), mean, factor


def _reciprocal_rms(x: Value, axes: Collection[int], epsilon: float) -> Value:
    return unary("RSQRT", add(reduced("MEAN", mul(x, x), axes), epsilon))


def _by_channel(x: Value, scale: Value, bias: Value) -> Value:
    return add(mul(x, along(scale, 1, x.rank)), along(bias, 1, x.rank))


@family.converts("BatchNormalization", limits="not in training")
def batch_normalization(call: Call) -> Value:
    if call.get("training_mode"):
        raise CannotConvertError("it is in training mode")
    x, scale, bias, mean, variance = call.inputs
    factor = mul(scale, unary("RSQRT", add(variance, call["epsilon"])))
    return _by_channel(x, factor, sub(bias, mul(mean, factor)))


@family.converts("InstanceNormalization")
def instance_normalization(call: Call) -> Value:
    x, scale, bias = call.inputs
    return _by_channel(_standardised(x, range(2, x.rank), call["epsilon"])[0], scale, bias)


@family.converts("GroupNormalization")
def group_normalization(call: Call) -> Value:
    (x, scale, bias), groups = call.inputs, call["num_groups"]
    grouped = reshape(x, (x.shape[0], groups, x.shape[1] // groups, -1))
    y = _standardised(grouped, (2, 3), call["epsilon"])[0]
    if scale.size == groups:  # as before opset 21
        return reshape(_by_channel(y, scale, bias), x.shape)
    return _by_channel(reshape(y, x.shape), scale, bias)


@family.converts("LayerNormalization")
def layer_normalization(call: Call) -> list[Value]:
    axes = range(call.x.axis(call["axis"]), call.x.rank)
    y, mean, factor = _standardised(call.x, axes, call["epsilon"])
    return [add(mul(y, call.input(1)), call.optional(2) or 0), mean, factor]


@family.converts("RMSNormalization")
def rms_normalization(call: Call) -> Value:
    axes = range(call.x.axis(call["axis"]), call.x.rank)
    return mul(mul(call.x, _reciprocal_rms(call.x, axes, call["epsilon"])), call.input(1))


@family.converts("LpNormalization")
def lp_normalization(call: Call) -> Value:
    x, order = call.x, call["p"]
    norm = power(reduced("SUM", power(absolute(x), order), [call["axis"]]), 1 / order)
    return div(x, maximum(norm, _TINIEST))


@family.converts("LRN")
def local_response_normalization(call: Call) -> Value:
    x, size, bias, beta = call.x, call["size"], call["bias"], call["beta"]
    alpha = call["alpha"] / size
    # Not TFLite's own operator, whose reference kernel leaves out the window's last channel.
    distances = np.subtract.outer(range(x.shape[1]), range(x.shape[1]))
    band = constant((-((size - 1) // 2) <= distances) & (distances <= size // 2), "float32")
    sums = move_axis(matmul(move_axis(mul(x, x), 1, -1), band), -1, 1)
    return mul(x, binary("POW", add(mul(sums, alpha), bias), -beta))
