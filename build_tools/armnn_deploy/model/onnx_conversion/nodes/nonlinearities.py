"""Activation functions."""

import math

from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import (
    absolute,
    add,
    binary,
    cast,
    clip,
    compare,
    div,
    maximum,
    minimum,
    mul,
    sub,
    unary,
    where,
)
from armnn_deploy.model.onnx_conversion.layouts import along, reshape
from armnn_deploy.model.onnx_conversion.moves import broadcast_to
from armnn_deploy.model.onnx_conversion.nodes.arithmetic import log1p
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.reductions import position_of_extreme, reduced, softmax
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Activations")
_BUILT_IN = {"Sigmoid": "LOGISTIC", "Tanh": "TANH", "HardSwish": "HARD_SWISH"}
_HUGE = 3e38


def hard_sigmoid_of(x: Value, alpha: float, beta: float) -> Value:
    return mul(unary("RELU6", add(mul(x, 6 * alpha), 6 * beta)), 1 / 6)


def _elu(x: Value, alpha: float) -> Value:
    if alpha == 1:
        return unary("ELU", x)
    return add(unary("RELU", x), mul(unary("ELU", minimum(x, 0)), alpha))


def _softplus(x: Value) -> Value:
    return add(unary("RELU", x), log1p(unary("EXP", mul(absolute(x), -1))))


def _rows(call: Call) -> tuple[Value, int]:
    """Before opset 13, all axes from the given one on counted as one."""
    x, axis = call.x, call.x.axis(call["axis"])
    return (x if call.opset >= 13 else reshape(x, (*x.shape[:axis], -1))), axis


@family.converts(*_BUILT_IN)
def built_in(call: Call) -> Value:
    return unary(_BUILT_IN[call.node.op_type], call.x)


@family.converts("Relu")
def relu(call: Call) -> Value:
    return maximum(call.x, 0) if call.x.is_integer else unary("RELU", call.x)


@family.converts("Clip")
def clamp(call: Call) -> Value:
    x, given = call.x, [call.optional(1), call.optional(2)]
    if x.is_integer or not all(each.is_constant for each in given if each):
        x = maximum(x, given[0]) if given[0] else x
        return minimum(x, given[1]) if given[1] else x
    low, high = call.number(1, "min", -math.inf), call.number(2, "max", math.inf)
    if (low, high) == (0, 6):
        return unary("RELU6", x)
    if low > -_HUGE:
        x = maximum(x, low) if low else unary("RELU", x)
    return minimum(x, high) if high < _HUGE else x


@family.converts("LeakyRelu")
def leaky_relu(call: Call) -> Value:
    return unary("LEAKY_RELU", call.x, alpha=call["alpha"])


@family.converts("PRelu")
def prelu(call: Call) -> Value:
    x, slope = call.inputs
    if x.is_integer:
        return add(maximum(x, 0), mul(minimum(x, 0), slope))
    return binary("PRELU", x, slope)


@family.converts("Elu")
def elu(call: Call) -> Value:
    return _elu(call.x, call["alpha"])


@family.converts("Selu")
def selu(call: Call) -> Value:
    return mul(_elu(call.x, call["alpha"]), call["gamma"])


@family.converts("Celu")
def celu(call: Call) -> Value:
    alpha = call["alpha"]
    curve = mul(sub(unary("EXP", div(minimum(call.x, 0), alpha)), 1), alpha)
    return add(unary("RELU", call.x), curve)


@family.converts("Gelu", "com.microsoft.Gelu")
def gelu(call: Call) -> Value:
    return unary("GELU", call.x, approximate=call.get("approximate") == "tanh")


@family.converts("HardSigmoid")
def hard_sigmoid(call: Call) -> Value:
    return hard_sigmoid_of(call.x, call["alpha"], call["beta"])


@family.converts("Softplus")
def softplus(call: Call) -> Value:
    return _softplus(call.x)


@family.converts("Mish")
def mish(call: Call) -> Value:
    """tanh(softplus(x)) is n / (n + 2), for n = e^x (e^x + 2)."""
    exponential = unary("EXP", clip(call.x, -80, 20))
    n = mul(exponential, add(exponential, 2))
    return mul(call.x, div(n, add(n, 2)))


@family.converts("Softsign")
def softsign(call: Call) -> Value:
    return div(call.x, add(absolute(call.x), 1))


@family.converts("ThresholdedRelu")
def thresholded_relu(call: Call) -> Value:
    return where(compare("GREATER", call.x, call["alpha"]), call.x, 0)


@family.converts("Softmax")
def soft_max(call: Call) -> Value:
    return reshape(softmax(*_rows(call)), call.x.shape)


@family.converts("LogSoftmax")
def log_softmax(call: Call) -> Value:
    x, axis = _rows(call)
    shifted = sub(x, reduced("REDUCE_MAX", x, [axis]))
    total = reduced("SUM", unary("EXP", shifted), [axis])
    return reshape(sub(shifted, unary("LOG", total)), call.x.shape)


@family.converts("Hardmax")
def hardmax(call: Call) -> Value:
    x, axis = _rows(call)
    positions = along(constant(range(x.shape[axis]), "int64"), axis, x.rank)
    is_first = compare("EQUAL", position_of_extreme("ARG_MAX", x, axis), positions)
    return reshape(cast(is_first, x.dtype), call.x.shape)


@family.converts("Dropout", limits="not in training")
def dropout(call: Call) -> list[Value]:
    if call.number(2) and call.number(1, default=0.5):
        raise CannotConvertError("it drops at random, as in training")
    mask_type = "bool" if call.opset >= 10 else call.x.dtype
    return [call.x, broadcast_to(constant(1, mask_type), call.x.shape)]
