"""The parts of a release that need no Arm NN."""

import json
from pathlib import Path

import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.build.release_files import release_files
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.ship.link_files import outside_libraries, spelled_out
from armnn_deploy.ship.release import require_room
from armnn_deploy.ship.runtime import runtime_parts
from armnn_deploy.ship.sbom import render_sbom
from armnn_deploy.target.board import load_board
from armnn_deploy.target.project import FILE_NAME, load_project
from armnn_deploy.target.target import probe_target
from support.tool import WANDBOARD


@pytest.fixture(scope="module")
def target():
    return probe_target(load_board(WANDBOARD))


def touched(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return [folder / name for name in names]


def files_of(folder, *entries):
    settings = f'name = "a"\nsources = "."\nrelease_files = {json.dumps(entries)}'
    (folder / FILE_NAME).write_text(settings)
    environment = Environment(load_board(WANDBOARD), project=load_project(folder))
    return release_files(environment, folder / "out" / WANDBOARD)


def test_own_files_keep_their_paths(tmp_path):
    wanted = ["a[1].md", "etc/x/y.conf", f"boot/{WANDBOARD}.dtb"]
    touched(tmp_path, *wanted, "etc/.secret", "boot/other.dtb")
    assert list(files_of(tmp_path, "a[1].md", "etc/", "boot/{board}.*")) == wanted


@pytest.mark.parametrize(
    ("entries", "said"),
    [
        (["REDME"], "no file matches REDME"),
        (["."], "from the folder of a build's results"),
        (["notes", "../notes"], "both .* would be notes"),
        (["odd"], "SHA256SUMS cannot list"),
    ],
)
def test_own_files_that_cannot_ship_are_refused(tmp_path, entries, said):
    touched(tmp_path, "notes", "app/notes", "app/out/host/a.debug")
    touched(tmp_path / "app", *["odd/two\nlines"] * (entries == ["odd"]))
    with pytest.raises(InputError, match=said):
        files_of(tmp_path / "app", *entries)


@pytest.mark.parametrize("name", ["app", "app/readme", "models"])
def test_own_files_replace_none_of_ours(name):
    ours = ["app", "models/kws.tflite"]
    require_room({"models/labels.txt": Path("labels.txt")}, ours)
    with pytest.raises(InputError, match="is in the way"):
        require_room({name: Path(name)}, ours)


def test_archives_are_found_however_a_link_names_them(tmp_path, target):
    archives = touched(tmp_path, "libone.a", "two.a", "libthree.a", "four.a")
    (tmp_path / "more").write_text(f"-L {tmp_path} -l three")
    words = ["-lone", "-lm", "-l:two.a", f"@{tmp_path}/more", f"-Wl,--whole-archive,{archives[3]}"]
    assert outside_libraries(spelled_out(words, target, static=True)) == archives


def test_no_two_components_share_a_reference(tmp_path, target):
    touched(tmp_path, "licenses/half/LICENSE")
    plain = {"license": "MIT", "revision": "", "package_id": "", "include_dirs": (), "archives": ()}
    packages = [
        Package(name=name, version="1", folder=tmp_path, **plain)
        for name in ("glibc", "twin", "twin", "twin")
    ]
    further = touched(tmp_path, "a/libutil.a", "b/libutil.a")
    libraries = Libraries(key="", packages=tuple(packages))
    runtime = runtime_parts(target, libc=True, cxx=True)
    text = render_sbom(
        further[0], libraries, target, runtime=runtime, further_libraries=further, models={}
    )
    top = json.loads(text)["components"]
    components = [*top, *(part for it in top for part in it.get("components", ()))]
    names = [it["name"] for it in components]
    assert [names.count(it) for it in ("glibc", "twin", "half", "libutil.a")] == [2, 3, 4, 2]
    references = {it["bom-ref"] for it in components}
    assert len(references) == len(components)
    assert not [it for it in references if it.startswith("BomRef")], "random, so it cannot repeat"
