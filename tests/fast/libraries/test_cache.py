import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from armnn_deploy.base.errors import DeployError, InputError
from support import tiny_recipes
from support.boards import board_file
from support.tiny_recipes import builds, provide
from support.tool import wait_for

COMPILER = "arm-linux-gnueabihf-g++"


@pytest.fixture
def project(tmp_path):
    return tiny_recipes.write_project(tmp_path / "Größe mit Lücken")


def start(project):
    command = [sys.executable, "-P", tiny_recipes.__file__, project]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def test_libraries_are_built_once_and_listed_in_link_order(project):
    libraries = provide(project)
    assert [archive.name for archive in libraries.archives] == ["libsecond.a", "libfirst.a"]
    assert provide(project) == libraries
    # Without our note of Conan's answer, Conan itself still has the packages.
    next((project / "cache/libraries").iterdir()).write_text("damaged")
    assert provide(project) == libraries
    assert builds(project) == ["first", "second"]


def test_all_that_changes_the_code_changes_the_package_id(project):
    revised = project / "g++"
    revised.write_text(
        f'#!/bin/sh\n[ "$1" != --version ] || printf "revised "\nexec {COMPILER} "$@"\n'
    )
    revised.chmod(0o755)
    boards = [
        {},
        {"cpu": "cortex-a7"},
        {"fpu": "neon-vfpv4"},
        {"flags": ["-DNAME=a b"]},
        {"sysroot": "/"},
        {"compiler": str(revised)},
    ]
    ids = [
        provide(project, board_file(project / "board.toml", **changes)).packages[0].package_id
        for changes in boards
    ]
    assert len(set(ids)) == len(boards)

    alike = board_file(project / "other.toml", cores=1, memory_mb=512)
    assert provide(project, alike).packages[0].package_id == ids[0]
    assert len(builds(project)) == 2 * len(boards)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_an_interrupted_build_keeps_finished_packages_and_leaves_no_process(project, interruption):
    pid_file = project / "pid"
    (project / "hook").write_text(f"echo $$ > {shlex.quote(str(pid_file))}; exec sleep 600")
    with start(project) as build:
        wait_for(lambda: pid_file.exists() and pid_file.read_text())
        compiler = psutil.Process(int(pid_file.read_text()))
        build.send_signal(interruption)
    compiler.wait(timeout=60)

    (project / "hook").unlink()
    assert all(archive.exists() for archive in provide(project).archives)
    assert builds(project) == ["first", "second", "second"]


def test_two_builds_on_one_cache_take_turns(project):
    go_on = project / "go-on"
    (project / "hook").write_text(f"until [ -e {shlex.quote(str(go_on))} ]; do sleep 0.1; done")
    with start(project) as one:
        wait_for((project / "builds").exists)
        with start(project) as other:
            notice = other.stderr.readline()
            go_on.touch()
            assert (one.wait(), other.wait()) == (0, 0)
    assert "Waiting for another armnn-deploy" in notice
    assert builds(project) == ["first", "second"]


def test_a_failure_shows_the_first_error_and_the_log(project):
    (project / "hook").write_text(
        f"seq 500; echo 'int x = y;' | {COMPILER} -xc++ -c -; seq 500; false"
    )
    with pytest.raises(DeployError) as failure:
        provide(project)
    assert "was not declared in this scope" in failure.value.message.splitlines()[1]
    assert str(project / "cache/logs/second.log") in failure.value.hint


def test_a_full_disk_is_named_and_the_next_run_works(project):
    (project / "hook").write_text(f"{COMPILER} -S tiny.cpp -o /dev/full")
    with pytest.raises(InputError, match="the disk is full"):
        provide(project)
    (project / "hook").unlink()
    assert len(provide(project).packages) == 2
