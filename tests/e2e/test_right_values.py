"""Programs give LiteRT's values on inputs that no sample held, in buffers of the right size."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from armnn_deploy.check import checking
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.link.runner import Runner
from armnn_deploy.model import tflite
from armnn_deploy.model.graph import side_by_side
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from support.libraries import runner_for
from support.models import Net, options, reference_outputs
from support.operators import detection
from support.projects import new_project
from support.tool import WANDBOARD, deploy, emulate, public_model

BOARD = load_board(WANDBOARD)


def one_operator(name, inputs, result, *stored, dtype=None, settings=None):
    """The model, and its `inputs`. `stored` are its further operands."""
    net = Net(inputs[0].dtype.name)
    operands = [net.input(*values.shape, dtype=values.dtype.name) for values in inputs]
    operands += [net.tensor(values.shape, values.dtype.name, data=values) for values in stored]
    return net.finish(net.op(name, operands, net.tensor(result, dtype), settings)), inputs


INTS, FLOATS = np.int32, np.float32
LARGE = INTS([[16777217, -33554435, 5], [2000000001, 7, -1234567891]])
HARD = [
    one_operator("FLOOR_DIV", [INTS([-7, 7, -1, 9]), INTS([2, -2, 3, 4])], (4,)),
    one_operator("FLOOR_DIV", [FLOATS([6, -9, 1, 49]), FLOATS([3, 3, 0.1, 7])], (4,)),
    one_operator(
        "DIV", [INTS([-7, 7, 16777217, 9]), INTS([2, -2, 1, 4])], (4,), settings=options("Div")
    ),
    one_operator(
        "DIV", [FLOATS([6, 4, 49, 1]), FLOATS([3, 2, 7, 8])], (4,), settings=options("Div")
    ),
    one_operator("POW", [FLOATS([-2, -1.5, 3, -0.5]), FLOATS([2, 3, 2, 1])], (4,)),
    one_operator("REDUCE_MAX", [LARGE], (3,), INTS([0]), settings=options("Reducer")),
    one_operator("TILE", [LARGE], (2, 6), INTS([1, 2])),
    one_operator("EQUAL", [LARGE], (2, 3), INTS(16777216), dtype="bool"),
    one_operator("GREATER", [FLOATS([[[0.4, 0.5, 0.6]]])], (1, 1, 3), FLOATS(0.5), dtype="bool"),
    one_operator("CAST", [np.int64([1, -5, 70000])], (3,), dtype="float32"),
    one_operator("CAST", [INTS([-1, 256, 300, 7])], (4,), dtype="uint8"),
    one_operator("GATHER_ND", [LARGE, INTS([[1, 0], [0, 1]])], (2,)),
    one_operator("LOG", [FLOATS([0, 1, 1, 0])], (4,)),
    one_operator("RSQRT", [FLOATS([0, 1, 4, 16])], (4,)),
    one_operator("SQRT", [FLOATS([0, 4, 9, 49])], (4,)),
]


def assert_exact(runner, model, inputs):
    run = runner.run(model, [values.tobytes() for values in inputs])
    assert not run.failure, run.log
    for content, expected in zip(run.outputs, reference_outputs(model, inputs), strict=True):
        assert np.frombuffer(content, expected.dtype).tolist() == expected.ravel().tolist()


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_a_pruned_program_is_exact_on_hard_inputs(tmp_path, backend):
    model = tflite.serialize(side_by_side(tflite.parse(model, "") for model, _ in HARD))
    (tmp_path / "model.tflite").write_bytes(model)
    arguments = ["--model", "model.tflite", "--backends", backend, "--out", "out"]
    deploy("build", "--target", WANDBOARD, *arguments, cwd=tmp_path)
    runner = Runner(tmp_path / "out" / "armnn-run", Qemu(BOARD))
    assert runner.program.stat().st_size < runner_for().program.stat().st_size / 2
    assert_exact(runner, model, [values for _, inputs in HARD for values in inputs])


@pytest.mark.parametrize(
    "name",
    [
        "batch_matmul_ranks",
        "broadcast_to",
        "cast_int64",
        "floor_div_negative",
        "greater_than_scalar",
        "pow_negative_base",
        "reduce_max_large_int32",
        "repeated_output",
        "transpose_conv_narrow",
    ],
)
def test_a_known_fault_is_right(name):
    path = public_model(f"../faults/{name}.tflite")
    checked = checking.check(read_model(path, {}), runner_for(), BOARD)
    assert checked.ok, checked.findings
    inputs = [values.tobytes() for values in np.load(path.with_suffix(".npz")).values()]
    run = runner_for().run(checked.deployed, inputs)
    expected = np.load(path.with_suffix(".expected.npz")).values()
    for content, wanted in zip(run.outputs, expected, strict=True):
        actual = np.frombuffer(content, wanted.dtype).astype(float)
        np.testing.assert_allclose(actual, wanted.ravel(), rtol=0, atol=1e-5)


@pytest.fixture(scope="module")
def sizes_of(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("sizes") / "app")
    shutil.copy(Path(__file__).with_name("output_sizes.cpp"), project / "src" / "main.cpp")
    deploy("build", "--target", WANDBOARD, "--static", cwd=project)

    def run(model):
        (project / "model.tflite").write_bytes(model)
        done = emulate(project / "out" / WANDBOARD / "app", project / "model.tflite")
        assert done.returncode == 0, done.stdout + done.stderr
        return [tuple(map(int, line.split()[1:])) for line in done.stdout.splitlines()]

    return run


def test_each_output_of_a_detector_is_bound_to_its_own_shape(sizes_of):
    net = Net()
    boxes, classes, scores, count = detection(net)
    other = net.unary("TANH", net.input(2, 7))
    outputs = (scores, other, count, net.unary("RELU", boxes), boxes, classes)
    shapes = [(1, 30), (2, 7), (1,), (1, 30, 4), (1, 30, 4), (1, 30)]
    assert sizes_of(net.finish(*outputs)) == shapes


def test_the_outputs_of_a_public_detector_have_litert_s_shapes(sizes_of):
    model = public_model("ssd_mobilenet_v1_postprocess_uint8.tflite").read_bytes()
    expected = reference_outputs(model, [np.zeros((1, 300, 300, 3), np.uint8)])
    assert sizes_of(model) == [values.shape for values in expected]
