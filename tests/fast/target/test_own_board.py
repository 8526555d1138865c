import json
import re

import jsonschema
import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.target.board import Board, load_board, named_targets, shipped_boards
from armnn_deploy.target.target import probe_target
from support.boards import extending, yocto_environment
from support.tool import MUSL, ROOT, WANDBOARD, deploy


def flags_of(target):
    return probe_target(load_board(str(target))).flags


def test_targets_lists_a_board_for_each_cpu():
    document = json.loads(deploy("targets", "--format", "json").stdout)
    schema = json.loads((ROOT / "docs/schemas/targets.schema.json").read_text())
    jsonschema.validate(document, schema)
    cpus = {f"cortex-a{number}" for number in (7, 8, 9, 53, 72, 76)}
    assert {board["cpu"] for board in document["boards"]} == cpus
    assert all(board["qemu_cpu"] == board["cpu"] for board in document["boards"])
    rows = deploy("targets").stdout.splitlines()[1:]
    assert [row.split()[0] for row in rows] == [*shipped_boards(), "host"]


@pytest.mark.parametrize("name", ["armv7-raspberrypi2", MUSL])
def test_what_targets_shows_of_one_board_is_a_board_file(tmp_path, name):
    path = tmp_path / "copy.toml"
    path.write_text(deploy("targets", "--target", name).stdout)
    original = load_board(name)
    assert load_board(str(path)) == original.model_copy(update={"extends": None})


def test_the_page_names_every_key_and_board():
    rows = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/boards.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(.*?)`", "".join(rows))) == {*Board.model_fields, *named_targets()}


@pytest.mark.parametrize("name", ["armv7-raspberrypi2", "armv7-beaglebone-black"])
def test_armv7_boards_are_built_as_the_wandboard_is(name):
    assert flags_of(name) == flags_of(WANDBOARD)


def test_each_files_paths_start_at_its_own_folder(tmp_path):
    extending(tmp_path / "common/base.toml", compiler="bin/g++", sysroot="root", cores=2)
    board = load_board(str(extending(tmp_path / "mine.toml", "common/base.toml", memory_mb=256)))
    assert (board.name, board.cpu, board.cores, board.memory_mb) == ("mine", "cortex-a9", 2, 256)
    assert board.compiler == str(tmp_path / "common/bin/g++")
    assert board.sysroot == tmp_path / "common/root"


def test_a_toolchain_and_a_compiler_each_replace_an_inherited_other(tmp_path):
    extending(tmp_path / "sdk.toml", compiler="$CXX", sysroot="root", dynamic_libc=True)
    zig = load_board(str(extending(tmp_path / "zig.toml", "sdk.toml", toolchain=" Zig")))
    assert (zig.toolchain, zig.sysroot, zig.dynamic_libc) == ("zig", None, False)
    clang = load_board(str(extending(tmp_path / "clang.toml", "zig.toml", compiler="clang++")))
    assert (clang.toolchain, clang.compiler) == (None, "clang++")


def test_naming_a_cpu_or_fpu_ends_the_parents_compromise(tmp_path):
    path, parent = tmp_path / "mine.toml", "armv7-raspberrypi2"
    assert flags_of(extending(path, parent, memory_mb=512)) == flags_of(WANDBOARD)
    assert "-mtune=cortex-a15" in flags_of(extending(path, parent, cpu="cortex-a15"))
    assert "-mfpu=neon-vfpv4" in flags_of(extending(path, parent, fpu="neon-vfpv4"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"parent": "mine.toml"}, "mine.toml extends itself"),
        ({"parent": "other.toml"}, "mine.toml extends itself"),
        ({"parent": "absent.toml"}, "cannot read .*absent.toml"),
        ({"parent": "armv7-wandbord"}, "unknown board armv7-wandbord"),
        ({"build_fpu": "neon-vfpv4"}, "has instructions that neon lacks"),
        ({"armnn_source": "."}, "is not the source folder of armnn"),
        ({"toolchain": "clang"}, "unknown toolchain 'clang'"),
        ({"toolchain": "zig", "compiler": "g++"}, "brings its own compiler"),
        ({"toolchain": "zig", "sysroot": "."}, "brings its own compiler"),
        ({"sysroot": "absent"}, "sysroot .*absent is not a folder"),
    ],
)
def test_a_faulty_board_is_refused_with_its_cause(tmp_path, keys, message):
    extending(tmp_path / "other.toml", "mine.toml")
    with pytest.raises(InputError, match=message):
        flags_of(extending(tmp_path / "mine.toml", **keys))


@pytest.mark.parametrize("launcher", ["", "ccache "])
@pytest.mark.parametrize("sysroot", [["--sysroot=/"], ["--sysroot", "/"]])
def test_a_yocto_sdk_gives_compiler_sysroot_and_flags(tmp_path, monkeypatch, sysroot, launcher):
    monkeypatch.setenv("CXX", launcher + yocto_environment("-DA=b c", *sysroot)["CXX"])
    path = extending(tmp_path / "mine.toml", compiler="$CXX", flags=["-DMINE"])
    assert load_board(str(path)).compiler == "arm-linux-gnueabihf-g++"
    assert flags_of(path) == (*flags_of(WANDBOARD), "--sysroot=/", "-DA=b c", "-DMINE")


@pytest.mark.parametrize(
    ("cxx", "message"),
    [
        ("", "names none"),
        ("g++ '", "is not a command"),
        ("arm-linux-gnueabihf-g++ -mfloat-abi=softfp", "softfp, but float_abi"),
    ],
)
def test_a_missing_or_foreign_sdk_is_named(tmp_path, monkeypatch, cxx, message):
    monkeypatch.setenv("CXX", cxx)
    with pytest.raises(InputError, match=message):
        load_board(str(extending(tmp_path / "mine.toml", compiler="$CXX")))
