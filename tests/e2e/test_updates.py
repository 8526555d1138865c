"""`check --against`, with each answer held to what the program then does under QEMU."""

import shutil
import subprocess

import numpy as np
import pytest

from armnn_deploy.build.updates.program_record import runtime_digest
from armnn_deploy.check import checking
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from support.agreement import assert_agrees_with_litert, run_model
from support.libraries import runner_for
from support.model_reports import model_report
from support.models import Net, options, reference_outputs
from support.projects import add_lines, dense_model, new_project
from support.tool import WANDBOARD, deploy, emulate


def dense(dtype="int8", then=None, seed=7, units=12):
    net = Net(dtype, seed)
    x = net.dense(net.input(1, 16), units)
    return net.finish(net.unary(then, x) if then else x)


def faulty(seed, *, first=False):
    """CpuAcc gets one of its two MULs wrong."""
    net = Net(seed=seed)
    x = net.input(2, 8)
    y = net.dense(net.there_and_back(x), 4) if first else net.there_and_back(net.dense(x, 4))
    return net.finish(y)


def product_in_int8():
    net = Net("int8")
    return net.finish(net.binary("MUL", net.input(1, 32), net.input(1, 32)))


def mixed(name, seed):
    """Only TFLite has a kernel for `name`."""
    net = Net(seed=seed)
    x = net.dense(net.input(1, 16), 8)
    return net.finish(net.op(name, [x], net.like(x), options("Cos") if name == "COS" else None))


def alone(program, folder):
    """As it comes back from the field: stripped of all that can go, and with nothing beside it."""
    subprocess.run(["arm-linux-gnueabihf-strip", "-o", folder / "app", program], check=True)
    return folder / "app"


def answer(program, model, folder, *, expect):
    """The messages by their rules, and the file to send."""
    (folder / "new.tflite").write_bytes(model)
    arguments = ("new.tflite", "--against", program, "--save-model", "sent.tflite")
    report = model_report("check", *arguments, cwd=folder, expect=expect)
    assert report["ok"] == (folder / "sent.tflite").exists() == (expect == 0)
    return {it["rule"]: it["message"] for it in report["findings"]}, folder / "sent.tflite"


def assert_refused(program, model, folder, lacking):
    said, sent = answer(program, model, folder, expect=1)
    assert lacking in said["program-lacks"]
    checked = checking.check(
        read_model(folder / "new.tflite", {}), runner_for(), load_board(WANDBOARD)
    )
    sent.write_bytes(checked.deployed)
    done = emulate(program, sent)
    assert done.returncode == 1 and ("lacks" in done.stderr or "not in this" in done.stderr)


@pytest.fixture(scope="module")
def runner(built, tmp_path_factory):
    """An armnn-run that is pruned for two models, one of which has a placement."""
    folder = tmp_path_factory.mktemp("runner")
    (folder / "a.tflite").write_bytes(dense_model())
    (folder / "b.tflite").write_bytes(faulty(1))
    return alone(built("--model", folder / "a.tflite", "--model", folder / "b.tflite"), folder)


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    """It has TFLite's interpreter, and no CpuRef."""
    folder = tmp_path_factory.mktemp("application")
    deploy("init", folder / "app")
    add_lines(folder / "app", 'models = ["m.tflite"]')
    (folder / "app/m.tflite").write_bytes(mixed("COS", 1))
    deploy("build", cwd=folder / "app")
    (folder / "field").mkdir()
    return alone(folder / "app/out" / WANDBOARD / "app", folder / "field")


def test_a_model_with_other_weights_and_sizes_runs(runner, tmp_path):
    said, sent = answer(runner, dense(), tmp_path, expect=0)
    assert WANDBOARD in said["program-fits"] and "send-saved-model" not in said
    assert_agrees_with_litert(runner, sent.read_bytes(), tmp_path)


def test_a_model_brings_its_own_placement(runner, tmp_path):
    model = faulty(2, first=True)  # the fault is in another place than the program knows
    said, sent = answer(runner, model, tmp_path, expect=0)
    assert "send-saved-model" in said
    assert_agrees_with_litert(runner, sent.read_bytes(), tmp_path)
    assert (
        run_model(runner, model, tmp_path)[1] != run_model(runner, sent.read_bytes(), tmp_path)[1]
    )


