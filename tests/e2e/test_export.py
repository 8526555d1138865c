"""The SDK in a user's own build system: real CMake and Make."""

import json
import os
import shutil

import pytest
from elftools.elf.elffile import ELFFile

from armnn_deploy.base.locations import cache_home
from support.projects import RELU_OUTPUT, dense_model, new_project, printed_for
from support.tool import WANDBOARD, deploy, emulate, run

LISTS = """
cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(armnn 23.08 CONFIG REQUIRED)
find_package(armnn CONFIG REQUIRED)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The registrars must survive a library in between, and being named twice.
add_library(logic STATIC src/main.cpp)
target_compile_definitions(logic PRIVATE main=Run)
target_link_libraries(logic PRIVATE armnn::armnn)

add_executable(static start.cpp)
target_link_libraries(static PRIVATE logic armnn::armnn -static)
armnn_audit(static STATIC MAX_SIZE ${BUDGET})

add_executable(pie start.cpp)
target_link_libraries(pie PRIVATE logic -pie)
set_target_properties(pie PROPERTIES ENABLE_EXPORTS ON)
armnn_audit(pie)

add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE logic -Wl,--no-undefined)
armnn_audit(plugin)
add_executable(host start.cpp)
target_link_libraries(host PRIVATE plugin)
"""
OWN_TOOLCHAIN = """
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_CXX_COMPILER arm-linux-gnueabihf-g++)
"""
MAKEFILE = """
CXX := $(shell pkg-config --variable=cxx armnn)
CXXFLAGS := $(shell pkg-config --variable=board_flags armnn) $(shell pkg-config --cflags armnn)
app: src/main.o
\t$(CXX) -static -o $@ $^ $(shell pkg-config --libs armnn)
"""
START = """
#include <cstdio>
#include <iomanip>
#include <sstream>
int Run(int, char**);
int main(int argc, char** argv) {
    // The bundled runner's pruning would cut this from libstdc++.
    std::wostringstream wide;
    wide << 42 << std::put_money(7.0L);
    return wide.str() == L"427" ? Run(argc, argv) : 9;
}
"""


def exported_and_moved(folder, *arguments):
    deploy("export", "--target", WANDBOARD, "--out", "first", *arguments, cwd=folder)
    return (folder / "first").rename(folder / "the sdk")


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    return exported_and_moved(tmp_path_factory.mktemp("sdk"))


@pytest.fixture
def user(tmp_path):
    folder = new_project(tmp_path / "user")
    (folder / "CMakeLists.txt").write_text(LISTS)
    (folder / "start.cpp").write_text(START)
    (folder / "plugin.cpp").write_text("int Run(int, char**);\nauto* exported = Run;\n")
    return folder


def cmake_build(user, *options):
    run("cmake", "-B", "build", "-DBUDGET=50MB", *options, cwd=user)
    assert run("cmake", "--build", "build", cwd=user).count("The audit passed.") == 3
    return [user / "build" / name for name in ("static", "pie", "host")]


def elf_facts(path):
    with path.open("rb") as file:
        elf = ELFFile(file)
        return elf["e_type"], elf.get_section_by_name(".dynamic") is not None


def test_cmake_links_static_pie_and_shared_and_audits_each(sdk, user):
    static, pie, host = cmake_build(user, "-GNinja", "--toolchain", sdk / "toolchain.cmake")
    assert [emulate(program).stdout for program in (static, pie, host)] == [RELU_OUTPUT] * 3
    assert (elf_facts(static), elf_facts(pie)) == (("ET_EXEC", False), ("ET_DYN", True))

    run("cmake", "-B", "build", "-DBUDGET=1MB", cwd=user)
    said = run("cmake", "--build", "build", "--target", "static", cwd=user, expect=1)
    assert "size-budget" in said


def test_a_pruned_sdk_with_the_users_own_toolchain_file(sdk, user, tmp_path):
    model, other = tmp_path / "dense.tflite", tmp_path / "other.tflite"
    model.write_bytes(dense_model())
    other.write_bytes(dense_model(then="TANH"))
    pruned = exported_and_moved(tmp_path, "--model", model)
    (user / "own.cmake").write_text(OWN_TOOLCHAIN)
    programs = cmake_build(user, "--toolchain", "own.cmake", f"-DCMAKE_PREFIX_PATH={pruned}")
    for program in programs:
        assert emulate(program, model).stdout == f"backend CpuAcc\n{printed_for(dense_model())}"
        assert "lacks the operator TANH" in emulate(program, other).stderr
    for name, limit in (("static", 2_000_000), ("libplugin.so", 1_200_000)):
        run("arm-linux-gnueabihf-strip", name, cwd=user / "build")
        assert (user / "build" / name).stat().st_size < limit


def test_a_makefile_needs_only_pkg_config(sdk, user):
    (user / "Makefile").write_text(MAKEFILE)
    run("make", cwd=user, PKG_CONFIG_PATH=sdk / "lib/pkgconfig")
    assert emulate(user / "app").stdout == RELU_OUTPUT


def test_a_build_for_this_machine_is_told_to_use_a_toolchain_file(sdk, tmp_path):
    if os.uname().machine != "x86_64":
        pytest.skip("on an Arm host the processor's name tells nothing")
    lists = "cmake_minimum_required(VERSION 3.16)\nproject(x NONE)\nfind_package(armnn REQUIRED)\n"
    (tmp_path / "CMakeLists.txt").write_text(lists)
    said = run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={sdk}", cwd=tmp_path, expect=1)
    assert "This Arm NN is for armv7" in said


def test_the_recipes_come_with_the_sdk(sdk):
    listed = json.loads((sdk / "armnn-sdk.json").read_text())["files"]
    assert "buildroot/package/armnn-run/armnn-run.mk" in listed
    assert "yocto/meta-armnn-run/recipes-apps/armnn-run/armnn-run_0.bb" in listed


@pytest.mark.slow
def test_a_project_that_can_have_no_recipes_still_gets_its_sdk(tmp_path):
    project = new_project(tmp_path / "app", 'requires = ["zlib/1.3.1"]')
    assert "note [no-recipes]" in deploy("export", "--out", "sdk", cwd=project).stdout
    assert (project / "sdk/lib/libarmnn.a").exists()
    assert not (project / "sdk/buildroot").exists()


def test_no_file_knows_the_cache_or_the_first_folder(sdk):
    for path in filter(os.path.isfile, sdk.rglob("*")):
        for place in (cache_home(), sdk.parent):
            assert str(place).encode() not in path.read_bytes(), path


def test_exporting_again_changes_only_what_differs_and_only_its_own(sdk, tmp_path):
    again = shutil.copytree(sdk, tmp_path / "sdk")
    (again / "notes.txt").write_text("mine")
    header = again / "include/armnn/ArmNN.hpp"
    written = header.stat().st_mtime_ns
    deploy("export", "--target", WANDBOARD, "--out", again, "--backends", "CpuRef")
    assert "set(armnn_BACKENDS CpuRef)" in (again / "lib/cmake/armnn/armnnConfig.cmake").read_text()
    assert header.stat().st_mtime_ns == written
    assert (again / "notes.txt").read_text() == "mine"
    assert "notes.txt" not in json.loads((again / "armnn-sdk.json").read_text())["files"]

    (again / "armnn-sdk.json").unlink()
    (again / "toolchain.cmake").write_text("mine")
    call = ("export", "--target", WANDBOARD, "--out", again, "--backends", "CpuRef")
    assert "toolchain.cmake exists, and no export wrote it" in deploy(*call, expect=2).stderr
    assert (again / "toolchain.cmake").read_text() == "mine"
