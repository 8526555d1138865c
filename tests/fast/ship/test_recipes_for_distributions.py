"""What `export` writes for Buildroot and Yocto. tests/e2e/test_distributions.py builds with it."""

import io
import json
import re
import tarfile
import tomllib

import pytest
from click.testing import CliRunner

from armnn_deploy.base.errors import InputError
from armnn_deploy.cli.build_options import given
from armnn_deploy.cli.commands import build, export
from armnn_deploy.libraries.recipes import all_recipes
from armnn_deploy.ship.distributions.carried_tool import tool_files
from armnn_deploy.ship.distributions.packaging_files import package_name
from support import onnx_models
from support.distributions import WANDBOARD_CONFIG, Buildroot
from support.projects import dense_model
from support.tool import PI4, ROOT, WANDBOARD, run

SETTINGS = f'name = "bell"\nboards = ["{WANDBOARD}"]\nsources = ["src/*.cpp"]\n'


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path / "app")
    return tmp_path / "app"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def exported(here, *arguments):
    """The files that a distribution unpacks, less the tool's."""
    arguments = ["--out", "dist", "--recipes-only", *arguments]
    assert CliRunner().invoke(export.command, arguments, catch_exceptions=False).exit_code == 0
    first, second = (it.read_bytes() for it in (here / "dist").rglob("*.tar.gz"))
    assert first == second
    with tarfile.open(fileobj=io.BytesIO(first)) as archive:
        files = {it.name.partition("/")[2]: archive.extractfile(it).read() for it in archive}
    return {name: it for name, it in files.items() if not name.startswith("tool/")}


def test_the_sources_are_what_the_build_reads_and_no_more(here):
    taken = {
        "src/main.cpp": '\ufeff#include "own.inl"\r\n#if 0\n  # include <lib/api.h>\n#endif\n',
        "src/own.inl": '#include "../../common/shared.h"\n#include "main.cpp"\n',
        "include/lib/api.h": "#include <vector>\n",
        "../common/shared.h": "",
        f"libs/{WANDBOARD}/libsensor.a": "",
        "m.tflite": dense_model(),
        "clips/yes.bin": "",
        "photo.ppm": "",
        "data/deep/a.txt": "",
        "config/bell.ini": "",
        "COPYING": "",
        "armnn-deploy.toml": f'{SETTINGS}include_dirs = ["include", "empty"]\n'
        'models = ["*.tflite"]\nrelease_files = ["config"]\n'
        'samples.m = ["clips"]\nlibraries = ["m", "libs/{board}/libsensor.a"]\n'
        'tests = [["photo.ppm", "--from=data", ".", "", "/dev/null"]]\n',
    }
    left = ("signing.key", "include/unused.h", "data/.secret", "empty/x", "armnn-deploy.lock")
    write(here, taken | dict.fromkeys(left, ""))
    assert {it for it in exported(here) if it.startswith("application/")} == {
        *(f"application/app/{it}".replace("app/../", "") for it in taken),
        *("application/app/include/.keep", "application/app/empty/.keep"),
    }


def test_an_include_by_macro_takes_every_header_but_those_of_an_sdk(here):
    sdk = {"sdk/armnn-sdk.json": "", "sdk/include/a.hpp": ""}
    own = {"src/main.cpp": "#include CONFIG\n", "boards/a.h": "", "notes.txt": ""}
    write(here, {"armnn-deploy.toml": SETTINGS, **sdk, **own})
    names = [it.removeprefix("application/") for it in exported(here) if "/" in it]
    assert names == ["armnn-deploy.toml", "boards/a.h", "src/main.cpp"]


def test_the_options_reach_the_distributions_build_as_they_were_given(here, tmp_path):
    odd = "it's $(x) `y`; ü"
    write(tmp_path, {f"{odd}.tflite": dense_model(), "a/s.bin": "first", "b/s.bin": "second"})
    onnx_models.save(onnx_models.small_cnn(), tmp_path / "net.onnx", data="weights/w.bin")
    arguments = [f"--model=../{odd}.tflite", "--model=../net.onnx", f"--input-shape={odd}=1,3"]
    arguments += [f"--samples={odd}=../{it}/s.bin" for it in "aba"]
    arguments += ["--input-range=-0.00001,1", "--input-range=net=0,255", "--backends=CpuRef"]
    arguments += ["--no-prune", "--embed-model", "--keep-operators=ADD,TANH", "--stock-kernels"]
    arguments += ["--allow-failing-models", f"--target={WANDBOARD}"]
    tree = tmp_path / "a tree"
    write(tree, exported(here, *arguments))
    write(tmp_path, {"python": '#!/bin/sh\n[ "$2" = -c ] || printf "%s\\n" "$@"\n'})
    (tmp_path / "python").chmod(0o755)
    words = run("sh", tree / "build.sh", tmp_path / "python", tmp_path, "/out", cwd=here)

    def parsed(arguments):
        with build.command.make_context("build", arguments) as context:
            options = given(context.params)
        (model, net), samples = options.pop("models"), options.pop("samples")[odd]
        files = (model, net, net.parent / "weights/w.bin", *samples)
        return options, [(it.name, it.read_bytes()) for it in files]

    _, _, _, _, _, board, _, archives, _, out, *rest = words.splitlines()
    assert (board, archives, out) == (f"{tree}/board.toml", str(tmp_path), "/out")
    assert parsed([*rest, f"--target={WANDBOARD}"]) == parsed(arguments)
    assert "onnxruntime==" in (here / "dist/buildroot/requirements.txt").read_text()


