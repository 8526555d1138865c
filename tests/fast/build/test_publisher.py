"""An output folder may hold a user's own files, under any name."""

import json

import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.build.outputs import Outputs
from armnn_deploy.build.publisher import Publisher

LOOK_LIKE_OURS = (
    *("libarmnn.so", "libarmnn.so.debug", "libarmnnTfLiteParser.so", "app-board.tar.gz"),
    *("app.failed", "app.previous", "old.fixed.tflite"),
)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def publisher(out):
    return Publisher(out, "record.json", "build")


def contents(out):
    return {path.name: path.read_text() for path in out.iterdir() if path.name[0] != "."}


def build(out, program="new", files=(), *, failed=False):
    work = out.with_name("work")
    work.mkdir(exist_ok=True)
    for name in ("app", "app.debug", "app.map", "compile_commands.json"):
        (work / name).write_text(program)
    outputs = Outputs(out, "app", "board")
    outputs.withdraw()
    outputs.publish(work, (), dict(files), failed=failed)


def test_files_that_only_look_like_ours_outlive_a_build(out):
    theirs = dict.fromkeys(LOOK_LIKE_OURS, "mine")
    for name, text in theirs.items():
        (out / name).write_text(text)
    build(out)
    assert contents(out).items() >= {**theirs, "app": "new"}.items()


def test_a_file_in_the_way_is_named_and_nothing_is_written(out):
    (out / "b").write_text("mine")
    with pytest.raises(InputError, match="b exists, and no build wrote it"):
        publisher(out).publish({"a": "ours", "b": "ours"})
    assert contents(out) == {"b": "mine"}


def test_a_file_that_the_user_has_since_replaced_is_not_removed(out):
    publisher(out).publish({"a": "ours", "b": "ours"})
    (out / "b").write_text("mine")
    publisher(out).remove(["a", "b"])
    assert contents(out).keys() == {"b", "record.json"}


def test_a_record_cannot_reach_outside_its_folder(out):
    out.with_name("precious").write_text("mine")
    (out / "record.json").write_text(json.dumps({"format": 1, "files": ["../precious"]}))
    publisher(out).remove(["../precious"])
    assert out.with_name("precious").exists()


def test_a_damaged_record_is_named(out):
    (out / "record.json").write_text("{")
    with pytest.raises(InputError, match=r"record\.json is damaged"):
        publisher(out)


def test_an_unchanged_file_is_not_written_again(out):
    publisher(out).publish({"a": "same"})
    inode = (out / "a").stat().st_ino
    publisher(out).publish({"a": "same"})
    assert (out / "a").stat().st_ino == inode


def test_the_last_good_program_stays_until_there_is_another(out):
    build(out, "good", {"app-board.tar.gz": "good"})
    for _ in range(2):
        build(out, "bad", failed=True)
    assert {name: it for name, it in contents(out).items() if it == "good"} == {
        "app.previous": "good"
    }
    assert "app" not in contents(out)
    build(out, "better")
    assert contents(out).keys() == {"app", "app.debug", "app.map", "compile_commands.json"}


def test_a_folder_from_before_there_was_a_record_is_taken_over(out):
    commands = [{"directory": "/cache/work/0123456789abcdef"}]
    (out / "compile_commands.json").write_text(json.dumps(commands))
    for name in ("app", "libarmnn.so"):
        for suffix in ("", ".debug", ".map"):
            (out / f"{name}{suffix}").write_text("old")
    (out / "libarmnnTfLiteParser.so").write_text("mine")
    build(out)
    assert set(contents(out).values()) == {"new", "mine"}
