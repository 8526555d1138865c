"""`export`, the C++ headers, the names for CMake and pkg-config, and `fix-link`."""

import shlex
import shutil
import tomllib

import pytest

from released.surface import TARGET, V1, call, files_in, lost_keys, read_json, tool
from support.tool import emulate

RELEASED = read_json(V1 / "sdk/armnn-sdk.json")


@pytest.fixture(scope="module")
def sdk(folder):
    """Exported over a released SDK, which has one file that is now out of date."""
    sdk = shutil.copytree(V1 / "sdk", folder / "sdk")
    for name in {*RELEASED["files"], "notes.txt", "include/mine.hpp"} - {"board.toml"}:
        (sdk / name).parent.mkdir(parents=True, exist_ok=True)
        (sdk / name).write_text("earlier")
    tool(f"export {TARGET} --out sdk --model dense.tflite --embed-model --no-prune", folder)
    return sdk


def test_exporting_again_replaces_exactly_the_listed_files(sdk):
    untouched = {name for name in files_in(sdk) if (sdk / name).read_bytes() == b"earlier"}
    assert untouched == {"notes.txt", "include/mine.hpp"}
    assert "open.fixed.tflite" in set(RELEASED["files"]) - files_in(sdk)


def test_the_sdk_has_its_files(sdk):
    manifest = read_json(sdk / "armnn-sdk.json")
    assert not lost_keys(RELEASED, manifest)
    # Which other headers Arm NN has is up to its own releases.
    ours = {name for name in RELEASED["files"] if not name.startswith("include/armnn")}
    ours |= {"include/armnn_deploy/models.hpp", "include/armnn_deploy/placement.hpp"}
    assert ours - {"open.fixed.tflite"} <= set(manifest["files"]) <= files_in(sdk)
    assert "notes.txt" not in manifest["files"]
    boards = (tomllib.loads((it / "board.toml").read_text()) for it in (V1 / "sdk", sdk))
    assert not lost_keys(*boards)


def test_cmake_builds_a_program_that_uses_every_name(folder, sdk):
    user = folder / "user"
    call("cmake", "-B", "build", f"-DCMAKE_TOOLCHAIN_FILE={sdk}/toolchain.cmake", cwd=user)
    said = call("cmake", "--build", "build", "--verbose", cwd=user)
    assert "500MB" in said
    assert (user / "build/backends.txt").read_text() == "CpuAcc;CpuRef"
    done = emulate(user / "build/api")
    assert (done.returncode, done.stdout) == (0, "done\n")


def test_pkg_config_builds_a_program(folder, sdk):
    def ask(option):
        path = f"PKG_CONFIG_PATH={sdk}/lib/pkgconfig"
        return shlex.split(call("env", path, "pkg-config", "armnn", option, cwd=folder))

    compiler, flags = ask("--variable=cxx"), ask("--variable=board_flags")
    assert "-mfpu=neon" in flags
    options = ("-std=c++17", *ask("--cflags"), "-static", "-s", "-o", "listed", "user/list.cpp")
    call(*compiler, *flags, *options, *ask("--libs"), cwd=folder)
    assert set(emulate(folder / "listed").stdout.split()) == {"CpuAcc", "CpuRef"}


def test_a_failing_model_fails_an_export(folder, sdk):
    tool(f"export {TARGET} --out unwritten --model custom.tflite", folder, expect=1)


def test_fix_link_writes_its_archive_and_prints_the_arguments(folder, sdk):
    printed = tool("fix-link sdk/lib/libarmnn.a --backends CpuRef --out mend", folder).stdout
    archive = folder / "mend/libarmnn-registrars.a"
    assert archive.read_bytes().startswith(b"!<arch>")
    assert archive in [folder / word for word in shlex.split(printed)]
