import shutil

import pytest

from armnn_deploy.target.board import load_board
from armnn_deploy.target.tools import tools_for
from support.tool import WANDBOARD, deploy

PROGRAMS = [tool.program for tool in tools_for(load_board(WANDBOARD))]


@pytest.fixture
def machine(tmp_path):
    """The environment of a machine with neither Ninja nor QEMU, and an empty cache."""
    (tmp_path / "bin").mkdir()
    for program in set(PROGRAMS) - {"ninja", "qemu-arm"}:
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    return {"PATH": tmp_path / "bin", "ARMNN_DEPLOY_HOME": tmp_path / "cache"}


def test_doctor_lists_each_tool_with_its_version():
    rows = {
        line.split()[0]: line.split()[1] for line in deploy("doctor").stdout.splitlines() if line
    }
    assert all(rows[program][0].isdigit() for program in [*PROGRAMS, "conan", "scons"])


def test_doctor_says_how_to_get_what_is_missing(machine):
    done = deploy("doctor", env=machine, expect=1)
    assert done.stdout.count("missing") == 2
    assert "apt-get install -y --no-install-recommends ninja-build qemu-user" in done.stdout


def test_build_names_all_missing_tools_before_any_work(machine, tmp_path):
    old = tmp_path / "out" / "armnn-run"
    old.parent.mkdir()
    old.write_text("not ours, so it stays")
    arguments = ["--target", WANDBOARD, "--out", old.parent, "--install-tools"]
    done = deploy("build", *arguments, env=machine, expect=2)
    assert "ninja is missing" in done.stderr
    assert "qemu-arm is missing" in done.stderr
    assert "apt-get install -y --no-install-recommends ninja-build qemu-user" in done.stderr
    assert [path.name for path in old.parent.iterdir()] == ["armnn-run"]
    assert not (tmp_path / "cache" / "conan").exists()
