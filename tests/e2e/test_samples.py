"""A build is held to the user's own samples."""

import os

import numpy as np
from PIL import Image

from support.model_reports import model_report
from support.models import Net
from support.projects import dense_model, new_project
from support.tool import WANDBOARD, deploy


def test_a_build_refuses_what_check_refuses_on_the_same_sample(tmp_path):
    """NEON takes subnormal numbers for zero, and no generated input is that small."""
    net = Net()
    gains = net.tensor((8,), data=[1e38, *[1] * 7])
    model = net.finish(net.binary("MUL", net.input(1, 8), gains))
    (tmp_path / "gain.tflite").write_bytes(model)
    np.save(tmp_path / "faint.npy", np.full((1, 8), 1e-40, np.float32))
    common = ("--target", WANDBOARD, "--backends", "CpuAcc")
    checked = deploy(
        "check", "gain.tflite", *common, "--input", "faint.npy", cwd=tmp_path, expect=1
    )
    assert "gain: mismatch" in checked.stdout

    build = ("build", "--model", "gain.tflite", *common)
    deploy(*build, cwd=tmp_path)
    said = deploy(*build, "--samples", "gain=faint.npy", cwd=tmp_path, expect=1).stderr
    assert "gain fails its check: mismatch" in said
    assert "operator 0 (MUL)" in said
    assert not (tmp_path / "out" / WANDBOARD / "armnn-run").exists()


def test_a_projects_samples_are_reported_watched_and_used_by_check(tmp_path):
    keys = ('models = "eye.tflite"', 'samples.eye = "photos"', "input_ranges.eye = [-1, 1]")
    project = new_project(tmp_path / "app", *keys)
    net = Net()
    (project / "eye.tflite").write_bytes(net.finish(net.conv(net.input(1, 8, 8, 3, name="x"), 4)))
    (project / "photos").mkdir()
    Image.new("RGB", (20, 10), "red").save(project / "photos/A.JPG")
    scaling = "'x' from A.JPG: RGB, resized to 8x8; black is -1 and white is 1."
    assert f"eye: {scaling}" in deploy("build", cwd=project).stdout
    assert "Up to date" in deploy("build", cwd=project).stdout

    report = model_report("check", "eye.tflite", cwd=project)
    assert (report["samples"], report["findings"][0]["message"]) == (4, scaling)
    report = model_report("check", "eye.tflite", "--input-range", "0,255", cwd=project)
    assert report["findings"][0]["message"].endswith("white is 255.")

    Image.fromarray(np.frombuffer(os.urandom(192), np.uint8).reshape(8, 8, 3)).save(
        project / "photos/A.JPG"
    )
    assert "Checking eye" in deploy("build", cwd=project).stderr


def test_paths_that_are_not_utf_8(tmp_path):
    name = os.fsdecode(b"caf\xe9")
    folder, model = tmp_path / name, f"{name}.tflite"
    folder.mkdir()
    (folder / model).write_bytes(dense_model())
    np.save(folder / f"{name}.npy", np.zeros((1, 16), np.int8))

    def call(command, *arguments):
        return deploy(command, *arguments, cwd=folder, env={"PYTHONIOENCODING": "utf-8:strict"})

    assert "caf\\udce9" in call("inspect", model).stdout
    on_board = ("--target", WANDBOARD, "--input-shape", "t0=2,16")
    for style in ("text", "json", "html"):
        call("check", model, *on_board, "--format", style, "--bundle", f"{name}.zip")
        call("bench", model, *on_board, "--format", style)
    call("reduce", model, "--command", "false {}", "--out", f"small-{model}")
    call("build", "--model", model, *on_board, "--package", "--out", f"out-{name}")
    assert (folder / f"out-{name}" / f"{name}.fixed.tflite").exists()
    samples = ("--samples", f"{name}={name}.npy")
    call(
        "export", "--model", model, "--target", WANDBOARD, *samples, "--embed-model", "--out", name
    )
