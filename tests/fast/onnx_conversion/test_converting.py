"""The conversion as a whole: ports, folding, integers, control flow, refusals and provenance."""

import numpy as np
import onnx
import pytest

from armnn_deploy.model.onnx_conversion.converting import Node, UnsupportedNodesError
from support.onnx_graphs import converted, in_onnx_runtime, model_of, noise, proven
from support.tool import public_model

X = {"x": noise(2, 3)}


def refusals(nodes, feeds, *arguments, **stored):
    with pytest.raises(UnsupportedNodesError) as caught:
        converted(model_of(nodes, feeds, *arguments, **stored), feeds)
    return {(node.index, node.op_type): reason for node, reason in caught.value.nodes}


def test_ports_keep_their_order_names_types_and_shapes(agrees):
    feeds = {"unused": np.array(3), **X, "flag": np.array([True])}
    nodes = """s = Shape(x) m = ReduceSum <keepdims = 0> (x) i = ArgMax(x)
        a = Not(flag) b = Identity(a) c = Identity(x)"""
    graph = agrees(nodes, feeds, "m s i b a c").graph
    assert [(graph.tensors[n].name, str(graph.tensors[n])) for n in graph.inputs] == [
        ("unused", "int64[]"),
        ("x", "float32[2,3]"),
        ("flag", "bool[1]"),
    ]
    assert [graph.tensors[n].name for n in graph.outputs] == list("msibac")


def test_the_model_is_unchanged_and_gives_the_same_bytes():
    model = model_of("p = MatMul(x, w) y = Softmax(p)", X, opset=7, w=noise(3, 4))
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    before = model.SerializeToString()
    assert converted(model, X).content == converted(model, X).content
    assert model.SerializeToString() == before


def test_what_follows_from_shapes_is_folded_with_its_branch(agrees):
    nodes = """s = Shape(x) n = Gather(s, zero) c = Equal(n, two)
        y = If(c) <then_branch = a () => (float[2, 3] p) { p = Tanh(x) },
                   else_branch = b () => (float[2, 3] q) { q = RandomUniformLike(x) }>"""
    assert agrees(nodes, X, zero=0, two=2).names == {"TANH": 1}


@pytest.mark.parametrize("flag", [False, True])
def test_a_branch_on_data(agrees, flag):
    nodes = """y = If(c) <then_branch = a () => (float[2, 3] p) { p = Tanh(x) },
                          else_branch = b () => (float[2, 3] q) { q = Neg(x) }>"""
    agrees(nodes, {**X, "c": np.array(flag)})


def test_a_loop_of_known_length_gathers_its_results(agrees):
    nodes = """y, all = Loop(n, "", x) <body = b (int64 i, bool c, float[2, 3] v)
        => (bool d, float[2, 3] w, float[2, 3] u) {
            d = Identity(c) f = Cast <to = 1> (i) w = Add(v, f) u = Mul(w, x) }>"""
    agrees(nodes, X, "y all", n=3)


DOUBLING = """y = Loop({limit}, go, x)
    <body = b (int64 i, bool c, float[2, 3] v) => (bool d, float[2, 3] w) {{
    f = Cast <to = 1> (i) t = Add(v, v) u = Add(t, f) w = Add(u, x)
    m = ReduceMax <keepdims = 0> (w) d = Less(m, most) }}>"""


@pytest.mark.parametrize("most", [0.0, 40.0, 1e6])
@pytest.mark.parametrize("limit", ["n", '""', "turns"])
def test_a_loop_ends_when_its_data_says(agrees, most, limit):
    feeds = {**X, "most": np.array(most, np.float32), "turns": np.array(5)}
    agrees(DOUBLING.format(limit=limit), feeds, n=8, go=True)


def test_functions_are_inlined_and_count_as_their_call(agrees):
    functions = """<domain: "own", opset_import: ["": 17, "own": 1]>
        Outer <slope> (a) => (b) { t = own.Inner <alpha: float = @slope> (a) b = Tanh(t) }
        <domain: "own", opset_import: ["": 17]>
        Inner <alpha> (a) => (b) { b = LeakyRelu <alpha: float = @alpha> (a) }"""
    result = agrees(
        "t = Abs(x) u = Sub(x, t) y = own.Outer <slope = 0.3> (u)", X, functions=functions
    )
    assert [node.op_type for node in result.conversion.origins] == ["Abs", "Sub", "Outer", "Outer"]


@pytest.mark.parametrize("layer", ["LSTM", "GRU", "RNN"])
def test_a_recurrent_layer_runs_both_ways_over_unequal_lengths(agrees, layer):
    gates = 3 * {"LSTM": 4, "GRU": 3, "RNN": 1}[layer]
    nodes = f"""y, h = {layer} <hidden_size = 3, direction = "bidirectional", clip = 0.9>
        (x, w, r, b, n, s)"""
    feeds = {"x": noise(4, 2, 5), "n": np.array([4, 2], np.int32), "s": noise(2, 2, 3)}
    agrees(nodes, feeds, "y h", w=noise(2, gates, 5), r=noise(2, gates, 3), b=noise(2, 2 * gates))


