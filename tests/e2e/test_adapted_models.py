"""Models that Arm NN cannot run as they are: built, and held to LiteRT over a stream."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from armnn_deploy.check import checking
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from support import modern
from support.builtins import BUILTINS
from support.libraries import runner_for
from support.model_reports import model_report
from support.models import Net, options, random_inputs
from support.operators import operator_model
from support.projects import new_project
from support.tool import WANDBOARD, deploy, emulate, public_model

BOARDS = [
    WANDBOARD,
    pytest.param("aarch64-raspberrypi4", marks=(pytest.mark.aarch64, pytest.mark.cold_build)),
]
STEPS = 6
PUBLIC = [
    *("keras_branch_f32", "keras_cnn_16x8", "keras_cnn_int4", "keras_excited_int8"),
    *("keras_grouped_conv_int8", "keras_gru_f32", "keras_keyword_transformer_int8"),
    *("keras_spectrogram_f32", "keras_vit_f32", "microwakeword_vad_stateful"),
    *("tflm_keyword_svdf", "tflm_mnist_lstm_int8"),
]


def stream_in_litert(model):
    """The inputs and the outputs of each step."""
    litert = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    litert.allocate_tensors()
    inputs, outputs = [random_inputs(model, seed) for seed in range(STEPS)], []
    for step in inputs:
        for detail, values in zip(litert.get_input_details(), step, strict=True):
            litert.set_tensor(detail["index"], values)
        litert.invoke()
        outputs.append([litert.get_tensor(it["index"]) for it in litert.get_output_details()])
    return inputs, outputs


def assert_follows_litert(runner, model, deployed):
    """Within 12 steps, or 0.1% of the range."""
    inputs, outputs = stream_in_litert(model)
    run = runner.run(
        deployed, [np.stack(it).tobytes() for it in zip(*inputs, strict=True)], samples=STEPS
    )
    assert not run.failure, run.log
    for content, steps in zip(run.outputs, zip(*outputs, strict=True), strict=True):
        expected = np.concatenate(steps, axis=None)
        allowed = 1e-3 * np.ptp(expected) if expected.dtype.kind == "f" else 12
        actual = np.frombuffer(content, expected.dtype)
        np.testing.assert_allclose(actual.astype(float), expected, rtol=0, atol=allowed)


def built_for(folder, models, *arguments, board=WANDBOARD):
    for name, content in models.items():
        (folder / f"{name}.tflite").write_bytes(content)
        arguments += ("--model", f"{name}.tflite")
    done = deploy("build", "--target", board, "--out", "out", *arguments, cwd=folder)
    return Runner(folder / "out" / "armnn-run", Qemu(load_board(board))), done.stdout


def shipped(folder, name):
    return (folder / "out" / "models" / f"{name}.tflite").read_bytes()


def check(folder, content, **kernels):
    (folder / "model.tflite").write_bytes(content)
    model = read_model(folder / "model.tflite", {})
    return checking.check(model, runner_for(**kernels), load_board(WANDBOARD))


@pytest.mark.parametrize("board", BOARDS)
def test_one_pruned_program_runs_every_kind(tmp_path, board):
    models = {name: make() for name, make in modern.MODERN.items()}
    runner, summary = built_for(tmp_path, models, board=board)
    for name, content in models.items():
        assert f"{name} is bit for bit" in summary
        assert_follows_litert(runner, content, shipped(tmp_path, name))
    assert "tflite 2.14.1" in (tmp_path / "out" / "NOTICES.txt").read_text()

    other = check(tmp_path, BUILTINS["COS"]())
    assert "lacks TFLite's kernel for COS" in runner.run(other.deployed, ()).failure.message


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_model_follows_litert(tmp_path, name):
    content = public_model(f"{name}.tflite").read_bytes()
    checked = check(tmp_path, content)
    assert checked.ok, checked.findings
    runner = runner_for().with_interpreter(bool(checked.kernels))
    assert_follows_litert(runner, content, checked.deployed)


def test_a_model_that_is_only_rewritten_needs_nothing_of_tflite(tmp_path):
    runner, summary = built_for(tmp_path, {"m": modern.open_batch()})
    assert "take out/models/m.tflite along" in summary
    assert_follows_litert(runner, modern.open_batch(), shipped(tmp_path, "m"))
    assert "libtflite" not in runner.program.with_suffix(".map").read_text()
    assert "tflite 2.14.1" not in (tmp_path / "out" / "NOTICES.txt").read_text()

    needy = check(tmp_path, modern.gru())
    assert "needs TFLite's interpreter" in runner.run(needy.deployed, ()).failure.message


def test_a_moved_operator_travels_inside_the_file(tmp_path):
    net = Net()
    content = net.finish(net.dense(net.there_and_back(net.input(2, 8)), 4))
    checked = check(tmp_path, content)
    assert checked.placement and checked.deployed.startswith(content)
    assert_follows_litert(runner_for(), content, checked.deployed)  # which knows no model


def heavy_loop():
    def condition(net, step, image):
        return [net.op("LESS", [step, net.integers(3)], net.tensor((), "bool"))]

    def body(net, step, image):
        after = net.op("ADD", [step, net.integers(1)], net.like(step), options("Add"))
        bounded = net.conv(image, 16, activation="RELU6")  # or the first MUL overflows
        return [after, net.conv(net.there_and_back(bounded), 16, activation="RELU6")]

    net = Net()
    return net.finish(net.loop(condition, body, [net.integers(0), net.input(1, 12, 12, 16)])[1])


def test_a_loop_keeps_its_convolutions_on_cpuacc_and_its_fault_is_mended(tmp_path):
    checked = check(tmp_path, heavy_loop())
    assert checked.verdict == "fallback"
    assert "of subgraph" in checked.findings[0].message
    assert checked.findings[0].rule == "wrong-result"
    layers = [(it.type, it.backend) for it in checked.runs[1].layers]
    assert layers.count(("Convolution2d", "CpuAcc")) == 2
    assert_follows_litert(runner_for().with_interpreter(), heavy_loop(), checked.deployed)


def test_an_lstm_carries_its_state_and_its_own_file_still_runs(tmp_path):
    content = operator_model("lstm")
    runner, summary = built_for(tmp_path, {"m": content})
    assert "state-not-kept" in summary
    assert_follows_litert(runner, content, shipped(tmp_path, "m"))
    assert not runner.run(content, ()).failure


def test_reports_speak_of_the_users_operators(tmp_path):
    (model := tmp_path / "m.tflite").write_bytes(modern.spectrogram())
    arguments = (model, "--target", WANDBOARD)
    report = model_report("check", *arguments, "--save-model", tmp_path / "saved.tflite")
    listed = model_report("inspect", model)["operators"]
    assert [(it["index"], it["op"]) for it in report["operators"]] == [
        (it["index"], it["op"]) for it in listed
    ]
    backends = {it["op"]: it["backend"] for it in report["operators"]}
    assert (report["verdict"], backends["RFFT2D"], backends["CONV_2D"]) == (
        "fallback",
        "TfLite",
        "CpuAcc",
    )
    deploy("check", *arguments, "--no-fallback", expect=1)
    assert "already-deployed" in deploy("inspect", tmp_path / "saved.tflite", expect=1).stdout

    tuned = model_report("bench", *arguments)["measurements"][0]
    costs = {it["op"]: it["instructions"] for it in tuned["operators"]}
    assert costs["RFFT2D"] > costs["SOFTMAX"] > 0 < costs["CONV_2D"]
    assert 0 < tuned["other_instructions"] < tuned["instructions"] / 4


def test_the_threads_of_both_runtimes_are_one_pool(tmp_path):
    net = Net("int8")  # on armv7, ACL refuses this product
    a, b = net.conv(net.input(1, 1, 64, 64), 64, 1), net.input(1, 1, 64, 64)
    product = net.op("BATCH_MATMUL", [a, b], net.like(a), options("BatchMatMul"))
    model = net.finish(net.op("GELU", [product], net.like(a), options("Gelu")))
    checked = check(tmp_path, model, stock_kernels=True)
    assert [op.backend for op in checked.operators[:2]] == ["CpuAcc", "TfLite"]

    def threads_started(threads, *arguments):
        program = runner_for(stock_kernels=True).with_interpreter().program
        command = ["qemu-arm", "-strace", program, "m.tflite", f"--threads={threads}", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stderr.count(" clone(")

    (tmp_path / "m.tflite").write_bytes(checked.deployed)
    assert threads_started(3) == threads_started(3, "--load-only") > threads_started(1)


def custom_model():
    net = Net()
    x = net.conv(net.input(1, 8, 8, 8), 16)
    return net.finish(net.conv(net.op("CUSTOM", [x], net.like(x), custom='Half "of" it'), 4))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = new_project(
        tmp_path_factory.mktemp("own") / "app",
        'models = ["custom.tflite", "wake.tflite"]',
        "embed_models = true",
        "[own_operators]",
        """'Half "of" it' = "acme::RegisterHalf\"""",
    )
    shutil.copy(Path(__file__).with_name("own_operator.cpp"), folder / "src" / "main.cpp")
    (folder / "custom.tflite").write_bytes(custom_model())
    (folder / "wake.tflite").write_bytes(modern.wake_word("float32"))
    return folder


