"""armnn-run as users call it."""

import json
import signal
import subprocess

import numpy as np
import pytest

from support.libraries import runner_for
from support.models import Net, random_inputs, reference_outputs
from support.tool import NO_NEON, emulate


def _model():
    """Nameless ports, outputs out of order, and an input that nothing reads."""
    net = Net()
    a, _, b = net.input(1, 2, 3, name=""), net.input(2, name=""), net.input(1, 2, 3, name="")
    difference = net.binary("SUB", a, b)
    return net.finish(net.unary("TANH", b), difference)


MODEL = _model()
INPUTS = random_inputs(MODEL)


@pytest.fixture(scope="module")
def runner():
    return runner_for().program


@pytest.fixture
def run(runner, tmp_path):
    (tmp_path / "m.tflite").write_bytes(MODEL)
    return lambda *arguments: emulate(runner, *arguments, cwd=tmp_path)


def test_raw_and_npy_inputs_give_the_outputs_in_the_models_order(run, tmp_path):
    np.save(tmp_path / "0.npy", INPUTS[0][0])
    INPUTS[1].tofile(tmp_path / "1.raw")
    with (tmp_path / "2.npy").open("wb") as stream:
        np.lib.format.write_array(stream, INPUTS[2], version=(2, 0))
    files = ["--input", "0.npy", "--input=1.raw", "--input", "2.npy"]
    done = run("m.tflite", *files, "--output-dir", "new/é x/", "--repeat", 4, "--report", "r.json")
    assert done.returncode == 0, done.stderr
    assert "3 more: median" in done.stdout
    for index, expected in enumerate(reference_outputs(MODEL, INPUTS)):
        actual = np.fromfile(tmp_path / "new" / "é x" / f"{index}.bin", "f")
        np.testing.assert_allclose(actual, expected.ravel(), atol=1e-5)
    layers = json.loads((tmp_path / "r.json").read_text())["layers"]
    assert {layer["backend"] for layer in layers} == {"CpuAcc"}


def test_inputs_not_given_are_zeros(run, tmp_path):
    INPUTS[0].tofile(tmp_path / "0.raw")
    assert run("m.tflite", "--input", "0.raw", "--output-dir", ".").returncode == 0
    assert (tmp_path / "1.bin").read_bytes() == INPUTS[0].tobytes()


@pytest.mark.parametrize(
    ("array", "said"),
    [
        (INPUTS[0].astype("d"), "values of type <f8"),
        (INPUTS[0].astype(">f4"), "values of type >f4"),
        (INPUTS[0].reshape(1, 3, 2), "has shape [1,3,2]"),
        (np.asfortranarray(INPUTS[0]), "Fortran order"),
        (np.zeros(5, "f"), "holds 20 bytes"),
    ],
)
def test_an_array_that_does_not_fit_is_refused(run, tmp_path, array, said):
    np.save(tmp_path / "0.npy", array)
    done = run("m.tflite", "--input", "0.npy")
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([], 2, "no model was named"),
        (["absent"], 2, "cannot read absent"),
        (["."], 2, "Is a directory"),
        (["short"], 2, "truncated or corrupt"),
        (["header"], 2, "not a TFLite model"),
        (["m.tflite", "--input", "header"], 2, "header is unreadable"),
        (["m.tflite", *["--input", "short"] * 4], 2, "the model takes 3"),
        (["m.tflite", "--threads", "65"], 2, "from 1 to 64"),
        (["m.tflite", "--repeat"], 2, "needs a value"),
        (["m.tflite", "--fast"], 2, "unknown option"),
        (["m.tflite", "--output-dir", "short/out"], 2, "cannot create"),
        (["m.tflite", "--backends", "GpuAcc"], 1, "None of the preferred backends [GpuAcc ]"),
        (["m.tflite", "--place", "0=GpuAcc"], 1, "must run on GpuAcc"),
        (["m.tflite", "--place", "9=CpuRef"], 1, "no operator 9"),
        (["--self-test", "--backends", "GpuAcc"], 1, "None of the preferred backends"),
    ],
)
def test_every_failure_is_explained(run, tmp_path, arguments, status, said):
    (tmp_path / "short").write_bytes(MODEL[:100])
    (tmp_path / "header").write_bytes(b"\x93NUMPY\x01\x00\xff\xff{'descr'")
    done = run(*arguments)
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr


def test_a_cpu_without_neon_gets_words_and_no_signal(runner):
    done = emulate(runner, "--self-test", "--backends", "CpuAcc", cpu=NO_NEON)
    assert done.returncode in (1, 3) and done.stderr.startswith("armnn-run: ")


def test_a_fatal_signal_becomes_a_status(runner, tmp_path):
    (tmp_path / "m.tflite").write_bytes(MODEL)
    command = ["qemu-arm", runner, tmp_path / "m.tflite", "--repeat", "10000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as program:
        program.stdout.readline()
        program.send_signal(signal.SIGFPE)  # QEMU 10 keeps a SIGABRT from outside for itself
        assert b"armnn-run: crashed while" in program.communicate(timeout=60)[1]
    assert program.returncode == 3