def test_int64_that_provably_fits_is_int32_inside(agrees):
    nodes = "i = ArgMax <axis = 1> (x) j = Mul(i, k) d = Div(j, two) y = Gather(table, d)"
    graph = agrees(nodes, X, k=3, two=2, table=noise(9)).graph
    assert "int64" not in {tensor.dtype for tensor in graph.tensors}


def test_int64_that_may_not_fit_stays_so(agrees):
    nodes = "i = ArgMax <axis = 1> (x) j = Mul(i, k) y = Add(j, n)"
    agrees(nodes, {**X, "n": np.array([1 << 40])}, k=1 << 31)


def test_bytes_wrap_around(agrees):
    nodes = "s = Add(x, x) y = Cast <to = 1> (s)"
    agrees(nodes, {"x": np.array([3, 100, -128], np.int8)})


def test_a_stored_infinity_survives_a_sum_but_costs_a_softmax_nothing(agrees):
    mask = [0, -np.inf, 0]
    agrees("y = Add(x, mask)", X, mask=mask)
    assert agrees("s = Add(x, mask) y = Softmax(s)", X, mask=mask).names == {"ADD": 1, "SOFTMAX": 1}


def test_all_unsupported_nodes_are_listed_at_once():
    nodes = """a = Det(x) b = Relu(a) c = Cast <to = 11> (b) d = NonZero(x) e = own.Strange(d)
        f = Reshape(x, shape) idle = Det(x)"""
    assert refusals(nodes, {"x": noise(2, 2), "shape": np.array([4])}, "c e f") == {
        (0, "Det"): "the operator Det is not supported",
        (2, "Cast"): "the type float64 is not supported",
        (3, "NonZero"): "the size of its result depends on the data",
        (4, "Strange"): "the operator own.Strange is not supported",
        (5, "Reshape"): "its input 'shape' must follow from constants and shapes",
    }


def test_a_refusal_inside_a_branch_names_both_nodes():
    nodes = """y = If(c) <then_branch = a () => (float p) { [inner] p = Det(x) },
                          else_branch = b () => (float q) { q = ReduceMax <keepdims = 0> (x) }>"""
    assert refusals(nodes, {"x": noise(2, 2), "c": np.array(True)}) == {
        (0, "If"): "Det 'inner' inside it: the operator Det is not supported"
    }


def test_chance_is_never_folded():
    assert [*refusals("r = RandomNormal <shape = [3]> () y = Add(x, r)", X)] == [
        (0, "RandomNormal")
    ]


def test_counterparts_hold_the_users_tensors(litert):
    nodes = """[first] c = Conv(x, w) r = Relu(c) s = Sigmoid(r)
        m = ReduceMean <axes = [2], keepdims = 0> (s) t = Conv(m, v) y = Softmax(t)"""
    feeds, stored = {"x": noise(2, 3, 5, 6)}, {"w": noise(4, 3, 2, 2), "v": noise(7, 4, 2)}
    result = proven(litert, model_of(nodes, feeds, **stored), feeds)
    graph, counterparts = result.graph, result.conversion.counterparts
    names = [each.name for each in counterparts.values()]
    assert {*names} == {*"rsmty"}
    assert result.conversion.origins[1] == Node(0, "first", "Conv")
    ours = litert.run(graph.tapped(), {graph.inputs[0]: feeds["x"][np.newaxis]})
    for number, each in counterparts.items():
        (wanted,) = in_onnx_runtime(model_of(nodes, feeds, each.name, **stored), feeds)
        got = ours[number][0].transpose(each.order) if each.order else ours[number][0]
        np.testing.assert_allclose(got.reshape(wanted.shape), wanted, atol=1e-5)
        assert graph.tensors[number].name == each.name


@pytest.mark.parametrize(
    ("name", "feeds", "transposes"),
    [
        ("mnist", {"Input3": noise(1, 1, 28, 28)}, 0),
        (
            "silero_vad",
            {"input": noise(1, 576), "state": noise(2, 1, 128), "sr": np.array(16000)},
            0,
        ),
        pytest.param("ultraface_slim", {"input": noise(1, 3, 240, 320)}, 1, marks=pytest.mark.slow),
    ],
)
def test_a_public_model_agrees(litert, name, feeds, transposes):
    model = onnx.load(public_model(f"onnx_{name}.onnx"))
    assert proven(litert, model, feeds).names["TRANSPOSE"] == transposes


def test_an_output_that_is_not_supported_may_go_unused(agrees):
    nodes, feeds = "y, where = MaxPool <kernel_shape = [2]> (x)", {"x": noise(1, 2, 3)}
    agrees(nodes, feeds)
    assert refusals(nodes, feeds, "where") == {
        (0, "MaxPool"): "its output 'where' is not supported"
    }
