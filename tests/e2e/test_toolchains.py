"""Whole builds with other toolchains than Debian's GCC."""

import json
import tarfile

import pytest

from armnn_deploy.elf.file import Elf, Kind
from support.binaries import call, json_report
from support.boards import extending
from support.projects import RELU_OUTPUT, dense_model, new_project, printed_for
from support.tool import MUSL, PI4, deploy, emulate, public_model, run
from support.toolchains import TRIPLE, sdk_compiler

MLPERF = ("kws_int8", "vww_int8", "resnet8_int8", "ad_int8", "vww_f32", "resnet8_f32", "ad_f32")
LISTS = """
cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(armnn CONFIG REQUIRED)
add_executable(app src/main.cpp)
target_link_libraries(app PRIVATE armnn::armnn)
armnn_audit(app)
"""


def needed_by(program):
    lines = call(f"{TRIPLE}-readelf", "--dynamic", program).splitlines()
    return {line.partition("[")[2].partition(".so")[0] for line in lines if "(NEEDED)" in line}


def built_against_sdk(board, folder):
    project = new_project(folder / "user")
    deploy("export", "--target", board, "--out", folder / "sdk", cwd=folder)
    (project / "CMakeLists.txt").write_text(LISTS)
    run("cmake", "-B", "b", f"-DCMAKE_TOOLCHAIN_FILE={folder}/sdk/toolchain.cmake", cwd=project)
    run("cmake", "--build", "b", cwd=project)
    return project / "b/app"


@pytest.fixture(scope="module")
def stock_sdk(tmp_path_factory):
    """It has Debian's version and flags, and so shares the Wandboard's libraries."""
    folder = tmp_path_factory.mktemp("yocto")
    (folder / "dense.tflite").write_bytes(dense_model())
    compiler = sdk_compiler(folder / "sdk", without=("libc.a", "libm.a"))
    return extending(folder / "yocto.toml", compiler=str(compiler))


def test_without_a_static_libc_models_are_checked_and_all_else_is_static(stock_sdk):
    folder, common = stock_sdk.parent, ("--target", stock_sdk)
    assert json_report("check", folder / "dense.tflite", *common)["verdict"] == "ok"
    assert "--dynamic-libc" in deploy("build", *common, cwd=folder, expect=2).stderr

    options = ("--dynamic-libc", "--model", "dense.tflite", "--package")
    done = deploy("build", *common, *options, cwd=folder)
    assert "static but for libc" in done.stdout and "bit for bit" in done.stdout
    out = folder / "out/yocto"
    assert needed_by(out / "armnn-run") - {"ld-linux-armhf"} == {"libc", "libm"}
    assert (out / "armnn-run").stat().st_size < 1_000_000
    notices = (out / "NOTICES.txt").read_text()
    assert "libstdc++" in notices and "LGPL" not in notices and not list(out.glob("*relink*"))


@pytest.mark.slow
def test_without_a_static_libc_an_sdk_is_exported_and_instructions_are_counted(stock_sdk, tmp_path):
    assert emulate(built_against_sdk(stock_sdk, tmp_path)).stdout == RELU_OUTPUT
    model = stock_sdk.with_name("dense.tflite")
    report = json.loads(deploy("bench", model, "--target", stock_sdk, "--format", "json").stdout)
    assert report["measurements"][0]["instructions"] > 100


@pytest.mark.cold_build
@pytest.mark.parametrize("name", MLPERF)
def test_with_musl_each_mlperf_program_is_within_its_budget(name, tmp_path):
    model = public_model(f"mlperf_{name}.tflite")
    done = deploy("build", "--target", MUSL, "--model", model, "--out", tmp_path)
    assert "bit for bit" in done.stdout and "warning" not in done.stdout
    assert (tmp_path / "armnn-run").stat().st_size <= 900_000


@pytest.mark.cold_build
def test_with_musl_an_application_ships_without_the_lgpl(tmp_path):
    keys = ('models = "dense.tflite"', "embed_models = true")
    project, model = new_project(tmp_path / "app", *keys), dense_model()
    (project / "dense.tflite").write_bytes(model)
    build, out = ("build", "--target", MUSL, "--package"), project / "out" / MUSL
    assert "warning" not in (done := deploy(*build, cwd=project)).stdout + done.stderr
    assert printed_for(model) in emulate(out / "app", "dense.tflite", cwd=project).stdout
    assert deploy(*build, cwd=project).stdout.startswith("Up to date")
    deploy("check", "dense.tflite", "--against", out / "app", cwd=project)

    notices = (out / "NOTICES.txt").read_text()
    assert "Rich Felker" in notices and "GPL" not in notices.partition("=" * 80)[0]
    assert not list(out.glob("*relink*"))
    with tarfile.open(out / f"app-{MUSL}.tar.gz") as release:
        sbom = json.load(release.extractfile(f"app-{MUSL}/sbom.cdx.json"))
    names = {component["name"] for component in sbom["components"]}
    assert {"musl", "libc++", "libunwind", "zig"} <= names and "glibc" not in names


@pytest.mark.cold_build
def test_with_musl_a_model_may_need_the_interpreter(tmp_path):
    model = public_model("microwakeword_vad_stateful.tflite")
    done = deploy("build", "--target", MUSL, "--model", model, "--out", tmp_path)
    assert "fallback" in done.stdout and "bit for bit" in done.stdout


@pytest.mark.cold_build
def test_with_musl_an_sdk_serves_cmake(tmp_path):
    program = built_against_sdk(MUSL, tmp_path)
    assert Elf.open(program).kind is Kind.STATIC and emulate(program).stdout == RELU_OUTPUT


@pytest.mark.cold_build
@pytest.mark.parametrize(
    ("parent", "keys"), [(PI4, {"toolchain": "zig"}), ("armv7-wandboard", {"compiler": "clang++"})]
)
def test_other_clangs_prune_and_prove(parent, keys, tmp_path):
    board = extending(tmp_path / "mine.toml", parent, **keys)
    (tmp_path / "dense.tflite").write_bytes(dense_model())
    done = deploy("build", "--target", board, "--model", "dense.tflite", cwd=tmp_path)
    assert "bit for bit" in done.stdout and "warning" not in done.stdout
