"""Each kernel against its definition, on an emulated Cortex-A9. `properties/` has the details."""

import subprocess
from pathlib import Path

import pytest

from support.debian import compiler_of_2021
from support.tool import ROOT, by_default, emulate

FAMILIES = ["conv", "dense", "depthwise", "pool", "add", "softmax", "curve", "clamp", "copy"]
EVERY_KERNEL = [
    ("winograd", "float32"),
    ("mul", "int8"),
    ("mul", "uint8"),
    *((family, dtype) for family in FAMILIES for dtype in ("int8", "uint8", "float32")),
]


def compile_properties(folder, compiler="arm-linux-gnueabihf-g++", *more):
    sources = [*(ROOT / "kernels").glob("*.cpp"), Path(__file__).parent / "properties/main.cpp"]
    flags = ["-std=c++17", "-O2", "-fPIC", "-mcpu=cortex-a9", "-mfpu=neon", "-static", *more]
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-psabi"]
    program = folder / "properties"
    command = [compiler, *flags, *warnings, f"-I{ROOT / 'kernels'}", *sources, "-o", program]
    subprocess.run(command, check=True)
    return program


def assert_agrees(program, family, dtype, cases):
    done = emulate(program, family, dtype, cases)
    last_lines = done.stdout.splitlines()[-2:]
    assert done.returncode == 0, (family, dtype, last_lines, done.stderr)
    assert done.stdout.count("seed ") == cases


@pytest.fixture(scope="module")
def properties(tmp_path_factory):
    return compile_properties(tmp_path_factory.mktemp("kernels"))


@pytest.mark.parametrize(("family", "dtype"), EVERY_KERNEL)
def test_kernel_agrees_with_its_definition(properties, family, dtype):
    assert_agrees(properties, family, dtype, 1500)


@pytest.mark.parametrize(
    "flags",
    by_default(1, [("-mthumb", "-Os", "-fno-omit-frame-pointer"), ("-marm", "-O3")]),
    ids=" ".join,
)
@pytest.mark.parametrize(
    "old", [False, pytest.param(True, marks=pytest.mark.old_toolchain)], ids=["installed", "GCC 10"]
)
def test_the_assembly_survives_other_compilers_and_flags(tmp_path, old, flags):
    compiler = compiler_of_2021() if old else "arm-linux-gnueabihf-g++"
    program = compile_properties(tmp_path, compiler, *flags)
    for family, dtype in EVERY_KERNEL:
        assert_agrees(program, family, dtype, 60)
