"""The kernels inside Arm NN: which layers they take, and their results against LiteRT's."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.libraries import runner_for
from support.models import TYPES, Net, options, random_inputs, reference_outputs
from support.realistic import and_generated, realistic_model
from support.tool import WANDBOARD, deploy, emulate

# Each is the input's shape, a layer, and the kernels that take it in 8 bits and in float.
LAYERS = {
    "first conv": ((1, 13, 11, 3), lambda n, x: n.conv(x, 10, 3, 2, activation="RELU6"), "Conv"),
    "pointwise": ((2, 5, 7, 24), lambda n, x: n.conv(x, 19, 1, activation="RELU"), "Conv"),
    "dilated": ((1, 9, 9, 5), lambda n, x: n.conv(x, 8, (2, 3), 1, 2, "VALID"), "Conv"),
    "per tensor": ((1, 6, 6, 8), lambda n, x: n.conv(x, 8, 2, per_channel=False), "Conv"),
    "3x3": ((1, 10, 15, 18), lambda n, x: n.conv(x, 12, activation="RELU"), "Conv", "Winograd"),
    "depthwise": ((1, 9, 14, 21), lambda n, x: n.depthwise(x, activation="RELU6"), "Depthwise"),
    "depthwise by 2": ((1, 12, 19, 16), lambda n, x: n.depthwise(x, stride=2), "Depthwise"),
    "multiplier": ((1, 8, 8, 3), lambda n, x: n.depthwise(x, 4, 5), "Depthwise"),
    "dense": ((1, 135), lambda n, x: n.dense(x, 21, "RELU"), "Conv"),
    "dense, no bias": ((5, 33), lambda n, x: n.dense(x, 9, bias=False), "Conv"),
    "add": ((1, 5, 5, 7), lambda n, x: n.binary("ADD", x, n.constant(*x.shape), "RELU"), "Add"),
    "max pool": ((1, 9, 8, 17), lambda n, x: n.pool(x, "MAX", 3), "Pool"),
    "average pool": ((1, 9, 8, 17), lambda n, x: n.pool(x, "AVERAGE", 3), "Pool"),
    "mean": ((2, 7, 7, 40), lambda n, x: n.mean(x), "Pool"),
    "softmax": ((3, 11), lambda n, x: n.softmax(x), "Softmax"),
    "relu6": ((1, 77), lambda n, x: n.unary("RELU6", x), "Clamp"),
    "logistic": ((1, 999), lambda n, x: n.unary("LOGISTIC", x), "Curve"),
    "hard swish": ((1, 999), lambda n, x: n.unary("HARD_SWISH", x), "Curve"),
    "reshape": ((1, 7, 9), lambda n, x: n.reshape(x, 9, 7), "Copy"),
}


def run(model, *, threads=1, stock=False):
    """Runs a model on CpuAcc alone, and gives its outputs and the kernels that it was given."""
    runner = replace(runner_for(stock_kernels=stock), backends=["CpuAcc"], threads=threads)
    done = runner.run(model, [values.tobytes() for values in random_inputs(model)])
    assert done.failure is None, done.log
    return done.outputs, list(done.kernels)


def assert_close_to_litert(model, outputs, steps=1):
    for got, expected in zip(outputs, reference_outputs(model, random_inputs(model)), strict=True):
        actual = np.frombuffer(got, expected.dtype).astype(float)
        allowed = 2e-5 * np.abs(expected).max() if expected.dtype == np.float32 else steps
        assert len(np.unique(expected)) > 3
        assert np.abs(actual - expected.ravel()).max() <= allowed


def single(dtype, shape, layer):
    net = Net(dtype)
    return net.finish(layer(net, net.input(*shape)))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_is_taken_and_is_within_a_step_of_litert(name, dtype):
    shape, layer, *families = LAYERS[name]
    model = single(dtype, shape, layer)
    outputs, trace = run(model)
    assert_close_to_litert(model, outputs)
    # Just one: an activation is folded into the layer before it.
    (kernel,) = (kernel for _, kernel in trace if kernel.startswith("Make"))
    assert kernel.startswith(f"Make{families[-1 if dtype == 'float32' else 0]}")


@pytest.mark.parametrize(
    ("shape", "layer", "kind"),
    [
        ((1, 9, 9, 16), lambda n, x: n.conv(x, 8, 5, activation="RELU"), "Convolution2d"),
        ((1, 4, 4, 8), lambda n, x: n.binary("ADD", x, n.constant(8)), "ElementwiseBinary"),
        ((1, 8, 8, 3), lambda n, x: n.pool(x), "Pooling2d"),
    ],
)
def test_other_layers_are_left_to_acl(shape, layer, kind):
    model = single("float32", shape, layer)
    outputs, trace = run(model)
    assert {kernel for type_, kernel in trace if type_ == kind} == {"stock"}
    assert outputs == run(model, stock=True)[0]


def test_dense_weights_with_a_scale_for_each_unit():
    def layer(net, x):
        weights = net.weights(x, (21, 40), 0, per_channel=True)
        return net.op(
            "FULLY_CONNECTED", [x, *weights], net.tensor((2, 21)), options("FullyConnected")
        )

    model = single("int8", (2, 40), layer)
    outputs, trace = run(model)
    assert ("FullyConnected", "MakeConvQ8") in trace
    assert_close_to_litert(model, outputs)


def test_an_application_with_its_own_network_and_imported_memory(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("own_network.cpp"), tmp_path)
    (tmp_path / "armnn-deploy.toml").write_text('name = "own"\nsources = ["own_network.cpp"]\n')
    deploy("build", "--target", WANDBOARD, "--out", "out", cwd=tmp_path)
    monkeypatch.setenv("ARMNN_DEPLOY_TRACE_KERNELS", "1")
    done = emulate(tmp_path / "out/own")
    assert done.stdout == "0 wrong\n0 wrong\n"
    assert done.stderr.count("FullyConnected MakeConvF32") == 2


def test_stock_kernels_are_acl_alone():
    model = single("int8", *LAYERS["depthwise"][:2])
    outputs, trace = run(model, stock=True)
    assert trace == []
    assert_close_to_litert(model, outputs)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axis", [0, 1, 2, 3])
def test_tensors_that_are_parts_of_others(dtype, axis):
    """CpuAcc lets layers read from within a split's input, and write into a concatenation."""
    net = Net(dtype)
    halves = net.split(net.input(2, 6, 6, 32), 2, axis)
    model = net.finish(net.concat([net.pool(half, "MAX", 2, 1) for half in halves], axis))
    outputs, trace = run(model)
    assert trace.count(("Pooling2d", "MakePool")) == 2
    assert_close_to_litert(model, outputs, steps=0)


