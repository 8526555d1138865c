"""The rules about the board, the C library, the stack and the size."""

import shutil
import signal

import pytest

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.target.board import load_board
from support.binaries import LINKERS, Workshop, findings, json_report
from support.boards import board_file
from support.tool import WANDBOARD

BOARD = load_board(WANDBOARD)
FUSED = "float Fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }"
MAIN = "float Fused(float, float, float); int main(int n, char**) { return Fused(n, n, -1); }"


def cpu_findings(path, severity, **options):
    result = audit_file(path, board=options.pop("board", BOARD), **options)
    return [each.message for each in findings(result, "cpu-mismatch") if each.severity == severity]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("-mfpu=neon", None),
        ("-mcpu=cortex-a9 -mfpu=neon-fp16", None),
        ("-mfpu=vfpv4", "VFPv4"),
        ("-mfpu=neon-vfpv4", "fused multiply-add"),
        ("-march=armv8-a+simd", "Armv8"),
        ("-mcpu=cortex-a7 -mfpu=neon", "integer division"),
        ("-mfloat-abi=softfp", "soft-float ABI"),
    ],
)
def test_what_an_object_needs(workshop, flags, named):
    errors = cpu_findings(workshop.compile("fused.o", FUSED, *flags.split()), "error")
    assert [named in message and "fused.o" in message for message in errors] == [True] * bool(named)


def test_a_better_board_runs_vfpv4(workshop, tmp_path):
    better = load_board(str(board_file(tmp_path / "a7.toml", cpu="cortex-a7", fpu="neon-vfpv4")))
    fused = workshop.compile("fused.o", FUSED, "-mcpu=cortex-a7", "-mfpu=neon-vfpv4")
    assert not cpu_findings(fused, "error", board=better)


@pytest.mark.parametrize("linker", LINKERS)
def test_vfpv4_in_a_linked_program_never_passes_in_silence(workshop, linker):
    workshop.archive("libfused.a", workshop.compile("fused.o", FUSED, "-mfpu=vfpv4"))
    workshop.compile("main.o", MAIN)
    program = workshop.link(
        "app", "-static", "-Wl,-Map=app.map", "main.o", "libfused.a", linker=linker
    )
    assert workshop.run(program).returncode == -signal.SIGILL
    assert any("libfused.a(fused.o)" in message for message in cpu_findings(program, "error"))

    bare = workshop.stripped(program)
    if linker in ("lld", "mold"):
        assert cpu_findings(bare, "error") or linker in cpu_findings(bare, "warning")[0]
        elsewhere = cpu_findings(program, "warning", link_folder=bare.parent)
        assert "libfused.a" in elsewhere[0]
    else:
        assert "VFPv4" in cpu_findings(bare, "error")[0]


def test_glibcs_own_neon_routines_are_no_fault(program):
    assert audit_file(program, board=BOARD).findings == ()


def test_members_for_another_machine_are_named(workshop, tmp_path):
    good = [workshop.compile(f"{name}.o", FUSED) for name in "ab"]
    stray = Workshop(tmp_path, "aarch64").compile("stray.o", FUSED)
    archive = workshop.archive("libmixed.a", *good, stray, how="qcS")
    for board in (BOARD, None):
        (message,) = cpu_findings(archive, "error", board=board)
        assert "aarch64" in message and "libmixed.a(stray.o)" in message and "a.o" not in message


def test_libc_too_new(workshop, tmp_path):
    source = """#include <filesystem>
        #include <sys/random.h>
        int main(int n, char** v) { std::filesystem::current_path(); return getrandom(v, n, 0); }"""
    program = workshop.link("app", workshop.compile("app.o", source))
    old = load_board(str(board_file(tmp_path / "old.toml", glibc="2.24", glibcxx="3.4.22")))
    c, cxx = findings(audit_file(program, board=old), "libc-too-new")
    assert "GLIBC_2.25 for getrandom" in c.message
    assert "GLIBCXX_3.4.26" in cxx.message and "std::filesystem::current_path" in cxx.message

    (note,) = findings(audit_file(program, board=BOARD), "libc-too-new")
    assert note.severity == "note"
    own = workshop.library("libc.so.6").parents[1]
    assert not findings(audit_file(program, board=BOARD, sysroot=own), "libc-too-new")


