import platform
import subprocess

import pytest

from armnn_deploy.base.errors import DeployError
from armnn_deploy.device import counting
from armnn_deploy.device.counting import InstructionCounter
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.elf.file import Elf
from armnn_deploy.target.board import load_board
from support.debian import unpacked
from support.tool import WANDBOARD

# spin THREADS TURNS: each thread goes TURNS times round a loop of two instructions.
SPIN = r"""
#include <pthread.h>
#include <stdlib.h>

__attribute__((noinline)) void* spin(void* turns) {
    __asm__ volatile("nop\n 1: subs %0, #1\n bne 1b" : "+r"(turns) : : "cc");
    return turns;
}

int main(int argc, char** argv) {
    if (argc != 3) return 7;
    int count = atoi(argv[1]);
    pthread_t threads[4];
    for (int i = 0; i < count; ++i) pthread_create(&threads[i], 0, spin, (void*)atoi(argv[2]));
    for (int i = 0; i < count; ++i) pthread_join(threads[i], 0);
    spin((void*)1000);
    spin((void*)1);
}
"""


@pytest.fixture(scope="module")
def spin(tmp_path_factory):
    program = tmp_path_factory.mktemp("spin") / "spin"
    command = ["arm-linux-gnueabihf-gcc", "-O2", "-static", "-pthread", "-xc", "-", "-o", program]
    subprocess.run(command, input=SPIN, text=True, check=True)
    return program


def count(program, *arguments, marks=()):
    counter = InstructionCounter(Qemu(load_board(WANDBOARD)), marks)
    counter.run(program, list(map(str, arguments)), timeout=120).require()
    return counter


def address_of_spin(program):
    return next(symbol.value for symbol in Elf.open(program).symbols if symbol.name == "spin")


def test_a_known_loop_is_counted(spin):
    extra = count(spin, 1, 3_000_000).total - count(spin, 1, 1_000_000).total
    assert extra == pytest.approx(4_000_000, abs=200)


def test_fixed_work_counts_the_same_on_one_thread_and_on_four(spin):
    one, four = count(spin, 1, 40_000_000).total, count(spin, 4, 10_000_000).total
    assert 0 < four - one < 10_000  # what three more threads take to start and end


def test_marks_divide_the_count(spin):
    address = address_of_spin(spin)
    *_, (where, before), (_, after) = count(spin, 0, 0, marks=[address]).arrivals
    assert where == address & ~1
    assert 2000 < after - before < 2010


def test_a_program_that_fails_has_no_count(spin):
    with pytest.raises(DeployError, match="spin exited with status 7"):
        count(spin)


def test_a_comma_in_a_path_is_not_an_option(spin, tmp_path, monkeypatch):
    folder = tmp_path / "a,b=c"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    assert count(spin, 0, 0).total > 2000


def test_a_qemu_without_plugins_gives_way_to_one_with_them(spin, monkeypatch):
    here = count(spin, 0, 0, marks=[address_of_spin(spin)]).arrivals
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    static = unpacked("trixie", architecture, "qemu-user") / "usr/bin"
    monkeypatch.setenv("PATH", str(static), prepend=":")
    monkeypatch.setattr(counting, "_emulator", counting._emulator.__wrapped__)  # not remembered
    counted = count(spin, 0, 0, marks=[address_of_spin(spin)])
    assert any("bookworm" in word for word in counted.run(spin, [], timeout=120).command)
    assert counted.arrivals[1][1] - counted.arrivals[0][1] == here[1][1] - here[0][1]


@pytest.mark.parametrize("interface", counting._INTERFACES)
def test_the_callbacks_fit_each_version_of_the_plugin_api(interface):
    flags = ["-fsyntax-only", "-Wall", "-Werror", f"-DPLUGIN_API_VERSION={interface}"]
    subprocess.run(["cc", *flags, *counting._PLUGINS.glob("*.c")], check=True)


def test_a_qemu_that_takes_none_of_our_versions_is_quoted(monkeypatch):
    emulator = counting._emulator("qemu-arm")
    monkeypatch.setattr(counting, "_INTERFACES", (99,))
    with pytest.raises(DeployError, match="requires API version 99"):
        counting._interface.__wrapped__(emulator)


# It holds 2 MiB, then 3 MiB, and never touches another 16.
HOLD = r"""
#include <stdlib.h>
#include <string.h>

int main(void) {
    char* volatile memory = malloc(16 << 20);
    for (int size = 2 << 20; size <= 3 << 20; size += 1 << 20) {
        memory = malloc(size);
        memset(memory, 1, size);
        free(memory);
    }
}
"""


@pytest.mark.parametrize("name", [WANDBOARD, "aarch64-raspberrypi4"])
def test_the_peak_is_of_memory_that_is_in_use_at_once(tmp_path, name):
    board, program = load_board(name), tmp_path / "hold"
    command = [board.compiler, "-static", "-xc", "-", "-o", program]
    subprocess.run(command, input=HOLD, text=True, check=True)
    counter = InstructionCounter(Qemu(board), watches_memory=True)
    counter.run(program, [], timeout=120).require()
    assert counter.peak_memory == pytest.approx(3 << 20, rel=0.1)