def test_an_unchecked_file_takes_the_placement_of_the_model_with_its_operators(
    built, runner, tmp_path
):
    assert_agrees_with_litert(runner, faulty(2), tmp_path)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_agrees_with_litert(built(), faulty(2), tmp_path)  # which knows no model


@pytest.mark.parametrize(
    ("model", "lacking"),
    [
        (dense(then="TANH"), "the operator TANH"),
        (product_in_int8(), "the 8-bit Mul kernel"),
        (mixed("COS", 1), "TFLite's interpreter for COS"),
    ],
    ids=["operator", "type", "interpreter"],
)
def test_a_pruned_runner_is_said_to_lack_what_it_does(runner, tmp_path, model, lacking):
    assert_refused(runner, model, tmp_path, lacking)


def test_an_unpruned_runner_takes_any_operator_of_arm_nn(built, tmp_path):
    _, sent = answer(built(), dense(then="TANH"), tmp_path, expect=0)
    assert_agrees_with_litert(built(), sent.read_bytes(), tmp_path)


def test_an_application_takes_a_retrained_model_for_its_interpreter(application, tmp_path):
    model = mixed("COS", 2)
    _, sent = answer(application, model, tmp_path, expect=0)
    (expected,) = reference_outputs(model, [np.zeros((1, 16), "f")])
    printed = emulate(application, sent).stdout.splitlines()[-8:]
    np.testing.assert_allclose(list(map(float, printed)), expected.ravel(), atol=1e-5)


@pytest.mark.parametrize(
    ("model", "lacking"),
    [
        (mixed("ROUND", 1), "TFLite's kernels for ROUND"),
        (faulty(1), "the backend CpuRef"),
    ],
    ids=["kernel", "backend"],
)
def test_an_application_is_said_to_lack_what_it_does(application, tmp_path, model, lacking):
    assert_refused(application, model, tmp_path, lacking)


@pytest.mark.slow
def test_what_an_application_does_not_call_it_lacks(tmp_path):
    project = new_project(tmp_path / "app", 'models = ["a.tflite", "b.tflite"]')
    (project / "a.tflite").write_bytes(faulty(1))
    (project / "b.tflite").write_bytes(mixed("COS", 1))
    source, program = project / "src/main.cpp", project / "out" / WANDBOARD / "app"

    def lacks(model):
        deploy("build", cwd=project)
        return answer(program, model, tmp_path, expect=1)[0]["program-lacks"]

    assert "TFLite's interpreter" in lacks(mixed("COS", 1))
    assert answer(program, faulty(2), project, expect=0)
    source.write_text(source.read_text().replace("armnn_deploy::ApplyPlacement(", "(void)(0, "))
    assert "ApplyPlacement" in lacks(faulty(1))
    source.write_text("int main() {}")
    assert "TFLite parser" in lacks(faulty(1))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (b"armnn-deploy record", b"built before those.", "has no record of what it can run"),
        (b'{"format":1', b'{"format":2', "of a later armnn-deploy"),
        (runtime_digest().encode(), b"0" * 16, "the very release or commit that built it"),
        (b'"armnn":"', b'"armnn":"x', "another Arm NN"),
        (b"\x7fELF", b"#!sh", "not an ELF file"),
    ],
    ids=["none", "later", "runtime", "armnn", "script"],
)
def test_no_answer_is_given_where_none_can_be_proven(runner, tmp_path, old, new, said):
    content = runner.read_bytes()
    at = content.index(old)
    (tmp_path / "app").write_bytes(content[:at] + new + content[at + len(new) :])
    (tmp_path / "m.tflite").write_bytes(dense())
    assert said in deploy("check", "m.tflite", "--against", "app", cwd=tmp_path, expect=2).stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--save-model", "app"], "would be overwritten"),
        (["--backends", "CpuRef"], "the program decides"),
        (["--target", "aarch64-raspberrypi4"], "is for armv7"),
    ],
)
def test_options_that_contradict_the_program_are_refused(runner, tmp_path, options, said):
    shutil.copy(runner, tmp_path / "app")
    (tmp_path / "m.tflite").write_bytes(dense())
    done = deploy("check", "m.tflite", "--against", "app", *options, cwd=tmp_path, expect=2)
    assert said in done.stderr
