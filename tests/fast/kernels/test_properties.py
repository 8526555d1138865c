"""Each kernel against its definition, on each emulated CPU. `properties/` has the details."""

import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from support.debian import compiler_of_2021
from support.tool import ROOT, by_default, emulate

_ANY_TYPE = [
    *("conv", "dense", "depthwise", "transposed", "pool", "sum", "softmax", "bilinear", "nearest"),
    *("add", "mul", "arithmetic", "curve", "clamp", "convert", "move"),
]
EVERY_KERNEL = [
    *((family, dtype) for family in _ANY_TYPE for dtype in ("int8", "uint8", "float32")),
    *((family, "float32") for family in ("winograd", "hybrid", "matmul", "div")),
    *((family, "int16") for family in ("convert", "move")),
    ("matmul", "int8"),
]


@dataclass(frozen=True)
class Cpu:
    name: str
    folder: str
    triple: str
    flags: tuple[str, ...]

    def compiler(self, name):
        return ["clang++", f"--target={self.triple}"] if name == "clang" else [f"{self.triple}-g++"]


A9 = Cpu("cortex-a9", "armv7", "arm-linux-gnueabihf", ("-mcpu=cortex-a9", "-mfpu=neon"))
A53 = Cpu("cortex-a53", "aarch64", "aarch64-linux-gnu", ())
A76 = Cpu("cortex-a76", "aarch64", "aarch64-linux-gnu", ("-march=armv8.2-a+dotprod",))


def compile_properties(folder, cpu, compiler, *more):
    kernels, program = ROOT / "kernels", folder / "properties"
    sources = [*kernels.glob("common/*.cpp"), *kernels.glob(f"{cpu.folder}/*.S")]
    sources.append(Path(__file__).parent / "properties/main.cpp")
    flags = ["-std=c++17", "-O2", "-fPIC", "-static", *cpu.flags, *more, f"-I{kernels}"]
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-psabi"]
    subprocess.run([*compiler, *flags, *warnings, *sources, "-o", program], check=True)
    return program


def assert_agrees(program, cpu, family, dtype, cases):
    done = emulate(program, family, dtype, cases, cpu=cpu.name, arch=cpu.triple.split("-")[0])
    last_lines = done.stdout.splitlines()[-2:]
    assert done.returncode == 0, (family, dtype, last_lines, done.stderr)
    assert done.stdout.count("seed ") == cases


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @cache
    def program(cpu, compiler):
        return compile_properties(tmp_path_factory.mktemp("kernels"), cpu, cpu.compiler(compiler))

    return program


# Between them, these three take in every inner loop and both compilers.
@pytest.mark.parametrize(("family", "dtype"), EVERY_KERNEL)
@pytest.mark.parametrize(
    ("cpu", "compiler"), [(A9, "gcc"), (A53, "gcc"), (A76, "clang")], ids=["A9", "A53", "A76"]
)
def test_kernel_agrees_with_its_definition(built, request, cpu, compiler, family, dtype):
    cases = 1500 if request.config.getoption("--all") else 250
    assert_agrees(built(cpu, compiler), cpu, family, dtype, cases)


_OTHER_BUILDS = {
    "A9, small": (A9, "gcc", "-mthumb", "-Os", "-fno-omit-frame-pointer"),
    "A9, fast": (A9, "gcc", "-marm", "-O3"),
    "A9, clang": (A9, "clang"),
    "A53, clang": (A53, "clang"),
    "A76, protected": (A76, "gcc", "-mbranch-protection=standard"),
}


@pytest.mark.parametrize("name", by_default(0, _OTHER_BUILDS))
def test_the_kernels_survive_other_compilers_and_flags(tmp_path, name):
    cpu, compiler, *flags = _OTHER_BUILDS[name]
    program = compile_properties(tmp_path, cpu, cpu.compiler(compiler), *flags)
    for family, dtype in EVERY_KERNEL:
        assert_agrees(program, cpu, family, dtype, 60)


@pytest.mark.old_toolchain
@pytest.mark.parametrize("name", by_default(1, ["A9, small", "A9, fast"]))
def test_the_kernels_survive_gcc_10(tmp_path, name):
    program = compile_properties(tmp_path, A9, [compiler_of_2021()], *_OTHER_BUILDS[name][2:])
    for family, dtype in EVERY_KERNEL:
        assert_agrees(program, A9, family, dtype, 60)
