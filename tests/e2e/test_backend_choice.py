"""An application gets the backend that it asks for, or is told the setting that gives it."""

import json
import re

import pytest

from support.agreement import run_model
from support.projects import add_lines, dense_model, new_project, printed_for
from support.tool import WANDBOARD, deploy, emulate

# The backends are the application's own choice, from its second argument on.
ASKING = {
    "const std::vector<armnn::BackendId> backends = armnn_deploy::PreferredBackends();": "",
    "namespace {": "namespace {\nstd::vector<armnn::BackendId> backends;",
    "    try {": "    for (int i = 2; i < argc; ++i) backends.emplace_back(argv[i]);\n    try {",
}


@pytest.mark.parametrize("named", ["", 'backends = ["CpuAcc", "CpuRef"]'], ids=["none", "both"])
def test_the_message_names_a_setting_with_which_the_program_works(tmp_path, named):
    project = new_project(tmp_path / "app", 'models = "dense.tflite"')
    (project / "dense.tflite").write_bytes(dense_model())
    source = (project / "src/main.cpp").read_text()
    for old, new in ASKING.items():
        source = source.replace(old, new, 1)
    (project / "src/main.cpp").write_text(source)
    settings = (project / "armnn-deploy.toml").read_text()

    def run_on(*backends):
        return emulate(project / "out" / WANDBOARD / "app", project / "dense.tflite", *backends)

    add_lines(project, named)
    summary = deploy("build", cwd=project).stdout
    assert "ran       armnn-run, linked as app is, under qemu-arm" in summary
    assert "not run   app itself" in summary
    assert run_on("CpuAcc", "CpuRef").stdout.endswith(printed_for(dense_model()))
    refusal = run_on("CpuRef")
    assert refusal.returncode == 1
    assert "Current platform provides" not in refusal.stderr

    advised = re.search(r"backends = \[.*?\]", refusal.stderr)[0]
    (project / "armnn-deploy.toml").write_text(f"{settings}{advised}\n")
    deploy("build", cwd=project)
    for backends in (["CpuRef"], ["CpuRef", "CpuAcc"], ["CpuAcc", "CpuRef"]):
        assert run_on(*backends).stdout.endswith(printed_for(dense_model()))


@pytest.mark.parametrize("order", ["CpuRef,CpuAcc", "CpuAcc,CpuRef"])
@pytest.mark.parametrize("pruned", [False, True])
def test_the_order_of_the_backends_reaches_the_program(built, tmp_path, order, pruned):
    (tmp_path / "dense.tflite").write_bytes(dense_model())
    program = built("--backends", order, *["--model", tmp_path / "dense.tflite"] * pruned)
    done, _ = run_model(program, dense_model(), tmp_path, "--report", tmp_path / "report.json")
    assert done.returncode == 0, done.stderr
    layers = json.loads((tmp_path / "report.json").read_text())["layers"]
    assert {layer["backend"] for layer in layers} == {order.partition(",")[0]}
