"""What a program learns of the CPU under QEMU. tests/e2e/test_cores.py has what ACL makes of it."""

import os
import shutil
import subprocess

import pytest

from armnn_deploy.device.qemu import Qemu
from armnn_deploy.device.shown_cpu import cpu_files, shown_core
from armnn_deploy.ship.sdk_files import render_sdk_files
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.debian import unpacked
from support.tool import PI3, WANDBOARD, by_default, run

pytestmark = pytest.mark.usefixtures("own_cache")

CPUS = "/sys/devices/system/cpu"
# For each argument, prints the file that realpath leads to. %d is the CPU that it runs on.
SHOW = r"""
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** words) {
    for (int at = 1; at < count; ++at) {
        char name[4096];
        snprintf(name, sizeof name, words[at], sched_getcpu());
        FILE* file = fopen(realpath(name, NULL), "r");
        if (!file) return perror(name), 1;
        for (int byte; (byte = fgetc(file)) != EOF;) putchar(byte);
    }
}
"""
OWN_MIDR = f"{CPUS}/cpu%d/regs/identification/midr_el1"
A53 = "0x00000000410fd030\n"


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_HOME", str(tmp_path / "cache"))


def changed(name, **keys):
    return load_board(name).model_copy(update=keys)


def compiled(board, folder, *flags):
    command = [board.compiler, *flags, "-xc", "-", "-o", folder / "show"]
    subprocess.run(command, input=SHOW, text=True, check=True)
    return folder / "show"


def shown(qemu, program, *paths):
    return qemu.run(program, list(map(str, paths)), timeout=60).require().stdout


@pytest.fixture
def sysroot(tmp_path):
    """As Yocto's, it has folders that this machine has too, and those that it lies in."""
    root = tmp_path / "sys root [1]"
    for folder in ("usr/lib", "usr/share", "proc", "sys", "bin", tmp_path.relative_to("/")):
        (root / folder).mkdir(parents=True)
    for library in ("libc.so.6", "ld-linux-aarch64.so.1"):
        shutil.copy(f"/usr/aarch64-linux-gnu/lib/{library}", root / "usr/lib")
    (root / "lib").symlink_to("usr/lib")
    (root / "bin/[").touch()
    (root / "usr/share/labels").write_text("the board's\n")
    (tmp_path / "input").write_text("the user's\n")
    return root


@pytest.fixture(scope="module", params=by_default(1, ["installed", "trixie"]))
def qemu_arm(request):
    """Debian 13's writes /proc/cpuinfo itself."""
    if request.param == "installed":
        return "qemu-arm"
    host = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    return str(unpacked(request.param, host, "qemu-user") / "usr/bin/qemu-arm")


@pytest.mark.parametrize(("cpu", "part"), [("cortex-a9", "0xc09"), ("cortex-a53", "0xd03")])
def test_cpuinfo_names_the_boards_core_and_not_the_emulated_one(tmp_path, qemu_arm, cpu, part):
    board = changed(WANDBOARD, cpu=cpu)
    qemu = Qemu(board, emulator=(qemu_arm,))
    said = shown(qemu, compiled(board, tmp_path, "-static"), "/proc/cpuinfo")
    assert {it.split()[-1] for it in said.splitlines() if it.startswith("CPU part")} == {part}


def test_a_dynamic_program_finds_the_cpu_its_sysroot_and_the_users_files(tmp_path, sysroot):
    board = load_board(PI3)
    qemu, program = Qemu(board, sysroot), compiled(board, tmp_path)
    paths = (OWN_MIDR, f"{CPUS}/online", "/usr/share/labels", tmp_path / "input")
    assert shown(qemu, program, *paths) == f"{A53}0-3\nthe board's\nthe user's\n"
    (sysroot / "later").write_text("added")
    assert shown(qemu, program, "/later") == "added"


@pytest.mark.parametrize(("name", "named"), [(PI3, "midr_el1"), (WANDBOARD, "0xd03")])
def test_each_cpu_of_a_large_host_is_a_core_of_the_board(name, named):
    files = cpu_files(changed(name, cpu="cortex-a53"), 96)
    assert files["sys/devices/system/cpu/present"] == "0-95\n"
    assert str(files).count(named) == 96


def test_a_core_is_not_shown_whose_instructions_the_emulated_one_lacks():
    assert shown_core(changed(PI3, cpu="cortex-a55")).part == 0xD03
    assert shown_core(changed(PI3, cpu="cortex-a55", qemu_cpu="cortex-a76")).part == 0xD05
    assert shown_core(changed(PI3, cpu="cortex-a73")).part == 0xD09


def test_an_sdks_emulator_shows_the_same(tmp_path, sysroot):
    target = probe_target(changed(PI3, cores=1, sysroot=sysroot))
    toolchain = render_sdk_files(target, "23.08", [], has_shared_library=False)["toolchain.cmake"]
    script = f"{toolchain}execute_process(COMMAND ${{CMAKE_CROSSCOMPILING_EMULATOR}} ${{CALL}})\n"
    (tmp_path / "script.cmake").write_text(script)
    call = f"-DCALL={compiled(target.board, tmp_path)};{OWN_MIDR};/usr/share/labels"
    on_last_cpu = ("taskset", "-c", str(max(os.sched_getaffinity(0))))
    for _ in range(2):  # the second removes the first's links, and not what they lead to
        said = run(*on_last_cpu, "cmake", call, "-P", "script.cmake", cwd=tmp_path)
        assert said == f"{A53}the board's\n"