def test_an_application_runs_its_own_operator_and_carries_state(project):
    summary = deploy("build", "--target", WANDBOARD, "--static", cwd=project).stdout
    assert "not-compared" in summary and "model-not-loadable" not in summary
    done = emulate(project / "out" / WANDBOARD / "app")
    assert done.returncode == 0, done.stderr
    first, second, after_reset, refusal, calls = done.stdout.splitlines()
    assert first == after_reset != second
    assert "holds float32" in refusal
    assert calls == "halved 1024 values"
    audit = json.loads((project / "out" / WANDBOARD / "audit.json").read_text())
    assert "READ_VARIABLE" in audit["interpreter"]["kernels"]


def test_check_says_what_it_could_not_compare(project):
    report = model_report("check", "custom.tflite", "--target", WANDBOARD, cwd=project)
    (finding,) = (it for it in report["findings"] if it["rule"] == "not-compared")
    assert (report["verdict"], finding["operator"]) == ("fallback", 1)
    assert ["own_error" in it and bool(it["own_error"]) for it in report["operators"]] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("way", [["build", "--shared"], ["export"]])
def test_other_links_take_the_interpreter_too(tmp_path, way):
    (tmp_path / "m.tflite").write_bytes(modern.branching())
    done = deploy(*way, "--target", WANDBOARD, "--model", "m.tflite", "--out", "out", cwd=tmp_path)
    assert "m is bit for bit" in done.stdout
    assert (tmp_path / "out" / "models" / "m.tflite").exists()


def test_an_application_that_has_no_way_to_its_model_is_told(tmp_path):
    folder = new_project(tmp_path / "app", 'models = ["m.tflite"]')
    (folder / "m.tflite").write_bytes(modern.branching())
    assert "model-not-loadable" in deploy("build", "--target", WANDBOARD, cwd=folder).stdout


@pytest.mark.aarch64
@pytest.mark.cold_build
def test_the_public_models_ship_for_aarch64(tmp_path):
    models = {name: public_model(f"{name}.tflite").read_bytes() for name in PUBLIC}
    runner, _ = built_for(tmp_path, models, board="aarch64-raspberrypi4")
    for name, content in models.items():
        assert_follows_litert(runner, content, shipped(tmp_path, name))
