"""`build --armnn-root`: archives that the user built, of this release and of 20.08."""

import json

import pytest

from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.boards import board_file
from support.debian import compiler_of_2021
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


def test_a_project_on_archives_and_public_headers_alone(tmp_path):
    libraries = LibraryCache().provide(probe_target(load_board(WANDBOARD)))
    (tmp_path / "own").mkdir()
    for archive in libraries.archives:
        (tmp_path / "own" / archive.name).symlink_to(archive)
    roots = json.dumps(["../own", str(libraries.package("armnn").folder / "include")])
    project = new_project(tmp_path / "app", f"armnn_roots = {roots}", 'models = "dense.tflite"')
    (project / "dense.tflite").write_bytes(dense_model())

    cache = tmp_path / "cache"
    done = deploy("build", "--backends", "CpuRef", cwd=project, env={"ARMNN_DEPLOY_HOME": cache})
    assert "dense: ok" in done.stdout
    assert not (cache / "conan").exists()
    ran = emulate(project / "out" / WANDBOARD / "app", project / "dense.tflite")
    assert ran.stdout == f"backend CpuRef\n{printed_for(dense_model())}"

    again = ("build", "--backends", "CpuRef")
    assert "Up to date" in deploy(*again, cwd=project, env={"ARMNN_DEPLOY_HOME": cache}).stdout
    (tmp_path / "own/newer").mkdir()
    (tmp_path / "own/newer/libarmnn.a").write_bytes(b"!<arch>\n")
    done = deploy(*again, cwd=project, env={"ARMNN_DEPLOY_HOME": cache}, expect=2)
    assert "two different libarmnn.a" in done.stderr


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
    build_old(expect=0)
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
