"""`bench` names all that it lacks before it builds anything."""

import os
import shutil

import pytest

from armnn_deploy.target.board import load_board
from armnn_deploy.target.tools import tools_for
from support.models import Net
from support.servers import running_sshd
from support.tool import WANDBOARD, deploy


@pytest.fixture
def refusal(tmp_path):
    def said(command, *arguments, env):
        net = Net()
        (tmp_path / "model.tflite").write_bytes(net.finish(net.dense(net.input(1, 4), 2)))
        env = {**env, "ARMNN_DEPLOY_HOME": tmp_path / "cache"}
        call = [command, "model.tflite", "--target", WANDBOARD, *arguments]
        done = deploy(*call, cwd=tmp_path, env=env, expect=2)
        assert not (tmp_path / "cache/conan").exists()
        return done.stderr

    return said


def test_all_that_is_missing_is_named_at_once(refusal, tmp_path):
    """Neither apt nor a compiler for itself, and a QEMU whose help tells of no plugins."""
    for program in {it.program for it in tools_for(load_board(WANDBOARD))} - {"ninja", "qemu-arm"}:
        (tmp_path / program).symlink_to(shutil.which(program))
    (tmp_path / "qemu-arm").symlink_to(shutil.which("true"))
    said = refusal("bench", "--cycles", env={"PATH": tmp_path})
    for lack in ("ninja is missing", "cc is missing", "llvm-mca-19 is missing", "without plugins"):
        assert lack in said
    assert "could not be downloaded" in said
    assert "ninja-build llvm-19 build-essential" in said


@pytest.mark.slow
def test_a_compiler_without_headers_is_named(refusal, tmp_path):
    (tmp_path / "cc").write_text(f'#!/bin/sh\nexec {shutil.which("cc")} -nostdinc "$@"\n')
    (tmp_path / "cc").chmod(0o755)
    said = refusal("bench", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "inttypes.h" in said and "build-essential" in said


@pytest.mark.slow
@pytest.mark.parametrize("command", ["bench", "check"])
def test_what_a_board_lacks_is_named(refusal, command):
    with running_sshd() as board:
        for applet in ("tar", "sha256sum"):
            (board.folder / "applets" / applet).unlink()
        assert "it lacks: sha256sum tar" in refusal(command, *board.options, env=board.env)
