"""Reports, and files that a user has kept since the release."""

import json
import shutil
import tarfile
import tomllib

import jsonschema
import pytest

from released.surface import (
    BUILT_REPORTS,
    HERE,
    REPORTS,
    V1,
    assert_matches_stored,
    files_in,
    read_json,
    tool,
)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_keeps_its_keys(folder, name):
    line, status = REPORTS[name]
    assert_matches_stored(name, json.loads(tool(f"{line} --format json", folder, status).stdout))


@pytest.mark.parametrize("name", [*REPORTS, *BUILT_REPORTS, "audit-of-build"])
def test_a_released_report_fits_todays_schema(name):
    schema = HERE.parents[1] / "docs/schemas" / f"{name.partition('-')[0]}.schema.json"
    jsonschema.validate(read_json(V1 / "reports" / f"{name}.json"), read_json(schema))


def test_sizes_are_bytes_and_add_up(folder):
    report = json.loads(tool("size seven --format json", folder).stdout)
    assert report["size"] == (folder / "seven").stat().st_size
    for level in ("library", "member", "section", "symbol"):
        assert sum(row["size"] for row in report["by"][level]) == report["size"]


@pytest.mark.parametrize("file", [V1 / "every-key/board.toml", V1 / "sdk/board.toml"])
def test_a_board_file_means_what_it_did(tmp_path, file):
    (board,) = json.loads(tool(f"targets --target '{file}' --format json", tmp_path).stdout)[
        "boards"
    ]
    written = tomllib.loads(file.read_text())
    del written["format"]
    if "sysroot" in written:
        paths = ("compiler", "sysroot", "armnn_source", "acl_source")
        written |= {key: str(file.parent / written[key]) for key in paths}
    assert {key: board[key] for key in written} == written


def test_init_writes_its_files(tmp_path):
    tool("init doorbell", tmp_path)
    assert files_in(tmp_path / "doorbell") >= files_in(V1 / "doorbell") - {"armnn-deploy.lock"}


def test_locking_another_board_keeps_the_released_pins(tmp_path):
    project = shutil.copytree(V1 / "doorbell", tmp_path / "doorbell")
    lock = project / "armnn-deploy.lock"
    lock.write_text(lock.read_text().replace("Debian 12.2.0-14", "kept"))
    tool("lock --target armv7-raspberrypi2", project)
    assert "armv7-raspberrypi2" in lock.read_text()
    assert "(kept)" in lock.read_text()


def test_a_saved_cache_is_restored_whole(tmp_path):
    shutil.copy(V1 / "saved-cache.tgz", tmp_path)
    home = tmp_path / "home"
    tool("cache restore saved-cache.tgz", tmp_path, ARMNN_DEPLOY_HOME=home)
    restored = {(it.name, it.read_bytes()) for it in home.rglob("*") if it.is_file()}
    with tarfile.open(V1 / "saved-cache.tgz") as saved:
        for member in saved:
            if member.isfile() and member.name != "pkglist.json":
                name = member.name.rpartition("/")[2]
                assert (name, saved.extractfile(member).read()) in restored, member.name
