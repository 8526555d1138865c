"""`build` on the real libraries, as a user runs it."""

import json
import os
import shutil

import pytest
from elftools.elf.elffile import ELFFile

from armnn_deploy.base.locations import cache_home
from support.agreement import assert_agrees_with_litert
from support.boards import board_file
from support.models import Net
from support.realistic import and_generated, realistic_model
from support.tool import NO_NEON, ROOT, WANDBOARD, deploy, emulate

BOTH = ["CpuAcc", "CpuRef"]


def backends_of(program, **options):
    done = emulate(program, "--list-backends", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def audit_beside(program):
    return json.loads(program.with_name("audit.json").read_text())


def small_model(dtype):
    net = Net(dtype, seed=1)
    x = net.pool(net.depthwise(net.conv(net.input(1, 12, 12, 3), 8, activation="RELU")))
    return net.finish(net.dense(x, 5))


def test_the_main_job_gives_one_small_static_proven_program(built):
    program = built()
    assert backends_of(program) == BOTH
    assert program.stat().st_size <= 5_200_000
    with program.open("rb") as stream:
        elf = ELFFile(stream)
        assert not {"PT_INTERP", "PT_DYNAMIC"} & {
            segment["p_type"] for segment in elf.iter_segments()
        }
        assert elf.get_section_by_name(".symtab") is None
    audit = audit_beside(program)
    assert audit["ok"]
    assert {name: state["status"] for name, state in audit["backends"].items()} == dict.fromkeys(
        BOTH, "registered"
    )
    assert sorted(path.name for path in program.parent.iterdir()) == [
        *(".armnn-deploy.json", "NOTICES.txt", "armnn-run", "armnn-run.debug", "armnn-run.map"),
        *("audit.html", "audit.json", "compile_commands.json"),
    ]


def test_the_notices_name_all_that_is_linked(built):
    notices = built().with_name("NOTICES.txt").read_text()
    for name in (
        "armnn 23.08",
        "arm-compute-library",
        "flatbuffers",
        "fmt/",
        "half/",
        "GNU C Library",
    ):
        assert name in notices
    assert "Permission is hereby granted" in notices
    assert "Apache License" in notices


@pytest.mark.parametrize("backend", BOTH)
@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
def test_a_generated_model_agrees_with_litert(built, tmp_path, dtype, backend):
    assert_agrees_with_litert(built(), small_model(dtype), tmp_path, "--backends", backend)


@pytest.mark.parametrize("backend", BOTH)
@pytest.mark.parametrize("name", and_generated("resnet8_f32", "vww_int8"))
def test_a_realistic_model_agrees_with_litert(built, tmp_path, name, backend):
    model = realistic_model(name, tmp_path).read_bytes()
    assert_agrees_with_litert(built(), model, tmp_path, "--backends", backend)


@pytest.mark.parametrize("backend", BOTH)
def test_one_backend_alone_is_smaller_and_logs_nothing(built, backend):
    program = built("--backends", backend)
    assert backends_of(program) == [backend]
    assert program.stat().st_size < built().stat().st_size
    assert emulate(program, "--self-test").stdout == f"{backend}: self-test passed\n"


def test_a_plain_link_reproduces_the_report(built):
    program = built("--link", "plain", expect=1)
    assert "registrar-missing" in {finding["rule"] for finding in audit_beside(program)["findings"]}
    assert backends_of(program) == []
    run = emulate(program, "--self-test")
    assert run.returncode == 1
    assert "Current platform provides []" in run.stderr


def test_a_whole_archive_link_works_and_is_larger(built):
    program = built("--link", "whole-archive")
    assert backends_of(program) == BOTH
    assert program.stat().st_size > built("--stock-kernels").stat().st_size


def test_a_shared_build_can_be_moved_and_behaves_as_the_static_one(built, tmp_path):
    moved = shutil.copytree(built("--shared").parent, tmp_path / "moved") / "armnn-run"
    assert audit_beside(moved)["ok"]
    for arguments in (["--list-backends"], ["--self-test"]):
        shared, static = emulate(moved, *arguments), emulate(built(), *arguments)
        assert (shared.returncode, shared.stdout, shared.stderr) == (
            0,
            static.stdout,
            static.stderr,
        )
    assert_agrees_with_litert(moved, small_model("int8"), tmp_path)


def test_a_cpu_that_lacks_what_the_board_file_promised_is_named_as_the_cause(built):
    run = emulate(built(), "--self-test", "--backends", "CpuAcc", cpu=NO_NEON)
    assert run.returncode > 0
    assert "an instruction that this CPU lacks" in run.stderr


def test_a_name_in_the_file_is_no_proof(built, tmp_path):
    program = shutil.copy(built(), tmp_path)
    with open(program, "r+b") as stream:  # noqa: PTH123
        slots = ELFFile(stream).get_section_by_name(".init_array")
        harmless = slots.data()[-4:]
        stream.seek(slots["sh_offset"])
        stream.write(harmless * (slots["sh_size"] // 4))
    done = deploy("audit", program, "--require", "CpuAcc,CpuRef", "--format", "json", expect=1)
    assert {state["status"] for state in json.loads(done.stdout)["backends"].values()} == {
        "missing"
    }


def test_a_repeat_does_nothing_and_other_choices_rebuild_no_library(built, tmp_path):
    built()
    out = tmp_path / "Größe mit Lücken"
    command = ["build", "--target", WANDBOARD, "--out", out]
    assert "Building" not in deploy(*command, "--backends", "cpuref", "--shared").stderr
    assert "Building" not in deploy(*command).stderr
    assert not list(out.glob("*.so*"))
    assert (out / "armnn-run").read_bytes() == built().read_bytes()

    repeat = deploy(*command)
    assert (repeat.stdout.split(" /")[0], repeat.stderr) == ("Up to date", "")

    (out / "armnn-run").write_bytes(b"damaged")
    deploy(*command)
    assert (out / "armnn-run").read_bytes() == built().read_bytes()


def test_a_program_that_fails_its_proof_does_not_get_the_name(built, tmp_path):
    shutil.copytree(built().parent, tmp_path / "out")
    # ACL asks for the CPU's features, and the toolchain's probe does not.
    dies = "-Wl,--wrap=getauxval,--defsym=__wrap_getauxval=abort"
    board = board_file(tmp_path / "dies.toml", link_flags=[dies])
    done = deploy("build", "--target", board, "--out", tmp_path / "out", expect=1)
    assert "run-failed" in done.stdout
    assert not (tmp_path / "out/armnn-run").exists()
    assert (tmp_path / "out/armnn-run.previous").read_bytes() == built().read_bytes()


def test_no_path_of_this_machine_is_inside(built):
    for file in (built(), built().with_suffix(".debug"), built().with_suffix(".map")):
        for folder in (ROOT, cache_home(), built().parent):
            assert os.fsencode(f"{folder}/") not in file.read_bytes()


def test_an_unknown_backend_is_refused(tmp_path):
    done = deploy("build", "--target", WANDBOARD, "--backends", "CpuAc", cwd=tmp_path, expect=2)
    assert "Did you mean CpuAcc?" in done.stderr
