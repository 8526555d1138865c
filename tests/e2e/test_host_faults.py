"""What goes wrong with the machine exits with 2, is named, and is not held against the model."""

import os
import shutil

import pytest

from support.models import Net
from support.tool import WANDBOARD, deploy

QEMU = f'{shutil.which("qemu-arm")} "$@"'


@pytest.fixture
def call(tmp_path):
    """On a model that the store has never seen."""
    net = Net()
    x = net.input(1, 16, 16, 8, name=os.urandom(8).hex())
    (tmp_path / "m.tflite").write_bytes(net.finish(net.conv(net.conv(x, 8), 8)))

    def run(command, *options, **how):
        model = ["--model", "m.tflite"] if command == "build" else ["m.tflite"]
        return deploy(command, *model, "--target", WANDBOARD, *options, cwd=tmp_path, **how)

    return run


def with_emulator(folder, script, when="*model.tflite*"):
    (folder / "bin").mkdir()
    (folder / "bin/qemu-arm").write_text(
        f'#!/bin/sh\ncase "$*" in {when}) {script};; esac\nexec {QEMU}'
    )
    (folder / "bin/qemu-arm").chmod(0o755)
    return {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("kill -KILL $$", "qemu-arm was killed by SIGKILL"),
        ("kill -TERM $$", "qemu-arm was killed by SIGTERM"),
        ("kill -SEGV $$", "qemu-arm was killed by SIGSEGV"),
        ("exit 137", "exited with status 137"),
        ("ulimit -v 400000", "qemu-arm"),
        ("printf 'qemu-arm: no guest_base\\n  00000000-ffffffff\\n' >&2; exit 1", "no guest_base"),
        ("ulimit -f 4", "File too large"),
        ("ln -s /dev/full report.json.part", "No space left on device"),
    ],
)
def test_a_failing_emulator_or_disk_is_named(call, tmp_path, script, said):
    done = call("check", env=with_emulator(tmp_path, script), expect=2)
    assert said in done.stderr
    assert "no fault of your model" in done.stderr
    assert done.stdout == ""


def test_a_build_after_a_killed_emulator_starts_afresh(call, tmp_path):
    once = "[ -e $0.done ] || { touch $0.done; kill -KILL $$; }"
    env = with_emulator(tmp_path, once)
    assert "SIGKILL" in call("build", env=env, expect=2).stderr
    assert "m: ok" in call("build", env=env).stdout


def test_an_emulator_that_is_killed_in_the_proof_is_no_failed_proof(call, tmp_path):
    env = with_emulator(tmp_path, "kill -KILL $$", when="*--list-backends*")
    assert "SIGKILL" in call("build", env=env, expect=2).stderr
    assert not list(tmp_path.glob("out/*/armnn-run*"))


def test_a_crash_is_never_remembered(call, tmp_path):
    env = with_emulator(tmp_path, "echo 'armnn-run: crashed: SIGBUS' >&2; exit 3")
    assert "fails its check: crash" in call("build", env=env, expect=1).stderr
    assert "m: ok" in call("build").stdout


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("os.kill(os.getpid(), 9)", "LiteRT was killed by SIGKILL"),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))", "File too large"),
    ],
)
def test_a_reference_that_the_host_stops_has_not_refused_the_model(call, tmp_path, trouble, said):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        f"import os, resource, sys\nif 'litert_worker' in str(sys.orig_argv): {trouble}\n"
    )
    path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    assert said in call("check", env={"PYTHONPATH": path}, expect=2).stderr


def test_a_short_timeout_is_no_hang_of_an_operator(call, tmp_path):
    done = call("check", "--timeout", 1, env=with_emulator(tmp_path, "sleep 60"), expect=2)
    assert "within the 1 s of --timeout" in done.stderr
    assert not list(tmp_path.glob("out/**/faults"))
