"""A C program against a pruned SDK with TFLite's interpreter, linked in each way that it offers."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from armnn_deploy.elf.file import Elf
from support import modern
from support.boards import board_file
from support.models import random_inputs, reference_interpreter
from support.tool import WANDBOARD, deploy, emulate, run

MODELS = {"wake": modern.wake_word("float32"), "keypoints": modern.keypoints()}
LIBRARY = "libtensorflowlite_c.so"
LISTS = """
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(Armnn 23.08 REQUIRED)
add_executable(static c_api.c)
target_link_libraries(static PRIVATE Armnn::Armnn -static)
add_executable(shared c_api.c)
target_link_libraries(shared PRIVATE armnn::shared)
"""
OWN_TOOLCHAIN = "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)\n"
MAKEFILE = """
CC := $(shell pkg-config --variable=cc armnn)
CFLAGS := -std=c99 -Wall -Werror $(shell pkg-config --variable=board_flags armnn)
all: static shared
static: c_api.c
\t$(CC) $(CFLAGS) -static -o $@ $^ $(shell pkg-config --cflags --libs armnn)
shared: c_api.c
\t$(CC) $(CFLAGS) -o $@ $^ $(shell pkg-config --cflags --libs armnn-shared) '-Wl,-rpath,$$ORIGIN'
"""


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    for name, model in MODELS.items():
        (folder / f"{name}.tflite").write_bytes(model)
    options = ["--embed-model", *(f"--model={name}.tflite" for name in MODELS)]
    summary = deploy("export", "--target", WANDBOARD, "--out", "sdk", *options, cwd=folder).stdout
    assert summary.count("gives the same through the C API and the model class") == len(MODELS)
    return folder / "sdk"


@pytest.fixture
def user(tmp_path):
    shutil.copy(Path(__file__).with_name("c_api.c"), tmp_path)
    return tmp_path


def assert_streams_as_litert(program, name, model_argument):
    frames = [random_inputs(MODELS[name], seed)[0] for seed in range(4)]
    litert, expected = reference_interpreter(MODELS[name]), []
    for frame in frames:
        litert.set_tensor(litert.get_input_details()[0]["index"], frame)
        litert.invoke()
        expected.append(litert.get_tensor(litert.get_output_details()[0]["index"]))
    assert name != "keypoints" or len({it.shape for it in expected}) > 1

    (inputs := program.with_name("inputs.bin")).write_bytes(np.stack(frames).tobytes())
    done = emulate(program, model_argument, inputs)
    assert done.returncode == 0, done.stderr
    for line, wanted in zip(done.stdout.splitlines(), expected * 2, strict=True):
        shape, values = (part.split() for part in line.split(":"))
        assert tuple(map(int, shape)) == wanted.shape
        np.testing.assert_allclose(np.float32(values), wanted.ravel(), atol=1e-4)


def assert_both_work(folder, sdk):
    assert Elf.open(folder / "static").dependencies.needed == ()
    assert LIBRARY in Elf.open(folder / "shared").dependencies.needed
    for program in (folder / "static", folder / "shared"):
        assert_streams_as_litert(program, "wake", "wake")
        assert_streams_as_litert(program, "keypoints", sdk / "models/keypoints.tflite")


def test_cmake_finds_it_by_upstreams_name_for_a_project_without_cxx(sdk, user):
    (user / "CMakeLists.txt").write_text(LISTS)
    (user / "own.cmake").write_text(OWN_TOOLCHAIN)
    run("cmake", "-B", "build", "--toolchain", "own.cmake", f"-DCMAKE_PREFIX_PATH={sdk}", cwd=user)
    run("cmake", "--build", "build", cwd=user)
    assert_both_work(user / "build", sdk)
    run("cmake", "-B", "other", "--toolchain", sdk / "toolchain.cmake", cwd=user)


def test_pkg_config_serves_the_c_compiler(sdk, user):
    (user / "Makefile").write_text(MAKEFILE)
    run("make", cwd=user, PKG_CONFIG_PATH=sdk / "lib/pkgconfig")
    shutil.copy(sdk / "lib" / LIBRARY, user)
    assert_both_work(user, sdk)


@pytest.mark.slow
def test_a_board_with_an_older_libc_gets_no_library_that_it_cannot_load(sdk, tmp_path):
    board, out = board_file(tmp_path / "old.toml", glibc="2.28"), tmp_path / "sdk"
    shutil.copytree(sdk, out)
    summary = deploy("export", "--target", board, "--out", out, "--backends", "CpuRef").stdout
    assert f"{LIBRARY} is left out" in summary
    assert [path.name for path in out.glob("lib/**/*.*") if path.suffix != ".cmake"] == [
        "libarmnn.a",
        "armnn.pc",
    ]
    assert "armnn::shared" not in (out / "lib/cmake/armnn/armnnConfig.cmake").read_text()
