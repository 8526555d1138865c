import shlex
import shutil
import subprocess

import pytest

from armnn_deploy.audit.auditing import audit_file
from support.binaries import LINKERS, Workshop, call
from support.tool import deploy

NPU = "AcmeNeuralProcessor9"
NEEDING = """
#include "miniature.hpp"
static int x = (armnn::BackendRegistryInstance().Register("Mine", {}), %s);"""


@pytest.fixture(scope="module")
def archives(miniature):
    """In two folders, one with a space, and with every member of the second under one name."""
    vendor = miniature.folder / "vendor sdk"
    for name in ("npu_backend", "npu_glue"):
        (vendor / name).mkdir(parents=True)
        shutil.copy(miniature.folder / f"{name}.o", vendor / name / "same.o")
    return [
        miniature.archive("libbase.a", "registry.o", "ref_backend.o", "ref_registrar.o"),
        miniature.archive("vendor sdk/libnpu.a", *sorted(vendor.glob("*/same.o"))),
    ]


@pytest.mark.parametrize(
    ("linker", "options", "expected"),
    [
        *((linker, [], {"CpuRef", NPU}) for linker in LINKERS),
        ("bfd", ["--backends", NPU], {NPU}),
    ],
)
def test_the_printed_arguments_mend_the_link(
    miniature, archives, tmp_path, linker, options, expected
):
    printed = deploy("fix-link", *archives, "--out", tmp_path, *options, env={"PATH": ""}).stdout
    (arguments := tmp_path / "arguments").write_text(printed)
    program = miniature.link("mended", "-static", "main.o", f"@{arguments}", linker=linker)
    assert set(miniature.run(program).stdout.split()) == expected
    members = call(miniature.tool("ar"), "t", tmp_path / "libarmnn-registrars.a").split()
    assert len(members) == len(expected)
    assert "-lpthread" not in printed


def test_a_backend_in_two_archives_is_taken_once(miniature, archives, tmp_path):
    done = deploy("fix-link", *archives, miniature.folder / "libarmnn.a", "--out", tmp_path)
    assert done.stderr.count("Took") == done.stderr.count("Left out a second") == 2


def test_refusals_write_nothing(miniature, archives, tmp_path):
    for arguments, said in [
        ([*archives, "--backends", "cpuref"], "Did you mean CpuRef?"),
        ([miniature.archive("libnone.a", "registry.o")], "no member of these archives registers"),
        ([miniature.folder / "main.o"], "is not an archive"),
    ]:
        assert said in deploy("fix-link", *arguments, "--out", tmp_path / "out", expect=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("machine", "flags", "named"),
    [("aarch64", (), "built for aarch64"), ("arm", ("-mfloat-abi=softfp",), "soft-float ABI")],
)
def test_an_archive_that_does_not_fit_is_named(
    miniature, archives, tmp_path, machine, flags, named
):
    other = Workshop(tmp_path, machine, flags)
    stranger = other.archive(
        "libother.a", other.compile("o.o", "float Half(float x) { return x; }")
    )
    said = deploy("fix-link", *archives, stranger, "--out", tmp_path).stderr
    assert "warning" in said and named in said and "libother.a" in said

    user = miniature.compile("user.o", "float Half(float); " + NEEDING % "Half(1)")
    needing = miniature.archive("libuser.a", user)
    said = deploy("fix-link", *archives, needing, stranger, "--out", tmp_path, expect=2).stderr
    assert named in said and "libother.a" in said


@pytest.mark.parametrize(
    ("declared", "named"),
    [
        ("namespace arm_compute { int f(); } using arm_compute::f;", "the Compute Library"),
        ("namespace acme { int f(); } using acme::f;", "acme::f"),
        ('extern "C" int npu_open(); auto f = npu_open;', "npu_open"),
        ('#include <cmath>\nint f() { return std::stoi(getenv("N")) + std::sin(rand()); }', None),
    ],
)
def test_a_missing_library_is_named(miniature, archives, tmp_path, declared, named):
    user = miniature.compile("user.o", f"#include <string>\n{declared}\n{NEEDING % 'f()'}")
    done = deploy("fix-link", *archives, miniature.archive("libuser.a", user), "--out", tmp_path)
    assert named in done.stderr if named else "warning" not in done.stderr
    link = [miniature.tool("g++"), "-static", "main.o", *shlex.split(done.stdout), "-o", "linked"]
    assert subprocess.run(link, cwd=miniature.folder, capture_output=True).returncode == bool(named)


def test_an_archive_without_an_index_is_named(miniature, archives, tmp_path):
    bare = miniature.archive("libbare.a", "main.o", how="qcS")
    assert "ranlib" in deploy("fix-link", *archives, bare, "--out", tmp_path).stderr


def test_the_audits_fix_can_be_pasted(miniature, tmp_path):
    def linked_with(arguments):
        return miniature.link("pasted", "-static", "-Wl,-Map=pasted.map", "main.o", *arguments)

    archive = miniature.folder / "libarmnn.a"
    first = deploy("fix-link", archive, "--backends", "CpuRef", "--out", tmp_path).stdout
    (finding,) = audit_file(linked_with(shlex.split(first))).findings
    second = deploy(*shlex.split(finding.fix, comments=True)[1:], cwd=tmp_path).stdout
    assert set(miniature.run(linked_with(shlex.split(second))).stdout.split()) == {"CpuRef", NPU}
