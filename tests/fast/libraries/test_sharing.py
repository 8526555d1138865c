import io
import tarfile

import pytest

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.libraries import cleaning, sharing
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.boards import extending
from support.servers import CONAN_LOGIN, LOOPBACK, free_port, running_conan_server
from support.tiny_recipes import builds, cache_of, provide, write_project
from support.tool import WANDBOARD, deploy


@pytest.fixture(scope="module")
def first_machine(tmp_path_factory):
    project = write_project(tmp_path_factory.mktemp("first"))
    provide(project)
    return cache_of(project)


@pytest.fixture
def second_machine(first_machine, tmp_path):
    return cache_of(first_machine.home.parent, tmp_path / "an other cache")


def toolchain(target=WANDBOARD):
    return probe_target(load_board(str(target)))


def test_the_key_is_the_same_anywhere_and_follows_the_code(tmp_path):
    def key(target, **others):
        return deploy("cache", "key", "--target", target, **others).stdout

    elsewhere = {"cwd": tmp_path, "env": {"ARMNN_DEPLOY_HOME": tmp_path / "home"}}
    assert key(WANDBOARD) == key("armv7-raspberrypi2", **elsewhere)
    assert key(WANDBOARD) != key(extending(tmp_path / "mine.toml", cpu="cortex-a7"))


def test_a_file_that_is_not_a_whole_saved_cache_changes_nothing(first_machine, second_machine):
    file = first_machine.home.parent / "saved"
    sharing.save(first_machine, first_machine.built(), file)
    whole = file.read_bytes()
    faulty = [b"", b"text", whole[: len(whole) // 2], whole[:-5], whole[:-8] + bytes(8)]
    for names in (["notes.txt"], ["pkglist.json", "../outside"]):
        with tarfile.open(file, "w:gz") as tar:
            for name in names:
                tar.addfile(tarfile.TarInfo(name), io.BytesIO())
        faulty.append(file.read_bytes())
    for content in faulty:
        file.write_bytes(content)
        with pytest.raises(InputError, match="not a saved cache"):
            sharing.restore(second_machine, file)
    assert not second_machine.home.exists()


def test_restoring_twice_leaves_working_libraries(first_machine, second_machine, tmp_path):
    sharing.save(first_machine, first_machine.built(), tmp_path / "saved")
    for _ in range(2):
        sharing.restore(second_machine, tmp_path / "saved")
        restored = second_machine.adopt(toolchain()).archives
        originals = first_machine.find(toolchain()).archives
        assert [it.read_bytes() for it in restored] == [it.read_bytes() for it in originals]
    assert builds(first_machine.home.parent) == ["first", "second"]


def test_each_way_in_which_a_remote_fails_is_told_apart(first_machine, second_machine, monkeypatch):
    sets = first_machine.built()
    with running_conan_server() as url:
        with pytest.raises(DeployError, match="the remote has no first/1") as failure:
            sharing.pull(second_machine, toolchain(), url)
        assert failure.value.exit_status == 1
        with pytest.raises(InputError, match="refuses us"):
            sharing.push(first_machine, sets, url)
        for name in CONAN_LOGIN:
            monkeypatch.setenv(name, "wrong")
        with pytest.raises(InputError, match="refuses us"):
            sharing.push(first_machine, sets, url)
    with pytest.raises(InputError, match="cannot use the remote"):
        sharing.pull(second_machine, toolchain(), f"http://{LOOPBACK}:{free_port()}")
    with pytest.raises(InputError, match="is not the URL"):
        sharing.push(first_machine, sets, "team")


def test_cleaning_keeps_todays_libraries_and_whatever_is_not_ours(tmp_path):
    project = write_project(tmp_path)
    outdated = provide(project)
    with (project / "recipes/second/all/conanfile.py").open("a") as recipe:
        recipe.write("# revised\n")
    current, cache = provide(project), cache_of(project)
    for name in ("notes.txt", "work/0123/lock", "objects/AB/ab01"):
        (cache.home / name).parent.mkdir(parents=True, exist_ok=True)
        (cache.home / name).touch()

    cleaning.clean(cache, everything=False)
    assert cache.built() == [current]
    assert not outdated.package("second").folder.exists()
    assert not [*cache.home.glob("work/*"), *cache.home.glob("objects/*")]

    cleaning.clean(cache, everything=True)
    assert {path.name for path in cache.home.iterdir()} - {"lock"} == {"notes.txt"}


def test_a_folder_that_never_was_a_cache_is_left_alone(tmp_path):
    (tmp_path / "sources").mkdir()
    (tmp_path / "sources/main.cpp").touch()
    env = {"ARMNN_DEPLOY_HOME": tmp_path}
    deploy("cache", "clean", "--all", env=env)
    assert (tmp_path / "sources/main.cpp").exists()
    assert "No libraries are built" in deploy("cache", env=env).stdout
    assert "no libraries" in deploy("cache", "save", tmp_path / "saved", env=env, expect=2).stderr
