"""A second machine gets the real libraries from the first, and compiles through a launcher."""

import os
import subprocess

import pytest

from support.servers import CONAN_LOGIN, running_conan_server, running_distccd
from support.tool import WANDBOARD, deploy

pytestmark = pytest.mark.slow

# Without CpuAcc there are no tuned kernels to compile.
BUILD = ("--backends", "CpuRef")


@pytest.fixture
def second_machine(tmp_path):
    return {"ARMNN_DEPLOY_HOME": tmp_path / "an other cache"}


def build_without_libraries(env, folder):
    """Returns the program."""
    deploy("build", "--target", WANDBOARD, *BUILD, cwd=folder, env=env)
    assert not (env["ARMNN_DEPLOY_HOME"] / "logs").exists()
    assert not (env["ARMNN_DEPLOY_HOME"] / "sources").exists()
    return (folder / "out" / WANDBOARD / "armnn-run").read_bytes()


def ccache_counters(folder):
    env = {**os.environ, "CCACHE_DIR": str(folder)}
    lines = subprocess.check_output(["ccache", "--print-stats"], env=env, text=True).splitlines()
    return {name: int(count) for name, count in map(str.split, lines)}


def test_through_a_file_and_with_ccache(built, second_machine, tmp_path):
    original = built(*BUILD).read_bytes()
    deploy("cache", "save", "saved libraries", "--target", WANDBOARD, cwd=tmp_path)
    deploy("cache", "restore", "saved libraries", cwd=tmp_path, env=second_machine)
    assert WANDBOARD in deploy("cache", "show", env=second_machine).stdout

    env = {**second_machine, "ARMNN_DEPLOY_LAUNCHER": "ccache", "CCACHE_DIR": tmp_path / "ccache"}
    assert build_without_libraries(env, tmp_path) == original
    compiled = ccache_counters(tmp_path / "ccache")["cache_miss"]
    assert compiled > 0

    deploy("cache", "clean", env=second_machine)
    assert build_without_libraries(env, tmp_path) == original
    counters = ccache_counters(tmp_path / "ccache")
    assert counters["direct_cache_hit"] + counters["preprocessed_cache_hit"] == compiled


def test_through_a_remote_and_with_distcc(built, second_machine, tmp_path):
    original = built(*BUILD).read_bytes()
    with running_conan_server() as url:
        deploy("cache", "push", url, "--target", WANDBOARD, env=CONAN_LOGIN)
        deploy("cache", "pull", url, "--target", "armv7-raspberrypi2", env=second_machine)

    with running_distccd() as (variables, log):
        env = {**second_machine, **variables, "ARMNN_DEPLOY_LAUNCHER": "distcc"}
        assert build_without_libraries(env, tmp_path) == original
        objects = list(second_machine["ARMNN_DEPLOY_HOME"].glob("work/*/obj/**/*.o"))
        assert log.read_text().count("COMPILE_OK") == len(objects) > 0
