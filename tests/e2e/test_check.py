"""`check` on the real Arm NN: its verdicts, and the bugs that the recipe's patches mend."""

import json
import shlex
import tarfile
import zipfile
from dataclasses import replace
from itertools import cycle, repeat

import numpy as np
import psutil
import pytest

from armnn_deploy.check import checking
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.libraries.pinned.parser import derive, parser_support
from armnn_deploy.libraries.recipes import load_recipes
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from support.libraries import runner_for
from support.model_reports import model_report
from support.models import TYPES, Net, options, random_inputs, reference_outputs
from support.networks import random_network, tangled_network
from support.operators import FLOAT_OPERATORS, OPERATORS, operator_model
from support.realistic import realistic_model
from support.tool import WANDBOARD, deploy, emulate, public_model

BOARD = load_board(WANDBOARD)


@pytest.fixture(scope="module")
def runner():
    return runner_for().program


@pytest.fixture
def model_file(tmp_path):
    def write(content):
        (tmp_path / "model.tflite").write_bytes(content)
        return tmp_path / "model.tflite"

    return write


@pytest.fixture
def check(model_file):
    def run(content, shapes=None, **kernels):
        return checking.check(
            read_model(model_file(content), shapes or {}), runner_for(**kernels), BOARD
        )

    return run


def with_a_wrong_operator():
    """On CpuAcc, operator 1 gives zeros."""
    net = Net()
    return net.finish(net.dense(net.there_and_back(net.input(2, 8)), 4))


def test_a_wrong_operator_is_named_saved_bundled_and_moved(runner, model_file, tmp_path):
    model, bundle = model_file(with_a_wrong_operator()), tmp_path / "bug.zip"
    np.save(tmp_path / "own.npy", random_inputs(model.read_bytes())[0])
    arguments = [model, "--target", WANDBOARD, "--input", "own.npy", "--bundle", bundle]
    report = model_report("check", *arguments, cwd=tmp_path)
    assert (report["verdict"], report["samples"]) == ("fallback", 4)
    assert [op["backend"] for op in report["operators"]] == ["CpuAcc", "CpuRef", "CpuAcc"]
    assert (report["findings"][0]["rule"], report["findings"][0]["operator"]) == ("wrong-result", 1)
    assert runner.stat().st_size < report["peak_memory_bytes"] < 32 << 20

    folder = (tmp_path / report["reproducers"][0]["file"]).parent
    assert (
        emulate(
            runner, *shlex.split((folder / "command.txt").read_text())[1:], cwd=folder
        ).returncode
        == 0
    )
    shown = (folder / "out" / "0.bin").read_bytes()
    assert shown != np.load(folder / "expected0.npy").tobytes()
    versions = json.loads(zipfile.ZipFile(bundle).read("versions.json"))
    assert versions["armnn"] == parser_support().release and "qemu" in versions["qemu"]


def test_a_built_program_applies_the_placement(model_file, tmp_path):
    content = with_a_wrong_operator()
    deploy(
        "build", "--target", WANDBOARD, "--model", model_file(content), "--out", tmp_path / "out"
    )
    inputs = random_inputs(content)
    run = Runner(tmp_path / "out" / "armnn-run", Qemu(BOARD)).run(content, [inputs[0].tobytes()])
    expected = reference_outputs(content, inputs)[0].ravel()
    np.testing.assert_allclose(np.frombuffer(run.outputs[0], "f"), expected, atol=1e-5)
    assert {it.type for it in run.layers if it.backend == "CpuAcc"} >= {"FullyConnected"}


def test_each_fallback_has_arm_nns_reason_and_can_be_forbidden(runner, model_file):
    net = Net()
    x = net.input(1, 4, 4, 3)
    model = model_file(net.finish(net.arg_max(x), net.arg_max(x, "int64")))
    done = deploy("check", model, "--target", WANDBOARD, "--no-fallback", expect=1)
    assert done.stdout.count("<- fallback") == 1
    assert "ARG_MAX (operator 1) runs on CpuRef" in done.stdout and "64-bit" in done.stdout


