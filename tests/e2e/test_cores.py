"""Under QEMU, ACL runs the kernels that it would run on the board's own core."""

import os

import pytest

from armnn_deploy.device.qemu import Qemu
from armnn_deploy.link.runner import Runner
from armnn_deploy.target.board import load_board
from support.executed import executed_functions
from support.libraries import runner_for
from support.models import Net, random_inputs
from support.tool import PI3, PI4, PI5, WANDBOARD, deploy, slow_on_aarch64


def convolutions(dtype):
    net = Net(dtype, seed=3)
    side = 12 if dtype == "int8" else 8  # the A53's int8 kernel is for over 28 pixels
    x = net.conv(net.input(1, side, side, 16), 16, stride=2)
    return net.finish(net.conv(net.depthwise(x), 8, 1))


def traced(program, board, model, folder):
    """Returns the names of all that it executes, and its outputs."""
    qemu = Qemu(board, options=("-d", "in_asm", "-D", str(folder / "log")))
    inputs = [it.tobytes() for it in random_inputs(model)]
    run = Runner(program, qemu, ["CpuAcc"], threads=2).run(model, inputs)
    assert not run.failure, run.failure
    executed = executed_functions(program, folder / "log")
    return {name.rpartition("::")[2] for names in executed for name in names}, run.outputs


@pytest.fixture
def on_last_cpu():
    """ACL takes a CPU whose number the board lacks for a generic one."""
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(every)})
    yield
    os.sched_setaffinity(0, every)


# Each pair is ACL's kernel for a Cortex-A53, and the one that it takes for other cores.
SGEMM = ("a32_sgemm_8x6_a53", "a32_sgemm_8x6")
HYBRID = ("a64_hybrid_fp32_mla_6x16_a55", "a64_hybrid_fp32_mla_6x16")
WIDENING = ("a64_gemm_u16_asimd_8x12", "a64_gemm_u8_4x4")


@pytest.mark.parametrize(
    ("name", "cpu", "dtype", "pair"),
    [
        (WANDBOARD, "cortex-a9", "float32", SGEMM),
        (WANDBOARD, "cortex-a53", "float32", SGEMM),
        slow_on_aarch64(PI3, "cortex-a53", "float32", HYBRID),
        slow_on_aarch64(PI4, "cortex-a72", "float32", HYBRID),
        slow_on_aarch64(PI3, "cortex-a53", "uint8", WIDENING),
        slow_on_aarch64(PI4, "cortex-a72", "uint8", WIDENING),
    ],
)
@pytest.mark.usefixtures("on_last_cpu")
def test_acl_picks_the_kernels_of_the_boards_core(tmp_path, name, cpu, dtype, pair):
    program = runner_for(name, stock_kernels=True).program
    board = load_board(name).model_copy(update={"cpu": cpu, "cores": 1})
    executed, _ = traced(program, board, convolutions(dtype), tmp_path)
    assert executed & set(pair) == {pair[0] if cpu == "cortex-a53" else pair[1]}


@pytest.mark.parametrize(
    ("built_for", "dtype"),
    [slow_on_aarch64(PI4, "float32"), slow_on_aarch64(PI4, "uint8"), slow_on_aarch64(PI3, "int8")],
)
def test_a_pruned_program_has_the_kernels_of_every_pi(tmp_path, built_for, dtype):
    model = convolutions(dtype)
    (tmp_path / "model.tflite").write_bytes(model)
    options = ["--target", built_for, "--stock-kernels", "--out", "out"]
    deploy("build", "--model", "model.tflite", *options, cwd=tmp_path)
    full = runner_for(built_for, stock_kernels=True).program
    kernels = {}
    for name in (PI3, PI4, PI5):
        executed, outputs = traced(tmp_path / "out/armnn-run", load_board(name), model, tmp_path)
        kernels[name] = {it for it in executed if it.startswith("a64_")}
        # A Pi 5 is told that it has no dot products, and so computes as a Pi 4 does.
        assert outputs == traced(full, load_board(min(name, PI4)), model, tmp_path)[1]
    assert kernels[PI3] != kernels[PI4] == kernels[PI5]
