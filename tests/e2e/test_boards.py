import json
import struct

import pytest

from armnn_deploy.elf.file import Elf
from armnn_deploy.link.near_got import R_AARCH64_LD64_GOTPAGE_LO15
from armnn_deploy.target.board import load_board
from support.boards import extending, yocto_environment
from support.libraries import environment, runner_for
from support.networks import random_network
from support.servers import running_sshd
from support.tool import PI3, PI4, PI5, WANDBOARD, deploy

AARCH64 = (PI3, PI4)


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.tflite").write_bytes(
        random_network(1, "float32", blocks=("conv", "depthwise"))
    )
    return "model.tflite"


@pytest.fixture(scope="module")
def board():
    with running_sshd() as running:
        yield running


def builds_and_runs(target, folder, *options, env=None):
    done = deploy("build", "--target", target, *options, cwd=folder, env=env)
    assert f"-cpu {load_board(target).cpu}" in done.stdout
    return done


@pytest.mark.parametrize("name", ["armv7-raspberrypi2", "armv7-beaglebone-black"])
def test_armv7_boards_run_the_wandboards_very_bytes(name, built, tmp_path):
    wandboards = built().read_bytes()
    builds_and_runs(name, tmp_path)
    assert (tmp_path / "out" / name / "armnn-run").read_bytes() == wandboards


@pytest.mark.aarch64
def test_aarch64_boards_run_one_and_the_same_program(tmp_path):
    for name in AARCH64:
        builds_and_runs(name, tmp_path)
        listed = deploy("run", "--target", name, "--", "--list-backends", cwd=tmp_path).stdout
        assert sorted(listed.split()) == ["CpuAcc", "CpuRef"]
    assert len({(tmp_path / "out" / name / "armnn-run").read_bytes() for name in AARCH64}) == 1


@pytest.mark.aarch64
def test_aarch64_is_pruned_for_a_model(model, tmp_path):
    builds_and_runs(AARCH64[1], tmp_path, "--out", "full")
    done = builds_and_runs(AARCH64[1], tmp_path, "--model", model, "--out", "pruned")
    assert "bit for bit" in done.stdout
    full, pruned = ((tmp_path / out / "armnn-run").stat().st_size for out in ("full", "pruned"))
    assert pruned < full / 4 and pruned <= 1_700_000


@pytest.mark.aarch64
@pytest.mark.slow
def test_a_program_for_the_pi_5_uses_dot_products_and_is_held_to_them(model, tmp_path):
    (tmp_path / model).write_bytes(random_network(1, "int8", blocks=("conv",)))
    builds_and_runs(PI5, tmp_path, "--model", model, "--out", "out")
    program = "out/armnn-run"
    assert "sdot in" in deploy("audit", program, "--target", PI4, cwd=tmp_path, expect=1).stdout
    done = deploy("run", "--target", PI4, "--program", program, model, cwd=tmp_path, expect=2)
    assert "This CPU lacks the dot product instructions" in done.stderr

    check = ("check", model, "--against", program)
    assert "cortex-a76" in deploy(*check, cwd=tmp_path).stdout
    assert "does not start on" in deploy(*check, "--target", PI4, cwd=tmp_path, expect=2).stderr


@pytest.mark.aarch64
def test_on_aarch64_glibc_has_the_first_entries_of_a_large_got():
    elf = Elf.open(runner_for(AARCH64[1]).program.with_suffix(".debug"))
    got = elf.contents(".got")
    assert len(got) > 16384
    near = {it for (it,) in struct.iter_unpack("<Q", got[:4096])}
    wanted = {
        elf.symbols[it.symbol]
        for _, relocations in elf.relocations()
        for it in relocations
        if it.type == R_AARCH64_LD64_GOTPAGE_LO15
    }
    assert [it.name for it in wanted if it.value not in near] == []
    # Debian 12's glibc has such code. Debian 13's reaches the whole GOT.
    assert len(wanted) > 100 or environment(PI4).target.glibc > (2, 36)


@pytest.mark.aarch64
def test_aarch64_links_shared_libraries(model, tmp_path):
    builds_and_runs(AARCH64[0], tmp_path, "--shared")
    deploy("run", "--target", AARCH64[0], model, "--output-dir", "results", cwd=tmp_path)
    assert (tmp_path / "results/0.bin").stat().st_size


def test_a_sourced_yocto_sdk_builds_the_same_program(built, tmp_path):
    wandboards = built().read_bytes()
    extending(tmp_path / "yocto.toml", compiler="$CXX")
    deploy("build", "--target", "yocto.toml", cwd=tmp_path, env=yocto_environment())
    assert (tmp_path / "out/yocto/armnn-run").read_bytes() == wandboards


@pytest.mark.parametrize("link", ["--static", "--shared"])
def test_a_model_gives_the_same_over_ssh_as_under_qemu(built, board, model, tmp_path, link):
    program = built("--shared") if link == "--shared" else built()
    run = ["run", "--target", WANDBOARD, "--out", program.parent]
    deploy(*run, model, "--output-dir", "here", cwd=tmp_path)
    deploy(*run, *board.options, model, "--output-dir", "there", cwd=tmp_path, env=board.env)
    assert (tmp_path / "there/0.bin").read_bytes() == (tmp_path / "here/0.bin").read_bytes()


def test_check_runs_on_the_board(board, model, tmp_path):
    check = ["check", model, "--target", WANDBOARD, "--format", "json", *board.options]
    done = deploy(*check, cwd=tmp_path, env=board.env)
    assert json.loads(done.stdout)["verdict"] == "ok"
    assert f"Checking model on {board.host}" in done.stderr
    assert [path.name for path in board.files()] == ["armnn-run"]

    done = deploy(*check, "--wrapper", "false", cwd=tmp_path, env=board.env, expect=2)
    assert "Check that --target is this board" in done.stderr
