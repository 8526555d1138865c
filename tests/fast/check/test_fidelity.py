"""A conversion against ONNX Runtime: faults are found at their node, and rounding is no fault."""

import copy
from dataclasses import replace

import numpy as np
import onnx
import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.check.fidelity import fidelity_of
from armnn_deploy.model.model import read_model
from armnn_deploy.model.onnx_conversion import converting
from armnn_deploy.model.onnx_source.onnx_runtime import OnnxRuntime
from support.onnx_graphs import noise
from support.onnx_models import break_tanh, in_onnx_runtime, model_of, save, small_cnn, weights
from support.tool import by_default, public_model


@pytest.fixture
def judged(tmp_path):
    def judge(model, *own):
        model = read_model(save(model, tmp_path / "model.onnx"), {})
        assert not model.is_ruled_out, model.findings
        samples = dict(zip(model.graph.inputs, own, strict=True)) if own else None
        return model, fidelity_of(model.graph, model.source, samples)

    return judge


@pytest.fixture
def misread(monkeypatch):
    """The converter gets the model as `alter` leaves it, and ONNX Runtime the true one."""

    def install(alter, convert=converting.convert):
        def wrong(model, shapes):
            alter((model := copy.deepcopy(model)).graph)
            return convert(model, shapes)

        monkeypatch.setattr(converting, "convert", wrong)

    return install


def set_weights(graph, name, values):
    (tensor,) = (it for it in graph.initializer if it.name == name)
    tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(values), name))


def quantised():
    text = """(float[1,3,6,6] x) => (float y) {
        q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)
        k = DequantizeLinear(w, ws, wz)  c = Conv(d, k)
        cq = QuantizeLinear(c, cs, z)  y = DequantizeLinear(cq, cs, z) }"""
    scales = {"s": np.float32(0.01), "ws": np.float32(0.005), "cs": np.float32(0.02)}
    kernel = weights(8, 3, 3, 3, scale=40).clip(-127, 127).astype(np.int8)
    return model_of(text, **scales, z=np.uint8(120), wz=np.int8(0), w=kernel)


def test_the_reference_values_are_onnx_runtimes(judged, tmp_path):
    own = weights(1, 1, 3, 8, 6)
    model, fidelity = judged(small_cnn(), own)
    assert not fidelity.fault and not fidelity.objections
    expected = in_onnx_runtime(tmp_path / "model.onnx", {"image": own[0]})
    for number, values in zip(model.graph.outputs, expected, strict=True):
        assert len(fidelity.known[number]) == 4
        np.testing.assert_allclose(fidelity.known[number][0], values, atol=1e-6)


@pytest.mark.slow
def test_a_broken_function_is_found_at_its_node(judged, monkeypatch):
    break_tanh(monkeypatch)
    _, fidelity = judged(small_cnn())
    assert (fidelity.fault.operator, fidelity.fault.tensor) == (1, "t")
    assert fidelity.errors[0].of_allowance <= 1 < fidelity.errors[1].of_allowance


@pytest.mark.slow
def test_a_network_that_amplifies_rounding_agrees_at_every_node(judged):
    """It takes logarithms of small sums: the input's last bit moves its outputs by 1e-5."""
    network = onnx.load(public_model("onnx_basic_pitch_symbolic.onnx"))
    model, fidelity = judged(network, noise(1, 43844, 1)[None])
    assert not fidelity.fault and not fidelity.objections and len(fidelity.errors) > 50
    assert "TRANSPOSE" not in {op.name for op in model.graph.operators}


def test_a_small_fault_shows_though_the_output_hides_it(judged, misread):
    text = "(float[1,64] x) => (float y) { a = Mul(x, w)  b = Add(a, far)  y = Tanh(b) }"
    misread(lambda graph: set_weights(graph, "w", weights(64) * np.float32(1.002)))
    _, fidelity = judged(model_of(text, w=weights(64), far=np.float32(1000)))
    assert fidelity.fault.tensor == "a"


@pytest.mark.slow
def test_a_result_that_is_no_number_is_a_fault(judged, misread):
    misread(lambda graph: setattr(graph.node[0], "op_type", "Sqrt"))
    text = "(float[1,8] x) => (float y) { y = Relu(x) }"
    assert judged(model_of(text), -np.ones((1, 1, 8), np.float32))[1].fault.operator == 0


@pytest.mark.slow
def test_a_mask_must_keep_its_infinities(judged, misread):
    text = "(float[1,4] x) => (float y) { masked = Add(x, mask)  y = Softmax(masked) }"
    model = model_of(text, mask=np.float32([0, 0, -np.inf, 0]))
    assert not judged(model)[1].fault
    misread(lambda graph: set_weights(graph, "mask", np.float32([0, 0, -1, 0])))
    assert judged(model)[1].fault.tensor == "masked"


def test_a_wrong_scale_is_a_fault_and_a_step_of_rounding_is_not(judged, misread):
    assert not judged(quantised())[1].fault
    misread(lambda graph: set_weights(graph, "ws", np.float32(0.0055)))
    assert "first differs at node 3 'to_c' (Conv)" in judged(quantised())[1].fault.message


