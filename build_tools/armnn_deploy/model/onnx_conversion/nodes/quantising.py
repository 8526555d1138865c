"""Quantised operators. One in operator form is its float operator between the two conversions."""

from dataclasses import replace

from armnn_deploy.model.onnx_conversion.calls import Call, Family, type_name
from armnn_deploy.model.onnx_conversion.elementwise import (
    add,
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
from armnn_deploy.model.onnx_conversion.layouts import move_axis, reshape
from armnn_deploy.model.onnx_conversion.moves import concatenate
from armnn_deploy.model.onnx_conversion.nodes.pooling import averages
from armnn_deploy.model.onnx_conversion.nodes.weighted import convolution, general_product
from armnn_deploy.model.onnx_conversion.products import matmul
from armnn_deploy.model.onnx_conversion.quantisation import (
    Scaling,
    as_integers,
    dequantize,
    quantize,
)
from armnn_deploy.model.onnx_conversion.reductions import reduced, softmax
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Quantisation")
_IN_FLOAT = "in float: exact for sums up to 2^24"


def _scaling(call: Call) -> Scaling:
    return Scaling(call.input(1), call.optional(2), call.get("axis", 1), call.get("block_size", 0))


def _real(call: Call, position: int, axis: int = 1) -> Value:
    """The input there is followed by its scale and its zero point."""
    scaling = Scaling(call.input(position + 1), call.optional(position + 2), axis)
    return dequantize(call.input(position), scaling)


def _result(call: Call, y: Value, position: int, like: int = 0) -> Value:
    """By the scale there, and the zero point after it."""
    zero_point = call.optional(position + 1)
    dtype = (zero_point or call.input(like)).dtype
    return quantize(y, Scaling(call.input(position), zero_point), dtype)


def _bias(call: Call, position: int) -> Value | None:
    bias = call.optional(position)
    return bias and mul(cast(bias, "float32"), mul(call.input(1), call.input(4)))


def _centred(call: Call, position: int, axis: int) -> Value:
    x = call.input(position)
    _, zero_point = Scaling(constant(1), call.optional(position + 2), axis).against(x)
    return sub(cast(x, "float32"), zero_point)


@family.converts("QuantizeLinear", "com.microsoft.QuantizeLinear")
def quantize_linear(call: Call) -> Value:
    zero_point, stated = call.optional(2), call.get("output_dtype")
    dtype = zero_point.dtype if zero_point else type_name(stated) if stated else "uint8"
    return quantize(call.x, _scaling(call), dtype)


@family.converts("DequantizeLinear", "com.microsoft.DequantizeLinear", takes_anything=True)
def dequantize_linear(call: Call) -> Value:
    real = dequantize(call.x, _scaling(call))
    return cast(real, type_name(call["output_dtype"])) if call.get("output_dtype") else real


@family.converts("DynamicQuantizeLinear", limits="in float")
def dynamic_quantize_linear(call: Call) -> list[Value]:
    flat = replace(call.x, shape=(call.x.size,), layout=(0,))  # the order does not matter
    low = reshape(minimum(reduced("REDUCE_MIN", flat, [0]), 0), ())
    high = reshape(maximum(reduced("REDUCE_MAX", flat, [0]), 0), ())
    span = sub(high, low)
    scale = div(where(compare("EQUAL", span, 0), 255, span), 255)
    zero_point = as_integers(unary("ROUND", clip(div(sub(0, low), scale), 0, 255)), "uint8")
    return [quantize(call.x, Scaling(scale, zero_point), "uint8"), scale, zero_point]


@family.converts("MatMulInteger", limits=_IN_FLOAT)
def mat_mul_integer(call: Call) -> Value:
    return as_integers(matmul(_centred(call, 0, -2), _centred(call, 1, -1)), "int32")


@family.converts("ConvInteger", limits=_IN_FLOAT)
def conv_integer(call: Call) -> Value:
    return as_integers(convolution(call, _centred(call, 0, 1), _centred(call, 1, 0), None), "int32")


@family.converts("QLinearConv")
def q_linear_conv(call: Call) -> Value:
    return _result(call, convolution(call, _real(call, 0), _real(call, 3, 0), _bias(call, 8)), 6)


@family.converts("QLinearMatMul")
def q_linear_mat_mul(call: Call) -> Value:
    return _result(call, matmul(_real(call, 0, -2), _real(call, 3, -1)), 6)


@family.converts("com.microsoft.QGemm")
def q_gemm(call: Call) -> Value:
    bias, weights = _bias(call, 6), _real(call, 3, 0 if call.get("transB") else 1)
    y = general_product(call, _real(call, 0), weights, bias and mul(bias, call.get("alpha", 1)))
    return _result(call, y, 7) if call.optional(7) else y


@family.converts("com.microsoft.QLinearAdd", "com.microsoft.QLinearMul")
def q_linear_arithmetic(call: Call) -> Value:
    combine = add if call.node.op_type == "QLinearAdd" else mul
    return _result(call, combine(_real(call, 0), _real(call, 3)), 6)


@family.converts("com.microsoft.QLinearConcat")
def q_linear_concat(call: Call) -> Value:
    parts = [_real(call, position) for position in range(2, len(call.arguments), 3)]
    return _result(call, concatenate(parts, parts[0].axis(call["axis"])), 0, like=2)


@family.converts("com.microsoft.QLinearSigmoid")
def q_linear_sigmoid(call: Call) -> Value:
    return _result(call, unary("LOGISTIC", _real(call, 0)), 3)


@family.converts("com.microsoft.QLinearLeakyRelu")
def q_linear_leaky_relu(call: Call) -> Value:
    return _result(call, unary("LEAKY_RELU", _real(call, 0), alpha=call.get("alpha", 0.01)), 3)


@family.converts("com.microsoft.QLinearSoftmax")
def q_linear_softmax(call: Call) -> Value:
    x, axis = _real(call, 0), call.x.axis(call.get("axis", -1))
    rows = x if call["opset"] >= 13 else reshape(x, (*x.shape[:axis], -1))
    return _result(call, reshape(softmax(rows, axis), x.shape), 3)


@family.converts("com.microsoft.QLinearAveragePool", "com.microsoft.QLinearGlobalAveragePool")
def q_linear_average_pool(call: Call) -> Value:
    channels = -1 if call.get("channels_last") else 1
    x = move_axis(_real(call, 0), channels, 1)
    y = averages(call, x) if call.get("kernel_shape") else reduced("MEAN", x, range(2, x.rank))
    return _result(call, move_axis(y, 1, channels), 3)
