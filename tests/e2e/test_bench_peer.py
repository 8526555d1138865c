"""`bench --peer` and `--cycles`. The peers are downloads, so most of this is slow."""

import json
import shlex
import shutil
import sys

import jsonschema
import pytest

from armnn_deploy.check.peers.providing import peer_for
from armnn_deploy.device.shown_cpu import shown_root
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.models import Net
from support.servers import running_sshd
from support.tool import ROOT, WANDBOARD, deploy, run

SCHEMA = json.loads((ROOT / "docs/schemas/bench.schema.json").read_text())
BOARDS = [WANDBOARD, pytest.param("aarch64-raspberrypi5", marks=pytest.mark.aarch64)]
WEIGHTS = 1024 * 512


def report(model, board, *arguments, **how):
    shown = deploy("bench", model, "--target", board, "--peer", "--format=json", *arguments, **how)
    document = json.loads(shown.stdout)
    jsonschema.validate(document, SCHEMA)
    return document


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    net, path = Net("int8"), tmp_path_factory.mktemp("peer") / "dense.tflite"
    path.write_bytes(net.finish(net.dense(net.input(1, 1024), 512)))
    return path


def test_cycles_are_not_estimated_on_a_board(model):
    shown = deploy("bench", model, "--target", "host", "--cycles", expect=2).stderr
    assert "only under QEMU" in shown


@pytest.mark.slow
@pytest.mark.parametrize("board", BOARDS)
def test_the_peer_is_counted_as_we_are(model, board):
    document = report(model, board, "--cycles")
    assert document["peer"]["agrees"]
    assert "llvm-mca" in document["cycle_model"]
    for column in (document["measurements"][0], *document["peer"]["measurements"]):
        count = column["instructions"]
        assert WEIGHTS / 16 < count < WEIGHTS
        assert count / 4 < column["estimated_cycles"] < count * 4
        assert column["first_result_instructions"] > count + WEIGHTS / 64
        assert WEIGHTS < column["peak_memory_bytes"] < 5 * WEIGHTS


@pytest.mark.slow
@pytest.mark.parametrize("board", BOARDS)
def test_the_peer_is_timed_on_a_board_without_a_c_library(model, board):
    qemu = peer_for(probe_target(load_board(board))).qemu
    with running_sshd() as server:
        # LiteRT needs the /proc/cpuinfo of an Arm machine.
        root = shutil.copytree(shown_root(qemu.board, None), server.folder / "cpu")
        for path in (root, *root.rglob("*")):
            path.chmod(0o755)
        emulator = [shutil.which(qemu.board.qemu_program), "-cpu", qemu.board.qemu_cpu]
        wrapper = shlex.join([*emulator, "-L", str(root)])
        options = ["--host", server.host, "--wrapper", wrapper, "--threads=1,2", "--runs=3"]
        document = report(model, board, *options, env=server.env)
        assert not [it for it in server.files() if it.name == "model"]
    assert document["peer"]["agrees"]
    assert [it["threads"] for it in document["peer"]["measurements"]] == [1, 2]
    for column in (*document["measurements"], *document["peer"]["measurements"]):
        assert column["first_result_ms"] > column["latency_ms"]["min"] > 0
        assert column["peak_resident_bytes"] > WEIGHTS
        assert not column.get("instructions")


@pytest.mark.slow
def test_a_model_that_the_peer_lacks_is_still_measured(tmp_path):
    net, path = Net(), tmp_path / "model.tflite"
    path.write_bytes(net.finish(net.arg_max(net.input(1, 8))))
    document = report(path, WANDBOARD)
    assert document["measurements"]
    assert not document.get("peer")
    assert any(
        it["rule"] == "no-peer" and "ARG_MAX" in it["message"] for it in document["findings"]
    )


@pytest.mark.slow
def test_the_scripts_agree_on_a_count(model):
    def script(name, *arguments):
        path = ROOT / "bench" / name
        return run(sys.executable, path, model, "--target", WANDBOARD, *arguments, cwd=model.parent)

    def first_figure(text, label):
        row = next(it for it in text.splitlines() if f"| {label} |" in it)
        return next(int(it) for it in row.replace(",", "").split() if it.isdigit())

    spots = script("hot_spots.py", "--listings=1")
    assert "vmlal.s8" in spots or "vmlal.s16" in spots
    beside = first_figure(script("inference.py"), model.stem)
    assert first_figure(spots, "total") == pytest.approx(beside, rel=0.01)
