"""`build --armnn-root`: archives that the user built, of this release and of 20.08."""

import json
import tempfile
from pathlib import Path

import pytest

from support.boards import board_file
from support.debian import compiler_of_2021
from support.libraries import environment
from support.old_armnn import armnn_20_08
from support.projects import dense_model, new_project, printed_for
from support.tool import WANDBOARD, deploy, emulate

OLD_MAIN = """
#include <armnn/ArmNN.hpp>
#include <cstdio>
int main() {
    auto runtime = armnn::IRuntime::Create({});
    for (auto& id : runtime->GetDeviceSpec().GetSupportedBackends()) std::puts(id.Get().c_str());
}
"""


@pytest.fixture(scope="module")
def in_project(tmp_path_factory):
    """Calls the tool in a project on archives and public headers alone, with an empty cache."""
    folder, libraries = tmp_path_factory.mktemp("own"), environment().libraries
    (folder / "own").mkdir()
    for archive in libraries.archives:
        (folder / "own" / archive.name).symlink_to(archive)
    roots = json.dumps(["../own", str(libraries.public_headers)])
    project = new_project(folder / "app", f"armnn_roots = {roots}", 'models = "dense.tflite"')
    (project / "dense.tflite").write_bytes(dense_model())

    def call(*arguments):
        done = deploy(*arguments, cwd=project, env={"ARMNN_DEPLOY_HOME": folder / "cache"})
        assert not (folder / "cache/conan").exists()
        return project, done.stdout

    return call


def test_a_project_is_built_on_its_own_archives(in_project):
    project, summary = in_project("build", "--backends", "CpuRef")
    assert "dense: ok" in summary
    assert "[not-pruned]" in summary
    ran = emulate(project / "out" / WANDBOARD / "app", project / "dense.tflite")
    assert ran.stdout == f"backend CpuRef\n{printed_for(dense_model())}"

    again, env = ("build", "--backends", "CpuRef"), {"ARMNN_DEPLOY_HOME": project.parent / "cache"}
    assert "Up to date" in in_project(*again)[1]
    with tempfile.TemporaryDirectory(dir=project.parent / "own") as newer:
        Path(newer, "libarmnn.a").write_bytes(b"!<arch>\n")
        assert "two different libarmnn.a" in deploy(*again, cwd=project, env=env, expect=2).stderr


def test_check_and_bench_use_the_projects_own_archives(in_project):
    assert "dense: ok" in in_project("check", "dense.tflite")[1]
    report = json.loads(in_project("bench", "dense.tflite", "--format", "json")[1])
    assert [each["kernels"] for each in report["measurements"]] == ["stock"]


def test_export_uses_them_too_and_is_not_pruned_for_the_projects_models(in_project):
    in_project("lock")
    project, summary = in_project("export", "--out", "sdk", "--locked")
    assert "self-test passed on CpuAcc, CpuRef" in summary
    assert "dense" not in summary
    assert (project / "sdk/lib/libarmnn.a").is_file()


@pytest.fixture
def build_old(tmp_path):
    board = board_file(tmp_path / "old.toml", compiler=str(compiler_of_2021()))
    roots = [word for root in armnn_20_08() for word in ("--armnn-root", root)]

    def build(*arguments, expect):
        call = ["build", "--target", board, *roots, "--out", "out", *arguments]
        return deploy(*call, cwd=tmp_path, expect=expect)

    return build


@pytest.mark.old_toolchain
@pytest.mark.cold_build
def test_on_20_08_a_plain_link_has_no_backends(build_old, tmp_path):
    assert "registrar-missing" in build_old("--link", "plain", expect=1).stdout
    listing = emulate(tmp_path / "out/armnn-run", "--list-backends")
    assert (listing.returncode, listing.stdout) == (0, "")


@pytest.mark.old_toolchain
@pytest.mark.cold_build
def test_on_20_08_a_whole_archive_link_crashes(build_old, tmp_path):
    assert "static-pthread" in build_old("--link", "whole-archive", expect=1).stdout
    assert emulate(tmp_path / "out/armnn-run", "--self-test").returncode < 0


@pytest.mark.old_toolchain
@pytest.mark.cold_build
def test_on_20_08_the_selective_link_runs_on_both_backends(build_old, tmp_path):
    assert "[runner-reduced]" in build_old(expect=0).stdout
    done = emulate(tmp_path / "out/armnn-run", "--self-test")
    assert (done.returncode, done.stdout) == (
        0,
        "CpuAcc: self-test passed\nCpuRef: self-test passed\n",
    )


@pytest.mark.old_toolchain
@pytest.mark.cold_build
def test_on_20_08_a_project_builds_and_a_model_is_refused(build_old, tmp_path):
    (tmp_path / "main.cpp").write_text(OLD_MAIN)
    (tmp_path / "armnn-deploy.toml").write_text('name = "old"\nsources = ["main.cpp"]\n')
    build_old("--backends", "CpuAcc", expect=0)
    assert emulate(tmp_path / "out/old").stdout == "CpuAcc\n"

    (tmp_path / "dense.tflite").write_bytes(dense_model())
    assert "23.05 or later" in build_old("--model", "dense.tflite", expect=2).stderr
