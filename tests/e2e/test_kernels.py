"""The kernels inside Arm NN: which layers they take, and their results against LiteRT's."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.libraries import runner_for
from support.models import TYPES, Net, options, random_inputs, reference_outputs
from support.realistic import and_generated, realistic_model
from support.tool import PI4, PI5, WANDBOARD, deploy, emulate, public_model, slow_on_aarch64


def with_constant(name, *shape, activation="NONE"):
    return lambda n, x: n.binary(name, x, n.constant(*shape), activation)


def summed(net, x, *axes):
    shape = [size for axis, size in enumerate(x.shape) if axis not in axes]
    output = net.tensor(shape, None, net.quantization(0.3))
    return net.op("SUM", [x, net.integers(axes)], output, options("Reducer"))


def backwards(net, x):
    bounds = (net.integers(it) for it in ((0, -1, 1), (2, 0, 9), (1, -2, 3)))
    return net.op("STRIDED_SLICE", [x, *bounds], net.like(x, (2, 3, 3)), options("StridedSlice"))


def stacked(net, x):
    settings = options("Pack", valuesCount=2, axis=1)
    return net.op("PACK", [x, x], net.like(x, (x.shape[0], 2, *x.shape[1:])), settings)


def in_blocks(name, *shape):
    settings = options(name.title().replace("_", ""), blockSize=2)
    return lambda n, x: n.op(name, [x], n.like(x, shape), settings)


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
    "transposed": ((1, 5, 6, 7), lambda n, x: n.transpose_conv(x, 9), "TransposedConv"),
    "add": ((1, 5, 7), with_constant("ADD", 1, 5, 7, activation="RELU"), "Add", "Arithmetic"),
    "subtract crosswise": ((3, 1, 20), with_constant("SUB", 5, 1), "Add", "Arithmetic"),
    "multiply": ((2, 3, 4, 8), with_constant("MUL", 2, 1, 1, 8), "Mul", "Arithmetic"),
    "max pool": ((1, 9, 8, 17), lambda n, x: n.pool(x, "MAX", 3), "Pool"),
    "average pool": ((1, 9, 8, 17), lambda n, x: n.pool(x, "AVERAGE", 3), "Pool"),
    "mean": ((2, 7, 7, 40), lambda n, x: n.mean(x), "Pool"),
    "mean of channels": ((2, 9, 70), lambda n, x: n.mean(x, [2]), "Sum"),
    "sum of rows": ((2, 9, 20), lambda n, x: summed(n, x, 1), "Pool"),
    "bilinear": ((1, 5, 4, 3), lambda n, x: n.resize(x, halfPixelCenters=True), "Bilinear"),
    "nearest": ((1, 5, 4, 3), lambda n, x: n.resize(x, "NEAREST_NEIGHBOR", 3), "Nearest"),
    "softmax": ((3, 11), lambda n, x: n.softmax(x), "Softmax"),
    "relu6": ((1, 77), lambda n, x: n.unary("RELU6", x), "Clamp"),
    "logistic": ((1, 999), lambda n, x: n.unary("LOGISTIC", x), "Curve"),
    "hard swish": ((1, 999), lambda n, x: n.unary("HARD_SWISH", x), "Curve"),
    "tanh": ((1, 999), lambda n, x: n.unary("TANH", x), "Curve"),
    "leaky relu": ((1, 99), lambda n, x: n.unary("LEAKY_RELU", x), "Curve"),
    "reshape": ((1, 7, 9), lambda n, x: n.reshape(x, 9, 7), "Move"),
    "transpose": ((2, 9, 3, 10), lambda n, x: n.transpose(x, 0, 2, 3, 1), "Move"),
    "pad": ((2, 4, 5, 3), lambda n, x: n.pad(x), "Move"),
    "slice": ((2, 6, 9), lambda n, x: n.crop(x, (1, 2, 3), (1, 3, 4)), "Move"),
    "strided slice": ((2, 7, 9), backwards, "Move"),
    "concatenation": ((1, 3, 4, 5), lambda n, x: n.concat([x, x]), "Move"),
    "split": ((1, 3, 4, 9), lambda n, x: n.split(x, 3)[1], "Move"),
    "pack": ((3, 4, 5), stacked, "Move"),
    "space to depth": ((2, 4, 6, 3), in_blocks("SPACE_TO_DEPTH", 2, 2, 3, 12), "Move"),
    "depth to space": ((2, 2, 3, 12), in_blocks("DEPTH_TO_SPACE", 2, 4, 6, 3), "Move"),
}


BOARDS = [WANDBOARD, *map(slow_on_aarch64, (PI4, PI5))]


def run(model, board=WANDBOARD, *, threads=1, stock=False):
    """Runs a model on CpuAcc alone, and gives its outputs and the kernels that it was given."""
    runner = replace(runner_for(board, stock_kernels=stock), backends=["CpuAcc"], threads=threads)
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
@pytest.mark.parametrize("board", BOARDS)
def test_a_layer_is_taken_and_is_within_a_step_of_litert(board, name, dtype):
    shape, layer, *families = LAYERS[name]
    model = single(dtype, shape, layer)
    outputs, trace = run(model, board)
    assert_close_to_litert(model, outputs)
    # Just one: an activation is folded into the layer before it.
    (kernel,) = (kernel for _, kernel in trace if kernel.startswith("Make"))
    assert kernel.startswith(f"Make{families[-1 if dtype == 'float32' else 0]}")


@pytest.mark.parametrize(
    ("shape", "layer", "kind"),
    [
        ((1, 9, 9, 16), lambda n, x: n.conv(x, 8, 5, activation="RELU"), "Convolution2d"),
        ((1, 4, 4, 8), lambda n, x: n.unary("EXP", x), "ElementwiseUnary"),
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
@pytest.mark.parametrize("board", BOARDS)
def test_mlperf_models_need_nothing_of_acl_and_threads_change_nothing(tmp_path, board, name):
    model = realistic_model(name, tmp_path).read_bytes()
    outputs, trace = run(model, board)
    assert {kind for kind, kernel in trace if kernel == "stock"} <= {"Input", "Output"}
    assert run(model, board, threads=4)[0] == outputs


@pytest.mark.parametrize("name", ["kws", "vww", "resnet8", "ad"])
@pytest.mark.parametrize("board", BOARDS)
def test_mlperf_models_end_within_8_steps_of_litert(board, name):
    model = public_model(f"mlperf_{name}_int8.tflite").read_bytes()
    (expected,) = reference_outputs(model, random_inputs(model))
    actual = np.frombuffer(run(model, board)[0][0], np.int8)
    assert np.abs(actual.astype(int) - expected.ravel()).max() <= 8


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("board", BOARDS)
def test_convolutions_round_exactly_as_litert_does_so_that_nothing_drifts(board, dtype):
    net = Net(dtype)
    x = net.conv(net.input(1, 40, 40, 3), 24, 3, 2)
    for activation in ("NONE", "RELU", "RELU6"):
        x = net.conv(net.depthwise(x, activation=activation), 40, 1)
    model = net.finish(x)
    assert_close_to_litert(model, run(model, board, threads=3)[0], steps=0)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_products_round_exactly_as_litert_does_too(dtype):
    net = Net(dtype)
    x = net.input(2, 20, 20, 24)
    taken = [x.shape, (1, 1, 1, 24), (20, 24), (1,), (2, 1, 1, 24), (1, 20, 20, 1)]
    products = [net.binary("MUL", x, net.constant(*shape)) for shape in taken]
    products.append(net.binary("MUL", net.constant(24), x, "RELU6"))
    model = net.finish(*products)
    outputs, trace = run(model, threads=3)
    assert trace.count(("ElementwiseBinary", "MakeMulQ8")) == len(products)
    assert_close_to_litert(model, outputs, steps=0)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("transposes", [(False, False), (True, False), (False, True)], ids=str)
@pytest.mark.parametrize("board", BOARDS)
def test_attention_multiplies_two_inputs(board, dtype, transposes):
    net = Net(dtype)
    sides = zip([(7, 10), (10, 9)], transposes, strict=True)
    inputs = [net.input(2, 3, *(shape[::-1] if flips else shape)) for shape, flips in sides]
    output = net.tensor((2, 3, 7, 9), None, net.quantization(0.4))
    settings = options("BatchMatMul", adjX=transposes[0], adjY=transposes[1])
    model = net.finish(net.op("BATCH_MATMUL", inputs, output, settings))
    outputs, trace = run(model, board)
    assert ("BatchMatMul", "MakeMatMulQ8" if dtype == "int8" else "MakeMatMulF32") in trace
    assert_close_to_litert(model, outputs)


@pytest.mark.parametrize(
    ("rows", "depth", "kernel"),
    [(40, 30, "MakeHybridConv"), (1, 1 << 14, "MakeHybridConv"), (1, 30, "MakeConvF32")],
)
def test_int8_weights_of_a_float_layer_stay_int8_unless_they_are_few(rows, depth, kernel):
    def model(narrow):
        net = Net("float32")
        steps = net.random.integers(-127, 128, (20, depth))
        stored = ("int8", (1 / 64, 0)) if narrow else ()
        weights = net.tensor(steps.shape, *stored, data=steps if narrow else steps / 64)
        inputs = [net.input(rows, depth), weights, net.constant(20)]
        output = net.tensor((rows, 20))
        return net.finish(net.op("FULLY_CONNECTED", inputs, output, options("FullyConnected")))

    outputs, trace = run(model(narrow=True))
    assert ("FullyConnected", kernel) in trace
    assert_close_to_litert(model(narrow=False), outputs)


def test_weights_that_are_packed_twice_and_also_read_as_they_are():
    """A constant is freed once it is packed, but only if nothing else needs it."""
    net = Net("float32")
    x = net.input(6, 6)
    twice, also_added = net.constant(6, 6), net.constant(6, 6)
    for weights in (twice, also_added, twice):
        x = net.op("FULLY_CONNECTED", [x, weights], net.like(x), options("FullyConnected"))
    model = net.finish(net.binary("ADD", x, also_added))
    assert_close_to_litert(model, run(model)[0])