@pytest.mark.parametrize("stock", [False, True])
def test_drift_is_no_fault_in_a_model_that_computes_its_shapes(check, stock):
    net = Net("int8")
    x = net.input(1, 12, 12, 16)
    for _ in range(3):
        x = net.depthwise(net.swish(net.conv(x, 16, 1)), kernel=5)
        weights = net.reshape_as_keras(net.mean(x), 1, 1, 16)
        x = net.binary("MUL", x, net.unary("LOGISTIC", net.conv(weights, 16, 1)))
        net.graph.tensors[x.index].quantization.scale[0] /= 2  # which magnifies the drift
    checked = check(net.finish(x), stock_kernels=stock)
    assert checked.verdict == "ok" and not checked.placement
    assert all(it.own_error for it in checked.operators if it.op in ("MUL", "DEPTHWISE_CONV_2D"))
    assert (checked.outputs[0].drift.amount > 1) == stock


def test_what_would_crash_the_parser_is_refused_and_traced(model_file):
    net = Net()
    x = net.conv(net.input(1, 4, 4, 3), 2)
    amounts = net.input(4, 2, dtype="int32")
    # The parser copies the amounts from a buffer that a computed tensor does not have.
    padded = net.op("MIRROR_PAD", [x, amounts], net.like(x), options("MirrorPad"))
    content = net.finish(net.unary("TANH", padded))
    result = checking.check_as_it_is(read_model(model_file(content), {}), runner_for(), BOARD)
    assert (result.verdict, result.reproducers[0].operators) == ("unsupported", (1,))
    assert "parser cannot take the form" in result.findings[0].message


def test_a_run_past_its_limit_leaves_nothing_behind(runner, model_file, tmp_path):
    net = Net()
    model = model_file(net.finish(net.conv(net.input(1, 64, 64, 64), 64, 5)))
    arguments = [model, "--target", WANDBOARD, "--backends", "CpuRef", "--timeout", 1]
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    done = deploy("check", *arguments, cwd=tmp_path, env={"TMPDIR": scratch}, expect=2)
    assert "within the 1 s of --timeout" in done.stderr
    assert not list(scratch.iterdir())
    assert not [p for p in psutil.process_iter(["cwd"]) if str(tmp_path) in (p.info["cwd"] or "")]


def _split_into_concat(net):
    return net.concat(net.split(net.input(1, 4, 6, 4), 2, 1), 3)


def _activations_into_concat(net):
    x = net.input(1, 4, 6, 4)
    return net.concat([net.unary("TANH", x), net.unary("ABS", x)], 2)


def _half_of_a_split(net):
    return net.unary("TANH", net.split(net.unary("ABS", net.input(1, 4, 6, 4)), 2, 1)[1])


@pytest.mark.parametrize("build", [_split_into_concat, _activations_into_concat, _half_of_a_split])
def test_patched_sharing_of_memory(check, build):
    net = Net()
    assert check(net.finish(build(net))).verdict == "ok"


@pytest.mark.parametrize(
    "case",
    [
        "pack_negative_axis",
        "unpack_negative_axis",
        "bilinear_half_pixel",
        "nearest_aligned",
        "strided_slice_ellipsis",
        "strided_slice_short",
        "strided_slice_new_axis",
        "pad_with_value:int8",
        "prelu:uint8",
        "hybrid_depthwise",
        "transpose_conv_relu",
        "gather_scalar",
        "lstm",
        "lstm_batch:int8",
        "detection:uint8",
        "detection_by_class",
        "dense_by_channel:int8",
        "arg_max_int64",
        "local_response_normalization",
    ],
)
def test_operators_that_stock_arm_nn_or_the_reference_gets_wrong(check, case):
    result = check(operator_model(*case.split(":")))
    assert result.ok and not result.reproducers, result.findings


@pytest.mark.parametrize("layer", [lambda n, x: n.conv(x, 2), lambda n, x: n.pool(x, "AVERAGE")])
def test_a_pin_and_a_name_survive_the_folding_of_padding(runner, layer):
    net = Net()
    model = net.finish(layer(net, net.pad(net.input(1, 6, 6, 3))))
    run = Runner(runner, Qemu(BOARD)).run(model, [], placement={0: "CpuRef", 1: "CpuRef"})
    assert [it.backend for it in run.layers if ":0:1" in it.name and "Mem" not in it.type] == [
        "CpuRef"
    ]