@pytest.mark.parametrize(
    ("library", "version"),
    [
        ("libm.so.6", "GLIBC_2.29"),
        ("libstdc++.so.6", "CXXABI_1.3.13"),
        ("libstdc++.so.6", "CXXABI_ARM_1.3.3"),
        ("libgcc_s.so.1", "GCC_3.5"),
    ],
)
def test_each_version_is_held_against_its_own_library(workshop, tmp_path, library, version):
    source = """#include <cmath>
        #include <exception>
        #include <string>
        static std::string text;
        int main(int n, char**) { auto e = std::current_exception(); return std::exp(n) / n; }"""
    program = workshop.link(
        "app", workshop.compile("app.o", source + "int f(int a) { return 9 / a; }")
    )
    (lib := tmp_path / "root/lib").mkdir(parents=True)
    for name in (
        "ld-linux-armhf.so.3",
        "libc.so.6",
        "libm.so.6",
        "libstdc++.so.6",
        "libgcc_s.so.1",
    ):
        shutil.copy(workshop.library(name), lib / name)
    assert not findings(audit_file(program, sysroot=lib.parent), "libc-too-new")

    older = version[:-1] + "_"
    (lib / library).write_bytes(
        (lib / library).read_bytes().replace(f"{version}\0".encode(), f"{older}\0".encode())
    )
    assert f"`{version}' not found" in workshop.run(program, sysroot=lib.parent).stderr
    (finding,) = findings(audit_file(program, sysroot=lib.parent), "libc-too-new")
    assert library in finding.message and f"needs {version} for" in finding.message


def test_a_boards_glibcxx_decides_on_cxxabi(workshop, tmp_path):
    source = "#include <exception>\nint main() { return bool(std::current_exception()); }"
    program = workshop.link("app", workshop.compile("app.o", source))
    for glibcxx, too_new in (("3.4.28", True), ("3.4.29", False)):
        board = load_board(str(board_file(tmp_path / "b.toml", glibc="2.99", glibcxx=glibcxx)))
        found = findings(audit_file(program, board=board), "libc-too-new")
        assert ["CXXABI_1.3.13" in each.message for each in found] == [True] * too_new


def test_only_calls_from_outside_libc_count_as_dlopen(workshop, program):
    source = """#include <dlfcn.h>
        #include <netdb.h>
        [[gnu::noipa]] bool LoadPlugin(char* name) { return dlopen(name, RTLD_NOW); }
        int main(int, char** v) { return LoadPlugin(*v) + getaddrinfo(*v, 0, 0, 0); }"""
    app = workshop.link("app", "-static", workshop.compile("app.o", source))
    messages = sorted(
        each.message.partition(".")[0] for each in findings(audit_file(app), "static-dlopen")
    )
    assert messages == ["LoadPlugin calls dlopen", "main calls getaddrinfo"]
    assert (
        "name service" in findings(audit_file(workshop.stripped(app)), "static-dlopen")[0].message
    )
    assert not findings(audit_file(program), "static-dlopen")


def test_threads_on_a_new_glibc_need_no_cure(workshop):
    source = "#include <thread>\nint main() { std::thread([] {}).join(); }"
    app = workshop.link("app", "-static", workshop.compile("app.o", source))
    assert workshop.run(app).returncode == 0
    assert audit_file(app).ok and audit_file(workshop.stripped(app)).ok


@pytest.mark.parametrize(
    ("link", "option", "rules"),
    [
        ("-static", "--static", []),
        ("-pie", "--static", ["not-static"]),
        ("-Wl,-z,execstack", "--max-size=1MB", ["executable-stack"]),
        ("-static", "--max-size=100k", ["size-budget"]),
    ],
)
def test_expectations(workshop, link, option, rules):
    app = workshop.link("app", link, workshop.compile("app.o", "int main() {}"))
    assert [each["rule"] for each in json_report("audit", app, option)["findings"]] == rules


def test_a_static_pie_is_static(tmp_path):
    shop = Workshop(tmp_path, "aarch64")
    assert audit_file(
        shop.link("app", "-static-pie", shop.compile("app.o", "int main() {}")), static=True
    ).ok
