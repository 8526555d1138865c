"""`build --model`: small programs that compute what the full one does, and refuse the rest."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from armnn_deploy.elf.file import Elf
from armnn_deploy.libraries.pinned.owners import qualified_name
from armnn_deploy.target.board import load_board
from support.agreement import assert_agrees_with_litert, run_model
from support.models import Net
from support.networks import random_network
from support.realistic import and_generated, realistic_model
from support.tool import PI3, PI4, PI5, WANDBOARD, by_default, deploy, emulate, slow_on_aarch64

MLPERF_TINY = [
    "kws_int8",
    "resnet8_f32",
    "vww_int8",
    "resnet8_int8",
    "ad_int8",
    "vww_f32",
    "ad_f32",
]


def convolution(dtype="int8", then=None):
    net = Net(dtype, seed=2)
    x = net.conv(net.input(1, 8, 8, 3), 8, activation="RELU")
    return net.finish(net.unary(then, x) if then else x)


def build_for(folder, models, *arguments, board=WANDBOARD, expect=0):
    for name, model in models.items():
        (folder / f"{name}.tflite").write_bytes(model)
        arguments += ("--model", f"{name}.tflite")
    done = deploy("build", "--target", board, "--out", "out", *arguments, cwd=folder, expect=expect)
    return folder / "out" / "armnn-run", done


@pytest.fixture(scope="module")
def pruned(tmp_path_factory):
    """A program for one int8 convolution, and what its build said."""
    return build_for(tmp_path_factory.mktemp("pruned"), {"conv": convolution()})


def test_the_summary_and_the_page_say_what_was_kept_and_saved(pruned, built):
    program, done = pruned
    assert program.stat().st_size < built().stat().st_size / 3
    for report in (done.stdout, program.with_name("audit.html").read_text()):
        assert "operators: CONV_2D" in report
        assert "parser handlers" in report
    assert "bit for bit" in done.stdout


def test_a_backend_that_no_model_uses_is_left_out_unless_named(pruned, tmp_path):
    program, done = pruned
    assert emulate(program, "--list-backends").stdout == "CpuAcc\n"
    assert "No model uses CpuRef" in done.stdout

    program, _ = build_for(tmp_path, {"conv": convolution()}, "--backends", "CpuAcc,CpuRef")
    assert_agrees_with_litert(program, convolution(), tmp_path)
    assert emulate(program, "--list-backends").stdout == "CpuAcc\nCpuRef\n"
    refusal, _ = run_model(program, convolution(), tmp_path, "--backends", "CpuRef")
    assert refusal.returncode == 1
    assert "on CpuRef" in refusal.stderr


@pytest.mark.parametrize(
    ("model", "lacking"),
    [(convolution(then="TANH"), "the operator TANH"), (convolution("float32"), "float32")],
    ids=["operator", "type"],
)
def test_a_model_that_needs_more_is_told_what_and_how(pruned, tmp_path, model, lacking):
    refusal, _ = run_model(pruned[0], model, tmp_path)
    assert refusal.returncode == 1
    assert lacking in refusal.stderr
    assert "--model" in refusal.stderr


def test_a_model_that_needs_the_backend_that_was_left_out_is_told_how(tmp_path):
    def arg_max(index_type):
        net = Net("float32")
        return net.finish(net.arg_max(net.input(1, 4, 4, 3), index_type))

    program, _ = build_for(tmp_path, {"narrow": arg_max("int32")})
    refusal, _ = run_model(program, arg_max("int64"), tmp_path)
    assert refusal.returncode == 1
    assert all(words in refusal.stderr for words in ("ArgMinMax", "no CpuRef", "--model"))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 10_000))
def test_any_other_model_is_refused_or_computed_right(pruned, built, tmp_path, seed):
    model = random_network(
        seed, depth=1, blocks=("conv", "conv", "depthwise", "padded_conv", "gate")
    )
    done, outputs = run_model(pruned[0], model, tmp_path)
    if done.returncode:
        assert (done.returncode, "was pruned" in done.stderr) == (1, True), done.stderr
    else:
        assert outputs == run_model(built(), model, tmp_path)[1]


def test_several_models_give_the_union_and_further_operators_can_be_kept(tmp_path):
    models = {"bytes": convolution(), "floats": convolution("float32", then="LOGISTIC")}
    program, _ = build_for(tmp_path, models, "--keep-operators", "tanh")
    for model in (*models.values(), convolution(then="TANH"), convolution("uint8", then="TANH")):
        assert_agrees_with_litert(program, model, tmp_path)
    assert run_model(program, convolution(then="LEAKY_RELU"), tmp_path)[0].returncode == 1


def test_pruning_can_be_turned_off(tmp_path):
    program, done = build_for(tmp_path, {"conv": convolution()}, "--no-prune")
    assert "self-test passed" in done.stdout
    assert_agrees_with_litert(program, convolution("float32", then="TANH"), tmp_path)


def test_an_embedded_model_needs_no_file(tmp_path, pruned):
    program, _ = build_for(tmp_path, {'it\'s "ü"': convolution()}, "--embed-model")
    _, expected = run_model(pruned[0], convolution(), tmp_path)
    for model_file in tmp_path.glob("*.tflite"):
        model_file.unlink()
    done = emulate(program, "--input", "input0.npy", "--output-dir", "embedded", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [(tmp_path / "embedded/0.bin").read_bytes()] == expected


def test_a_changed_model_is_built_for_again(tmp_path):
    build_for(tmp_path, {"model": convolution()})
    program, _ = build_for(tmp_path, {"model": convolution("uint8", then="TANH")})
    assert_agrees_with_litert(program, convolution("uint8", then="TANH"), tmp_path)


def test_an_unknown_operator_to_keep_is_refused(tmp_path):
    _, done = build_for(tmp_path, {"conv": convolution()}, "--keep-operators", "CONV2D", expect=2)
    assert "Did you mean CONV_2D?" in done.stderr


def test_a_model_that_fails_its_check_is_shipped_only_when_told(tmp_path):
    net = Net("float32")
    x = net.input(1, 4)
    models = {"homemade": net.finish(net.op("CUSTOM", [x], net.like(x), custom="NoKernel"))}
    program, done = build_for(tmp_path, models, expect=1)
    assert "NoKernel" in done.stderr
    assert not program.exists()

    program, done = build_for(tmp_path, models, "--allow-failing-models")
    assert "homemade: unsupported" in done.stdout
    assert "nothing is pruned" in done.stdout


def assert_prunes_exactly(built, folder, seed, kernels):
    """The build compares on its own inputs; this does so again, on others."""
    model = random_network(seed, depth=6)
    program, _ = build_for(folder, {"random": model}, *kernels)
    assert program.stat().st_size < built(*kernels).stat().st_size * 0.7
    done, outputs = run_model(program, model, folder, "--threads", "3", seed=seed)
    assert done.returncode == 0, done.stderr
    # The check may have moved operators, which the plain runner would not know.
    full, _ = build_for(folder, {"random": model}, "--no-prune", *kernels)
    assert outputs == run_model(full, model, folder, "--threads", "3", seed=seed)[1]


KERNELS = pytest.mark.parametrize("kernels", [(), ("--stock-kernels",)], ids=["tuned", "stock"])


@KERNELS
@pytest.mark.parametrize("seed", by_default(1, range(9)))
def test_a_random_network_is_pruned_for_exactly(built, tmp_path, seed, kernels):
    assert_prunes_exactly(built, tmp_path, seed + 100 * len(kernels), kernels)


@pytest.mark.parametrize("board", [WANDBOARD, *map(slow_on_aarch64, (PI4, PI5))])
@pytest.mark.parametrize("name", by_default(4, and_generated(*MLPERF_TINY)))
def test_an_mlperf_tiny_program_is_within_its_size(built, tmp_path, name, board):
    program = built("--model", realistic_model(name, tmp_path), board=board)
    assert program.stat().st_size <= 1_700_000


def with_assembly_kernels(dtype):
    net = Net(dtype, seed=3)
    x = net.depthwise(net.conv(net.input(1, 8, 8, 16), 16, activation="RELU"))
    return net.finish(net.conv(net.pool(x), 8, 1))


def assembly_kernels_in(program):
    symbols = Elf.open(program.with_suffix(".debug")).symbols
    stand_ins = {it.value for it in symbols if "pruned_" in it.name}
    kept = (qualified_name(it.name) for it in symbols if it.value not in stand_ins)
    return " ".join(it for it in kept if re.match(r"arm_(gemm|conv::\w+)::a64_\w+$", it))


@pytest.mark.parametrize(
    ("board", "dtype", "kept", "gone"),
    [
        slow_on_aarch64(PI4, "int8", "gemm_s8_4x4", "_dot_|mmla|u8|fp32|sgemm"),
        slow_on_aarch64(PI3, "uint8", "gemm_u16", "_dot_|mmla|s8|fp32|sgemm"),
        slow_on_aarch64(PI5, "int8", "s8qs_dot", "mmla|u8|fp32|sgemm"),
        slow_on_aarch64(PI5, "float32", "sgemm", "s8|u8"),
    ],
)
def test_acls_assembly_is_cut_and_a_better_cpu_runs_what_is_left(
    tmp_path, board, dtype, kept, gone
):
    model = with_assembly_kernels(dtype)
    program, _ = build_for(tmp_path, {"model": model}, "--stock-kernels", board=board)
    kernels = assembly_kernels_in(program)
    assert kept in kernels and re.findall(gone, kernels) == []

    own, better = (
        run_model(program, model, tmp_path, cpu=cpu, arch="aarch64")
        for cpu in (load_board(board).qemu_cpu, "max")
    )
    assert (own[0].returncode, better[0].returncode) == (0, 0), better[0].stderr
    assert own[1] == better[1]

    other = with_assembly_kernels("float32" if dtype != "float32" else "int8")
    refusal, _ = run_model(program, other, tmp_path, cpu="max", arch="aarch64")
    assert refusal.returncode == 1 and "was pruned" in refusal.stderr
    done = deploy("check", "model.tflite", "--against", program, cwd=tmp_path, expect=1)
    assert "matrix products" in done.stdout


def test_a_build_links_once_and_reads_the_store_but_check_runs_afresh(pruned, tmp_path):
    said = build_for(tmp_path, {"conv": convolution()}, "-v")[1].stderr
    assert said.count("-Wl,-Map=") == 1
    assert "Checking" not in said
    assert "Checking" in deploy("check", "conv.tflite", "--target", WANDBOARD, cwd=tmp_path).stderr
