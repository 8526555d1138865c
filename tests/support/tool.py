"""Calling the tool and its programs as a user does."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WANDBOARD = "armv7-wandboard"
MUSL = "armv7-wandboard-musl"
PI3, PI4, PI5 = (f"aarch64-raspberrypi{number}" for number in (3, 4, 5))
NO_NEON = "cortex-r5f"  # QEMU's releases differ in how NEON is turned off on a Cortex-A


def deploy(*arguments, cwd=None, env=None, expect=0):
    """Run `armnn-deploy`, and hold it to an exit status (any, if None) and to no traceback."""
    done = subprocess.run(
        [sys.executable, "-m", "armnn_deploy", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    if bug := re.search(r"a bug in armnn-deploy.*with the log (.*)\n", done.stderr, re.DOTALL):
        pytest.fail(Path(bug[1]).read_text())
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def run(*command, cwd, expect=0, **variables):
    environment = {**os.environ, **{key: str(value) for key, value in variables.items()}}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert bool(done.returncode) == bool(expect), done.stdout + done.stderr
    return done.stdout + done.stderr


def emulate(program, *arguments, cpu="cortex-a9", arch="arm", cwd=None):
    root = {"arm": "/usr/arm-linux-gnueabihf", "aarch64": "/usr/aarch64-linux-gnu"}[arch]
    command = [f"qemu-{arch}", "-cpu", cpu, "-L", root, program, *arguments]
    return subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=600
    )


def public_model(name):
    folder = ROOT.parent / "shared" / "models"
    if not folder.exists():
        pytest.skip("the public models are not in ../shared/models")
    return folder / name


def wait_for(condition):
    """Returns what `condition` answers, once that is true."""
    for _ in range(1200):
        if answer := condition():
            return answer
        time.sleep(0.1)
    pytest.fail("it never happened")


def slow_on_aarch64(*values):
    """Parameters that repeat a test on the other architecture."""
    return pytest.param(*values, marks=(pytest.mark.aarch64, pytest.mark.slow))


def by_default(count, cases):
    """Parameters of which only the first `count` run without --all."""
    cases = list(cases)
    return [*cases[:count], *(pytest.param(it, marks=pytest.mark.slow) for it in cases[count:])]