@pytest.mark.parametrize("zero", by_default(1, [np.uint8(120), np.int8(-8)]))
def test_the_operator_form_is_judged_node_by_node_too(judged, zero):
    layers = (f"q{n + 1} = QLinearConv(q{n}, s, z, w, ws, wz, s, z)" for n in range(3))
    text = f"""(float[1,8,6,6] x) => (float y) {{
        q0 = QuantizeLinear(x, s, z)  {" ".join(layers)}  y = DequantizeLinear(q3, s, z) }}"""
    kernel = weights(8, 8, 1, 1, scale=80).clip(-127, 127).astype(np.int8)
    scales = {"s": np.float32(0.02), "ws": np.float32(0.005)}
    _, fidelity = judged(model_of(text, **scales, z=zero, wz=np.int8(0), w=kernel))
    assert not fidelity.fault and not fidelity.objections and {1, 2, 3} <= fidelity.errors.keys()


@pytest.mark.parametrize("activations", ["uint8", "int8"])
@pytest.mark.parametrize(
    "product",
    [
        "y = MatMulInteger(x, w)",
        "y = MatMulInteger(x, w, z, wz)",
        "q = QLinearMatMul(x, s, z, w, s, wz, big, z)  y = Cast <to = 6> (q)",
        "q = com.microsoft.QGemm(x, s, z, w, s, wz, k, big, z)  y = Cast <to = 6> (q)",
        "y = If(yes) <then_branch = a () => (int32[1,8] t) { t = MatMulInteger(x, w) },"
        " else_branch = b () => (int32[1,8] e) { e = MatMulInteger(x, w) }>",
        "image = Reshape(x, nchw)  c = ConvInteger(image, filters)  y = Flatten(c)",
        "y = vendor.Product(x, w)",
    ],
)
def test_the_reference_multiplies_the_largest_bytes_exactly(tmp_path, activations, product):
    x, w = np.full((1, 16), np.iinfo(activations).max, activations), np.full((16, 8), 127, np.int8)
    zeros = {"z": x.dtype.type(0), "wz": np.int8(0), "k": np.zeros(8, np.int32)}
    scales = {"s": np.float32(1), "big": np.float32(16 * 127), "yes": np.bool_(True)}
    text = f"({activations}[1,16] x) => (int32[1,8] y) {{ {product} }}"
    text += """<domain: "vendor", opset_import: ["": 17]>
        Product <slope: float = -1.0> (a, b) => (c) {
        p = MatMulInteger(a, b)  f = Cast <to = 1> (p)  n = Neg(f)
        r = LeakyRelu <alpha: float = @slope> (n)  c = Cast <to = 6> (r) }"""
    as_image = {"nchw": [1, 16, 1, 1], "filters": w.T.reshape(8, 16, 1, 1)}
    graph = model_of(text, w=w, **zeros, **scales, **as_image)
    model = read_model(save(graph, tmp_path / "model.onnx"), {})
    with OnnxRuntime(model.source, model.graph) as reference:
        found = reference.run(["y"], {model.graph.inputs[0]: x[None]})["y"]
    assert (found == x.astype(int) @ w // (scales["big"] if "big" in product else 1)).all()


def test_rounding_that_the_network_amplifies_is_no_fault(judged):
    steps = " ".join(f"m{n} = MatMul(t{n}, w)  t{n + 1} = Tanh(m{n})" for n in range(40))
    chaotic = model_of(f"(float[1,32] t0) => (float t40) {{ {steps} }}", w=weights(32, 32, scale=2))
    _, fidelity = judged(chaotic)
    assert not fidelity.fault and len(fidelity.errors) == 80


@pytest.mark.slow
def test_onnx_runtimes_own_rounding_of_a_tiny_sigmoid_is_no_fault(judged):
    text = "(float[1,16] x) => (float y) { t = Tanh(x)  a = Sub(t, far)  y = Sigmoid(a) }"
    assert not judged(model_of(text, far=np.float32(14)))[1].fault


@pytest.mark.slow
def test_samples_that_only_the_user_has_wrong_are_the_users_to_mend(judged):
    model = model_of(
        "(int64[1,4] ids) => (float y) { y = Gather(table, ids) }", table=weights(9, 2)
    )
    with pytest.raises(InputError, match="not on the given input"):
        judged(model, np.full((1, 1, 4), 9))


@pytest.mark.slow
def test_without_a_reference_nothing_is_proven(judged):
    model, _ = judged(small_cnn())
    fidelity = fidelity_of(model.graph, replace(model.source, content=b"\x08\x08"), None)
    (objection,) = fidelity.objections
    assert objection.rule == "no-reference" and "ONNX Runtime gives no result" in objection.message


def test_other_inputs_or_outputs_are_a_fault(tmp_path, misread):
    misread(lambda graph: graph.output.reverse())
    model = read_model(save(small_cnn(), tmp_path / "model.onnx"), {})
    assert [it.rule for it in model.findings] == ["conversion-fault"] and not model.content