def test_a_python_without_the_packages_is_named(here, tmp_path):
    write(tmp_path, exported(here, f"--target={PI4}"))
    said = run("sh", tmp_path / "build.sh", "/absent/python", "/", "/", cwd=here, expect=2)
    assert "/absent/python is not a Python" in said


def test_the_board_loses_its_toolchain(here):
    flags = ["-B/opt/bin", "-isystem", "inc/x", "-DBOARD=2"]
    board = f'extends = "{WANDBOARD}"\ncores = 2\ncompiler = "bin/g++"\nsysroot = "root"\n'
    write(here, {"mine.toml": f'{board}glibc = "2.31"\nflags = {json.dumps(flags)}\n'})
    board = tomllib.loads(exported(here, "--target=mine.toml")["board.toml"].decode())
    assert board.keys().isdisjoint({"sysroot", "glibc", "extends"})
    kept = [board[it] for it in ("name", "cores", "compiler", "flags")]
    assert kept == ["mine", 2, "$CXX", ["-DBOARD=2"]]


def test_a_new_export_replaces_the_last_and_leaves_an_sdk(here):
    write(here, {"armnn-deploy.toml": SETTINGS, "src/main.cpp": "", "dist/lib/libarmnn.a": ""})
    write(here, {"dist/armnn-sdk.json": '{"files": ["lib/libarmnn.a"]}'})

    def version():
        exported(here)
        return Buildroot(here / "dist/buildroot", here).value("BELL_VERSION")

    write(here, {".config": ""})
    first = version()
    assert version() == first
    write(here, {"src/main.cpp": "int main() {}"})
    assert version() != first
    assert (here / "dist/lib/libarmnn.a").exists()


def test_kconfig_offers_the_package_only_where_it_can_be_built(here):
    exported(here, f"--target={WANDBOARD}")
    buildroot, package = Buildroot(here / "dist/buildroot", here / "o"), "BR2_PACKAGE_ARMNN_RUN"
    for lacking in WANDBOARD_CONFIG:
        assert package not in buildroot.configure(*{*WANDBOARD_CONFIG} - {lacking}, package)
    allowed = buildroot.configure(*WANDBOARD_CONFIG, package)
    assert {package, "BR2_PACKAGE_HOST_QEMU_LINUX_USER_MODE"} <= allowed.keys()
    assert buildroot.value("ARMNN_RUN_DEPENDENCIES") == "host-ninja host-qemu host-lld"
    buildroot.configure(*WANDBOARD_CONFIG, package, f"{package}_SYSTEM_LLD")
    assert buildroot.value("ARMNN_RUN_DEPENDENCIES") == "host-ninja host-qemu"

    downloads = buildroot.value("ARMNN_RUN_EXTRA_DOWNLOADS").split()
    found = {(it.partition("?/")[0], it.rpartition("/")[2]) for it in downloads}
    assert found == {(it.source.url, it.source.filename) for it in all_recipes()}

    exported(here, f"--target={PI4}")
    assert package not in buildroot.configure(*WANDBOARD_CONFIG, package)
    assert package in buildroot.configure(*WANDBOARD_CONFIG[3:], "BR2_aarch64", package)


@pytest.mark.parametrize(
    ("line", "arguments", "message"),
    [
        ('requires = ["zlib/1.3.1"]', [], "Conan's recipes download"),
        ('include_dirs = ["/usr/include"]', [], "include_dirs: /usr/include is a path of this"),
        ('armnn_roots = ["src"]', [], "not your own"),
        ('models = ["absent.tflite"]', [], "no .tflite or .onnx file matches"),
        ("", ["--model=absent.tflite"], "absent.tflite"),
        ("", ["--target=host"], "host is not an Arm board"),
    ],
)
def test_what_a_distribution_cannot_build_is_refused(here, line, arguments, message):
    write(here, {"armnn-deploy.toml": f"{SETTINGS}{line}\n", "src/main.cpp": ""})
    with pytest.raises(InputError, match=re.escape(message)):
        exported(here, *arguments)
    assert not list((here / "dist").iterdir())


def test_the_carried_tool_has_all_the_data_of_a_wheel():
    hatch = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    carried = {"/".join(name.split("/")[:3]) for name in tool_files() if "/data/" in name}
    assert carried == set(hatch["targets"]["wheel"]["force-include"].values())


def test_names_become_ones_that_both_take():
    names = {
        "doorbell": "doorbell",
        "Door_Bell.v2++": "door-bell-v2",
        "target": "app-target-bin",
        "host-agent": "app-host-agent-bin",
        "cam_native": "app-cam-native-bin",
        "3d": "app-3d-bin",
        "_": "app-bin",
    }
    assert {it: package_name(it) for it in names} == names
