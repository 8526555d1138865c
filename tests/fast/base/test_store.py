import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from armnn_deploy.base.snapshot import Snapshot, moment
from armnn_deploy.base.store import Entry


@dataclass(frozen=True)
class Result:
    text: str
    blobs: tuple[bytes, ...]
    names: frozenset[str]
    by_number: dict[int, Path]


RESULT = Result("caf\udce9 \x1b", (b"\0\xff" * 40, b"", b"x"), frozenset("ab"), {3: Path("/a b")})
ENTRY = Entry(Result, "name", depends_on=1)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def test_a_result_comes_back_whole_from_json_and_npz(home):
    assert ENTRY.load() is None
    ENTRY.save(RESULT)
    assert ENTRY.load() == RESULT
    assert sorted(path.name for path in home.rglob("*.*")) == ["arrays.npz", "entry.json"]


def test_another_name_dependency_or_format_is_a_miss(home):
    ENTRY.save(RESULT)
    assert Entry(Result, "other", depends_on=1).load() is None
    assert Entry(Result, "name", depends_on=2).load() is None
    (file,) = home.rglob("entry.json")
    file.write_text(json.dumps({**json.loads(file.read_text()), "format": 99}))
    assert ENTRY.load() is None


def test_a_watched_file_that_changes_is_a_miss_whatever_its_time_says(tmp_path):
    watched = tmp_path / "watched"
    watched.write_text("one")
    before = watched.stat()
    ENTRY.save(RESULT, watching=Snapshot.take([watched], since=moment()))
    assert ENTRY.load() == RESULT
    while watched.stat().st_ctime_ns == before.st_ctime_ns:
        watched.write_text("two")
    os.utime(watched, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ENTRY.load() is None


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.sampled_from(["entry.json", "arrays.npz"]),
    share=st.floats(0, 1, exclude_max=True),
    damage=st.binary(max_size=3),
    truncate=st.booleans(),
)
def test_a_damaged_entry_is_a_miss_and_never_another_result(home, name, share, damage, truncate):
    ENTRY.save(RESULT)
    (file,) = home.rglob(name)
    content = file.read_bytes()
    at = int(share * len(content))
    file.write_bytes(content[:at] + damage + (b"" if truncate else content[at + 1 :]))
    assert ENTRY.load() in (None, RESULT)


@pytest.mark.parametrize("name", ["entry.json", "arrays.npz"])
@pytest.mark.parametrize("content", [None, "", "[]", "null", '{"format": 1}'])
def test_a_lost_or_foreign_file_is_a_miss(home, name, content):
    ENTRY.save(RESULT)
    (file,) = home.rglob(name)
    file.unlink() if content is None else file.write_text(content)
    assert ENTRY.load() is None
