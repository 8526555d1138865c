"""What becomes one operator, and what must not."""

import pytest

from support.onnx_graphs import noise

IMAGE = {"x": noise(1, 4, 5, 5) * 8}
NORMALISED = {"s": noise(4), "b": noise(4, seed=1), "m": noise(4, seed=2), "v": noise(4) + 2}
ROOT_TWO = {"r": 2**0.5, "one": 1.0, "half": 0.5}


@pytest.mark.parametrize(
    ("layer", "weights", "name"),
    [
        ("Conv", noise(4, 4, 3, 3), "CONV_2D"),
        ("Conv <group = 4>", noise(4, 1, 3, 3), "DEPTHWISE_CONV_2D"),
    ],
)
def test_a_convolution_takes_in_its_normalisation_and_its_clip(agrees, layer, weights, name):
    nodes = f"c = {layer} (x, w) n = BatchNormalization(c, s, b, m, v) y = Clip(n, low, high)"
    result = agrees(nodes, IMAGE, w=weights, low=0.0, high=6.0, **NORMALISED)
    assert result.names == {"TRANSPOSE": 2, name: 1}


def test_a_product_takes_in_its_bias_and_its_relu(agrees):
    nodes = "p = MatMul(x, w) q = Add(b, p) y = Relu(q)"
    result = agrees(nodes, {"x": noise(2, 3, 5)}, w=noise(5, 4), b=noise(4))
    assert result.names == {"RESHAPE": 2, "FULLY_CONNECTED": 1}


@pytest.mark.parametrize(
    ("nodes", "outputs"),
    [
        ("y = Relu(p)", "y p"),
        ("q = Relu(p) y = Add(q, p)", "y"),
        ("q = Relu(p) y = Mul(q, b)", "y"),
        ("y = Sub(b, p)", "y"),
        ("y = Div(b, p)", "y"),
        ("q = Transpose(p) y = Mul(q, b)", "y"),
    ],
)
def test_what_would_change_the_result_stays_apart(agrees, nodes, outputs):
    agrees(f"p = MatMul(x, w) {nodes}", {"x": noise(4, 5)}, outputs, w=noise(5, 4), b=noise(4))


@pytest.mark.parametrize(
    "product",
    [
        "p = Mul(x, g) y = Mul(p, half)",
        "p = Mul(x, half) y = Mul(p, g)",
        "p = Mul(half, g) y = Mul(x, p)",
    ],
)
def test_the_formula_of_gelu_is_recognised(agrees, product):
    nodes = f"d = Div(x, r) e = Erf(d) g = Add(e, one) {product}"
    assert agrees(nodes, IMAGE, **ROOT_TWO).names == {"GELU": 1}


@pytest.mark.parametrize("changed", ROOT_TWO)
def test_a_formula_with_another_number_is_no_gelu(agrees, changed):
    nodes = "d = Div(x, r) e = Erf(d) g = Add(e, one) p = Mul(x, g) y = Mul(p, half)"
    assert "GELU" not in agrees(nodes, IMAGE, **ROOT_TWO | {changed: 0.7}).names


@pytest.mark.parametrize(
    "nodes",
    [
        "g = HardSigmoid <alpha = 0.16666667> (x) y = Mul(x, g)",
        "s = Add(x, three) g = Clip(s, zero, six) p = Mul(x, g) y = Div(p, six)",
    ],
)
def test_the_formula_of_hard_swish_is_recognised(agrees, nodes):
    assert agrees(nodes, IMAGE, zero=0.0, three=3.0, six=6.0).names == {"HARD_SWISH": 1}


@pytest.mark.parametrize(("axis", "depth", "transposes"), [(1, 36, 1), (2, 9, 2)])
def test_flattening_an_image_reorders_the_weights_instead(agrees, axis, depth, transposes):
    nodes = f"c = Conv(x, w) f = Flatten <axis = {axis}> (c) y = Gemm(f, v)"
    result = agrees(nodes, {"x": noise(2, 3, 5, 5)}, w=noise(4, 3, 3, 3), v=noise(depth, 2))
    assert result.names["TRANSPOSE"] == transposes
