import re

import pytest

from support.boards import extending
from support.tool import WANDBOARD, deploy

COMPILER = "arm-linux-gnueabihf-g++"


@pytest.fixture
def project(tmp_path):
    deploy("init", tmp_path / "app")
    return tmp_path / "app"


def build(project, *options, target=WANDBOARD, **others):
    return deploy("build", "--target", target, *options, cwd=project, **others).stderr


def test_a_build_pins_and_later_builds_report_what_differs(project):
    lock = project / "armnn-deploy.lock"
    assert f"does not pin {WANDBOARD}" in build(project, "--locked", expect=2)
    assert not lock.exists()
    build(project)
    written = lock.read_text()
    assert "differs" not in build(project, "--locked")

    earlier = re.sub(r'"compiler" = .*', '"compiler" = "g++ 9.1"', written)
    earlier = re.sub(r'("armnn" = "23.08 )\w+', r"\g<1>0ld", earlier)
    earlier = re.sub(r'("flatbuffers" = ")\w{64}', r"\g<1>0ther", earlier)
    lock.write_text(earlier)
    for said in (build(project), build(project, "--locked", expect=1)):
        assert re.search(rf"{WANDBOARD}: compiler is arm-.*, but g\+\+ 9.1 is pinned", said)
        assert re.search(r"recipe of armnn is 23.08 \w+, but 23.08 0ld is pinned", said)
        assert re.search(r"source of flatbuffers is \w+, but 0ther is pinned", said)
    assert lock.read_text() == earlier

    deploy("lock", "--target", WANDBOARD, cwd=project)
    assert lock.read_text() == written


def test_an_updated_compiler_is_caught_before_anything_is_built(project):
    compiler = project / "g++"
    compiler.write_text(f'#!/bin/sh\nexec {COMPILER} "$@"\n')
    compiler.chmod(0o755)
    board = extending(project / 'my "board".toml', compiler="./g++")
    deploy("lock", "--target", WANDBOARD, cwd=project)
    deploy("lock", "--target", board, cwd=project)
    assert WANDBOARD in (project / "armnn-deploy.lock").read_text()

    compiler.write_text(
        f'#!/bin/sh\n[ "$1" != --version ] || printf "new "\nexec {COMPILER} "$@"\n'
    )
    assert "compiler is new arm-" in build(project, "--locked", target=board, expect=1)


def test_a_lock_file_with_merge_markers_is_named_and_can_be_renewed(project):
    (project / "armnn-deploy.lock").write_text("<<<<<<< HEAD\n")
    assert "`armnn-deploy lock` pins" in build(project, expect=2)
    deploy("lock", "--target", WANDBOARD, cwd=project)
    assert "<<<" not in (project / "armnn-deploy.lock").read_text()


def test_a_projects_launcher_is_used_unless_the_environment_names_another(project):
    (project / "launch").write_text('#!/bin/sh\necho "error: launched for $1"; exit 1\n')
    (project / "launch").chmod(0o755)
    settings = project / "armnn-deploy.toml"
    settings.write_text(f'launcher = "./launch"\n{settings.read_text()}')
    assert re.search(rf"launched for \S+{re.escape(COMPILER)}", build(project, expect=1))
    said = build(project, env={"ARMNN_DEPLOY_LAUNCHER": "no-such-cache"}, expect=2)
    assert "the compiler launcher no-such-cache is missing" in said