@pytest.mark.parametrize(
    "name", and_generated("vww_int8", "resnet8_int8", "vww_f32", "resnet8_f32")
)
def test_mlperf_models_need_nothing_of_acl_and_threads_change_nothing(tmp_path, name):
    model = realistic_model(name, tmp_path).read_bytes()
    outputs, trace = run(model)
    assert {kind for kind, kernel in trace if kernel == "stock"} <= {"Input", "Output"}
    assert run(model, threads=4)[0] == outputs


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_convolutions_round_exactly_as_litert_does_so_that_nothing_drifts(dtype):
    net = Net(dtype)
    x = net.conv(net.input(1, 40, 40, 3), 24, 3, 2)
    for activation in ("NONE", "RELU", "RELU6"):
        x = net.conv(net.depthwise(x, activation=activation), 40, 1)
    model = net.finish(x)
    assert_close_to_litert(model, run(model, threads=3)[0], steps=0)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_products_round_exactly_as_litert_does_too(dtype):
    net = Net(dtype)
    x = net.input(2, 20, 20, 24)
    taken = [x.shape, (1, 1, 1, 24), (20, 24), (1,)]
    products = [net.binary("MUL", x, net.constant(*shape)) for shape in taken]
    products.append(net.binary("MUL", net.constant(24), x, "RELU6"))
    model = net.finish(*products)
    outputs, trace = run(model, threads=3)
    assert trace.count(("ElementwiseBinary", "MakeMulQ8")) == len(products)
    assert_close_to_litert(model, outputs, steps=0)


@pytest.mark.parametrize(
    "shapes", [((2, 3, 4, 8), (2, 1, 1, 8)), ((1, 3, 4, 8), (1, 3, 4, 1)), ((4, 1), (1, 8))]
)
def test_a_factor_that_does_not_simply_repeat_is_left_to_acl(shapes):
    net = Net("int8")
    model = net.finish(net.binary("MUL", *(net.input(*shape) for shape in shapes)))
    outputs, trace = run(model)
    assert {kernel for kind, kernel in trace if kind == "ElementwiseBinary"} == {"stock"}
    assert_close_to_litert(model, outputs)
