"""The interpreter's packages, which are built, shared and pinned beside Arm NN's."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from armnn_deploy.base.errors import DeployError
from armnn_deploy.cli.commands import cache as cache_command
from armnn_deploy.libraries import cleaning, lock_file, sharing
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.libraries.recipes import all_recipes, load_recipes
from armnn_deploy.ship.notices import render_notices
from armnn_deploy.ship.sbom import render_sbom
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.servers import CONAN_LOGIN, running_conan_server
from support.tiny_recipes import builds, cache_of, provide, write_project
from support.tool import WANDBOARD

PINNED = {recipe.name: recipe for recipe in all_recipes()}


@pytest.fixture(scope="module")
def target():
    return probe_target(load_board(WANDBOARD))


@pytest.fixture(scope="module")
def project(tmp_path_factory, target):
    project = write_project(tmp_path_factory.mktemp("project"))
    provide(project)
    assert builds(project) == ["first", "second"]
    cache_of(project).interpreter.provide(target, [project])
    return project


def package(name, **changes):
    recipe = PINNED[name]
    fields = {"version": recipe.version, "license": "MIT", "revision": "1", "package_id": "1"}
    places = {"folder": recipe.folder, "include_dirs": (), "archives": ()}
    return Package(name=name, **(fields | places | changes))


def test_the_interpreter_follows_the_other_packages_and_is_built_once(project, target, capsys):
    base = provide(project)
    joined = base.joined_with(cache_of(project).interpreter.provide(target))
    assert [it.name for it in joined.packages] == ["second", "first", "tflite"]
    assert (base.has_interpreter, joined.has_interpreter) == (False, True)
    assert joined.key != base.key
    assert builds(project) == ["first", "second", "tflite"]
    assert not capsys.readouterr().err


def test_a_change_to_its_recipes_changes_its_key_alone(tmp_path, target):
    cache = cache_of(write_project(tmp_path))
    base, interpreter = cache.key(target), cache.interpreter.key(target)
    (tmp_path / "interpreter_recipes/tflite/all/new.patch").touch()
    assert cache.key(target) == base
    assert cache.interpreter.key(target) != interpreter


def test_a_saved_cache_brings_it_along_and_cleaning_keeps_it(
    project, target, tmp_path, monkeypatch
):
    def run(cache, *arguments):
        monkeypatch.setattr(cache_command, "LibraryCache", lambda: cache)
        outcome = CliRunner().invoke(cache_command.command, arguments, catch_exceptions=False)
        return outcome.output

    monkeypatch.setattr("armnn_deploy.libraries.cache_report.shipped_boards", lambda: [WANDBOARD])
    saved, other = str(tmp_path / "saved"), cache_of(project, tmp_path / "other")
    run(cache_of(project), "save", saved, "--target", WANDBOARD)
    assert f"interpreter for {WANDBOARD}" in run(other, "restore", saved)
    cleaning.clean(other, everything=False)
    assert f"{other.interpreter.key(target)}  tflite 1.0" in run(other, "show")


def test_a_remote_may_have_it_or_not(project, target, tmp_path, monkeypatch):
    for name, value in CONAN_LOGIN.items():
        monkeypatch.setenv(name, value)
    cache, other = cache_of(project), cache_of(project, tmp_path)
    with running_conan_server() as url:
        assert sharing.pull_interpreter(other, target, url) is None
        sharing.push(cache, sharing.libraries_to_share(cache, None), url)
        assert sharing.pull_interpreter(other, target, url).has_interpreter


def test_fetching_gets_its_sources_too_and_each_archive_once(tmp_path):
    cache = cache_of(write_project(tmp_path))
    data = tmp_path / "interpreter_recipes/tflite/all/conandata.yml"
    data.write_text(data.read_text().replace("tiny.cpp", "tflite.cpp"))
    cache.sources.mkdir(parents=True)
    for name in ("tiny.cpp", "tflite.cpp"):
        shutil.copy(tmp_path / "tiny.cpp", cache.sources / name)
    fetched = cache.fetch(tmp_path / "out")
    assert [path.name for path in fetched if path.exists()] == ["tiny.cpp", "tflite.cpp"]


def test_a_lock_file_holds_the_interpreter_only_if_it_pins_it(tmp_path, target):
    path = lock_file.renew(tmp_path, [target])
    lock = lock_file.Lock.read(path)
    lock.model_copy(update={"sources": lock.sources | {"ruy": "another"}}).write(path)
    with pytest.raises(DeployError, match="source of ruy is"):
        lock_file.hold(tmp_path, target, strictly=True)

    def write_only(names):
        tables = {"recipes": lock.recipes, "sources": lock.sources}
        kept = {table: {name: pins[name] for name in names} for table, pins in tables.items()}
        lock.model_copy(update=kept).write(path)

    write_only([recipe.name for recipe in load_recipes()])
    lock_file.hold(tmp_path, target, strictly=True)
    write_only(["armnn"])
    with pytest.raises(DeployError, match="recipe of flatbuffers is"):
        lock_file.hold(tmp_path, target, strictly=True)


def test_notices_and_sbom_name_it_beside_a_users_own_flatbuffers(target):
    theirs = package("flatbuffers", version="unknown", revision="")
    own = Libraries(key="own", packages=(theirs,), can_be_pruned=False)
    ours = (package("tflite"), package("eigen", license="MPL-2.0"), package("flatbuffers"))
    joined = own.joined_with(Libraries(key="ours", packages=ours))
    assert not joined.can_be_pruned

    assert "eigen" not in render_notices(own, target)
    assert PINNED["eigen"].source.url in render_notices(joined, target)
    sbom = render_sbom(Path(__file__), joined, target, runtime=(), further_libraries=[], models={})
    components = {it["bom-ref"]: it for it in json.loads(sbom)["components"]}
    assert {"library:flatbuffers", "library:flatbuffers@23.5.26"} < components.keys()
    assert "use-only-ruy.patch" in components["library:tflite"]["pedigree"]["notes"]


def test_interpreter_and_schema_are_of_one_release():
    assert PINNED["tflite"].source == PINNED["tflite-schema"].source
    assert PINNED["tflite"].version == interpreter_support().release
