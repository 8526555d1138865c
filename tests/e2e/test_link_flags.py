"""`link_flags` that ask for another kind of program are honoured, or the user is told."""

import pytest

from armnn_deploy.elf.file import Elf, Kind
from support.projects import add_lines
from support.tool import WANDBOARD, deploy

MAIN = """
#include <armnn_deploy/model.hpp>
#include <cstdio>
int main() { std::fputs(armnn_deploy::Model::Backends().at(0).c_str(), stdout); }
"""


def project_with(link_flags, folder):
    deploy("init", folder / "app", "--target", "host")
    add_lines(folder / "app", f'link_flags = "{link_flags}"', 'backends = "CpuRef"')
    (folder / "app/src/main.cpp").write_text(MAIN)
    return folder / "app"


def test_a_static_pie_is_static_and_position_independent(tmp_path):
    project = project_with("-static-pie", tmp_path)
    summary = deploy("build", cwd=project).stdout
    assert "CpuRef registered" in summary and "warning" not in summary
    program = Elf.open(project / "out/host/app")
    assert (program.kind, program.dependencies.is_pie) == (Kind.STATIC, True)
    assert deploy("run", cwd=project).stdout == "CpuRef"


@pytest.mark.slow
def test_a_plain_pie_still_builds_and_is_said_to_have_no_effect(tmp_path):
    project = project_with("-pie", tmp_path)
    assert "-pie has no effect" in deploy("build", cwd=project).stdout
    assert not Elf.open(project / "out/host/app").dependencies.is_pie


@pytest.mark.parametrize(
    ("flags", "options", "reason"),
    [
        ("-static-pie", ["--target", WANDBOARD], "has no rcrt1.o"),
        ("--static-pie", ["--shared"], "contradicts --shared"),
        ("-static-pie -static", [], "contradicts -static"),
        ("-static-pie -no-pie", [], "contradicts -no-pie"),
        ("-static-pie -fsanitize=address", [], "contradicts -fsanitize=address"),
    ],
)
def test_a_static_pie_that_cannot_be_made_is_refused(tmp_path, flags, options, reason):
    assert reason in deploy("build", *options, cwd=project_with(flags, tmp_path), expect=2).stderr
