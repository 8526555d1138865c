"""Quantised models compute in 8 bits, within a step of ONNX Runtime."""

import numpy as np
import pytest

from support.onnx_graphs import noise

STEP = 0.02
IMAGE = {"x": noise(1, 4, 6, 6)}


def levels(dtype, *shape):
    return (noise(*shape) * 100 + (128 if dtype == np.uint8 else 0)).astype(dtype)


def grids(dtype):
    middle = 128 if dtype == np.uint8 else 0
    return {"xs": 0.008, "xz": dtype(middle + 3), "ys": STEP, "yz": dtype(middle - 20)}


def in_qdq(nodes):
    return (
        f"q = QuantizeLinear(x, xs, xz) a = DequantizeLinear(q, xs, xz) {nodes} "
        "r = QuantizeLinear(b, ys, yz) y = DequantizeLinear(r, ys, yz)"
    )


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("layer", "shape", "axis", "name"),
    [
        ("c = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (a, w, k)", (4, 4, 3, 3), 0, "CONV_2D"),
        ("c = Conv <group = 4> (a, w, k)", (4, 1, 3, 3), 0, "DEPTHWISE_CONV_2D"),
        ("c = ConvTranspose <strides = [2, 2]> (a, w, k)", (4, 4, 2, 2), 1, "TRANSPOSE_CONV"),
        ("c = MatMul(a, w)", (6, 4), 1, "FULLY_CONNECTED"),
        ("f = Flatten(a) c = Gemm <transB = 1> (f, w, k)", (4, 144), 0, "FULLY_CONNECTED"),
    ],
)
def test_a_layer_in_qdq_form_is_int8(agrees, dtype, per_channel, layer, shape, axis, name):
    scales = np.linspace(0.002, 0.004, 4) if per_channel else 0.003
    nodes = f"""w = DequantizeLinear <axis = {axis}> (wq, ws)
        k = DequantizeLinear <axis = 0> (kq, ks) {layer} b = Relu(c)"""
    stored = {"wq": levels(np.int8, *shape), "ws": scales, "ks": scales * 0.008}
    stored["kq"] = levels(np.int32, 4) * 90
    result = agrees(in_qdq(nodes), IMAGE, step=STEP, **stored, **grids(dtype))
    assert (result.types_of(name), result.names["DEQUANTIZE"]) == ({"int8"}, 1)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize(
    ("nodes", "name"),
    [
        ("b = Add(a, a)", "ADD"),
        ("b = Mul(a, a)", "MUL"),
        ("b = MatMul(a, a)", "BATCH_MATMUL"),
        ("b = Concat <axis = 1> (a, a)", "CONCATENATION"),
        (
            "b = MaxPool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]> (a)",
            "MAX_POOL_2D",
        ),
        ("b = AveragePool <kernel_shape = [2, 2]> (a)", "AVERAGE_POOL_2D"),
        ("b = GlobalAveragePool(a)", "MEAN"),
        ("b = Sigmoid(a)", "LOGISTIC"),
        ("b = Softmax(a)", "SOFTMAX"),
        ("b = LeakyRelu(a)", "LEAKY_RELU"),
        ("b = HardSwish(a)", "HARD_SWISH"),
        (
            'k = Constant <value_floats = [1.0, 1.0, 2.0, 2.0]> () b = Resize(a, "", k)',
            "RESIZE_NEAREST_NEIGHBOR",
        ),
    ],
)
def test_an_operator_in_qdq_form_is_int8(agrees, dtype, nodes, name):
    assert agrees(in_qdq(nodes), IMAGE, step=STEP, **grids(dtype)).types_of(name) == {"int8"}


def test_a_result_that_is_also_needed_unrounded_stays_float(agrees):
    result = agrees(in_qdq("b = Mul(a, a)"), IMAGE, "b y", step=STEP, **grids(np.int8))
    assert result.types_of("MUL") == {"float32"}


@pytest.mark.parametrize(
    ("dtype", "weights", "zero_point", "computed"),
    [
        (np.int8, np.int8, 0, "int8"),
        (np.uint8, np.int8, 0, "int8"),
        (np.uint8, np.uint8, 119, "uint8"),
    ],
)
def test_operator_form_stays_in_eight_bits(agrees, dtype, weights, zero_point, computed):
    nodes = (
        "c = QLinearConv(x, xs, xz, w, ws, wz, ys, yz, k) y = MaxPool <kernel_shape = [2, 2]> (c)"
    )
    stored = {"w": levels(weights, 4, 4, 3, 3), "ws": 0.003, "wz": weights(zero_point)}
    feeds = {"x": levels(dtype, 1, 4, 6, 6)}
    result = agrees(nodes, feeds, step=1, k=levels(np.int32, 4), **stored, **grids(dtype))
    assert result.types_of("CONV_2D") == {computed}
    assert "float32" not in {tensor.dtype for tensor in result.graph.tensors}


@pytest.mark.parametrize(
    "node",
    [
        "QLinearAdd(x, xs, xz, x, ys, yz, ys, yz)",
        "QLinearMul(x, xs, xz, x, ys, yz, ys, yz)",
        "QLinearConcat <axis = 1> (ys, yz, x, xs, xz, x, ys, yz)",
        "QLinearSigmoid(x, xs, xz, ys, yz)",
        "QLinearLeakyRelu <alpha = 0.1> (x, xs, xz, ys, yz)",
        "QLinearGlobalAveragePool <channels_last = 0> (x, xs, xz, ys, yz)",
        "QLinearAveragePool <kernel_shape = [2, 2]> (x, xs, xz, ys, yz)",
    ],
)
def test_the_operators_of_onnx_runtimes_quantiser_agree(agrees, node):
    agrees(
        f"y = com.microsoft.{node}", {"x": levels(np.uint8, 1, 4, 6, 6)}, step=1, **grids(np.uint8)
    )


def test_q_gemm_is_int8(agrees):
    nodes = "y = com.microsoft.QGemm <transB = 1> (x, xs, xz, w, ws, wz, k, ys, yz)"
    stored = {"w": levels(np.int8, 3, 8), "ws": [0.002, 0.003, 0.004], "wz": np.zeros(3, np.int8)}
    feeds = {"x": levels(np.uint8, 2, 8)}
    result = agrees(nodes, feeds, step=1, k=levels(np.int32, 3) * 50, **stored, **grids(np.uint8))
    assert result.types_of("FULLY_CONNECTED") == {"int8"}


def test_dynamic_quantisation_rounds_as_onnx_runtime_does(agrees):
    nodes = "q, s, z = DynamicQuantizeLinear(x) y = MatMulInteger(q, w, z, wz)"
    agrees(nodes, IMAGE, w=levels(np.uint8, 6, 5), wz=np.uint8(120))
