"""A program that is broken on purpose after its check is refused by the build's own proof."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from armnn_deploy.build import preparation
from armnn_deploy.cli.main import main
from armnn_deploy.libraries.pinned.cuts import Rules
from armnn_deploy.link.plan import Argument
from support.models import Net
from support.tool import WANDBOARD

# One unit in the last place: far inside any tolerance.
OFF_BY_A_BIT = """
#include <cmath>
extern "C" float __real_expf(float);
extern "C" float __wrap_expf(float x) { return std::nextafter(__real_expf(x), INFINITY); }
"""


@pytest.fixture
def refused(tmp_path):
    """Builds for a model in this process, where a step can be replaced. Returns the summary."""

    def build(*options):
        net = Net("float32")
        x = net.conv(net.input(1, 8, 8, 3), 4)
        (tmp_path / "m.tflite").write_bytes(net.finish(net.op("EXP", [x], net.like(x))))
        out = tmp_path / "out"
        call = ["build", "--target", WANDBOARD, "--model", tmp_path / "m.tflite", "--out", out]
        done = CliRunner().invoke(main, [*map(str, call), *options, "--package"])
        assert done.exit_code == 1, done.output
        assert (out / "armnn-run.failed").exists()
        assert not (out / "armnn-run").exists()
        assert not list(out.glob("*.tar.gz"))
        assert "bit for bit" not in done.stdout
        return done.stdout

    return build


def linking_also(monkeypatch, source, *words):
    right = preparation.Preparation.plan

    def plan(self):
        plan, unit = right(self), self.planner.compiler.generated("generated/broken.cpp")
        (binary,) = plan.binaries
        arguments = (Argument((unit.object, *words), "the fault"), *binary.arguments)
        return replace(
            plan,
            generated=plan.generated | {unit.source: source},
            compilations=(*plan.compilations, unit),
            binaries=(replace(binary, arguments=arguments),),
        )

    monkeypatch.setattr(preparation.Preparation, "plan", plan)


def test_a_rule_that_cuts_too_much(refused, monkeypatch):
    monkeypatch.setattr(Rules, "profiling", lambda _, name: "exp" if "NeonExp" in name else None)
    summary = refused()
    assert "proof-failed" in summary
    assert "lacks exp" in summary


def test_results_that_differ_in_their_last_bit(refused, monkeypatch):
    linking_also(monkeypatch, OFF_BY_A_BIT, "-Wl,--wrap=expf")
    assert "its outputs are not those of the full runner" in refused("--backends", "CpuRef")


def test_a_placement_that_is_not_the_checked_one(refused, monkeypatch):
    right = preparation.model_files

    def misplaced(models, embedded):
        return right([replace(it, placement={1: "CpuRef"}) for it in models], embedded)

    monkeypatch.setattr(preparation, "model_files", misplaced)
    assert "its layers or their backends are not those" in refused("--no-prune")


def test_a_program_that_dies_before_main(refused, monkeypatch):
    linking_also(monkeypatch, "#include <unistd.h>\nstatic int dies = (_exit(7), 0);")
    summary = refused("--no-prune")
    assert "--list-backends exited with status 7" in summary
    assert "--self-test exited with status 7" in summary