def test_a_grouped_convolution_is_refused_and_not_miscomputed(runner):
    run = Runner(runner, Qemu(BOARD)).run(operator_model("conv_grouped"), [])
    assert "Grouped convolutions are not supported" in run.failure.message


def test_the_list_of_supported_operators_is_that_of_the_source(tmp_path):
    (recipe,) = (recipe for recipe in load_recipes() if recipe.name == "armnn")
    archive = LibraryCache().sources / recipe.source.filename
    if not archive.exists():  # the libraries came from a saved cache
        LibraryCache().fetch()
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.name.endswith(
                ("/TfLiteParser.cpp", "/TfLiteParser.hpp", "/Types.hpp", "/Doxyfile")
            ):
                path = tmp_path / member.name.partition("/")[2]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(tar.extractfile(member).read())
    assert derive(tmp_path) == parser_support() == replace(parser_support(), release=recipe.version)


LSTM_MODEL = ("UNIDIRECTIONAL_SEQUENCE_LSTM", "RESHAPE")


def _public(name, verdict, off_cpu_acc=()):
    return pytest.param(name, verdict, set(off_cpu_acc), id=name)


@pytest.mark.parametrize(
    ("name", "verdict", "off_cpu_acc"),
    [
        _public("mlperf_kws_int8", "ok"),
        _public("mlperf_kws_f32_hybrid", "ok"),
        _public("split_concat_uint8", "ok"),
        _public("split_one_consumer", "ok"),
        _public("tflm_mnist_lstm_int8", "fallback", LSTM_MODEL),
        _public("dtln1_multi_io_f32", "ok"),
        _public("tflm_person_detect_int8", "unverified"),
        *(
            _public(f"mlperf_{n}_{t}", "ok")
            for n in ("vww", "resnet8", "ad")
            for t in ("int8", "f32")
        ),
        *(
            _public(name, "ok")
            for name in ("conv1d_maxpool", "har_conv1d_f32", "tflm_hello_world_int8")
        ),
        _public("deeplabv3_dm05_uint8", "fallback", ["ARG_MAX"]),
        _public("ssd_mobilenet_v1_postprocess_uint8", "fallback", ["TFLite_Detection_PostProcess"]),
    ],
)
def test_public_models(check, name, verdict, off_cpu_acc):
    result = check(public_model(f"{name}.tflite").read_bytes())
    assert result.verdict == verdict, result.findings
    assert {op.op for op in result.operators if op.backend != "CpuAcc"} == off_cpu_acc


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("negative_dimension", {"search": (1, 15, 15, 3)}),
        ("dilated_conv_dynamic_hw", {"input_1": (1, 13, 16, 3)}),
    ],
)
def test_public_models_pass_with_their_shapes(check, name, shapes):
    assert check(public_model(f"{name}.tflite").read_bytes(), shapes).verdict == "ok"


@pytest.mark.parametrize("dtype", ["int8", "f32"])
@pytest.mark.parametrize("network", ["kws", "vww", "resnet8", "ad"])
def test_realistic_networks_run_on_the_first_backend(check, tmp_path, network, dtype):
    result = check(realistic_model(f"generated_{network}_{dtype}", tmp_path).read_bytes())
    assert result.verdict == "ok", result.findings


@pytest.mark.parametrize("generate", [random_network, tangled_network])
@pytest.mark.parametrize("seed", range(6))
def test_generated_networks_pass_on_acls_own_kernels(check, generate, seed):
    result = check(generate(seed), stock_kernels=True)
    assert result.ok, result.findings


@pytest.mark.parametrize(
    ("name", "dtype"), [*zip(OPERATORS, cycle(TYPES)), *zip(FLOAT_OPERATORS, repeat("float32"))]
)
def test_every_operator(check, name, dtype):
    model = operator_model(name, dtype, open_batch=dtype != "uint8")
    result = check(model)
    if any(finding.rule == "no-reference" for finding in result.findings):
        with pytest.raises((RuntimeError, ValueError)):
            reference_outputs(model, random_inputs(model))
    else:
        assert result.verdict in ("ok", "fallback"), result.findings
