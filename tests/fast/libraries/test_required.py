"""A project's `requires`, with the real Conan and cross compiler, and without Arm NN."""

import shutil

import pytest

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.libraries import sharing
from armnn_deploy.libraries.conan import Conan
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.libraries.required.package_cache import PackageCache
from armnn_deploy.libraries.required.required_packages import Pins
from armnn_deploy.target.board import load_board
from armnn_deploy.target.project import load_project
from armnn_deploy.target.target import probe_target
from support import tiny_recipes
from support.binaries import call
from support.package_recipes import write_checksum, write_project, write_recipe
from support.servers import CONAN_LOGIN, running_conan_server
from support.tool import WANDBOARD, emulate

UNPINNED = Pins()


@pytest.fixture(autouse=True)
def users_conan(tmp_path, monkeypatch):
    conan = Conan(tmp_path / "user's conan")
    conan.set_up()
    monkeypatch.setenv("CONAN_HOME", str(conan.home))
    return conan


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path / "app", requires="checksum/1.0")


def toolchain():
    return probe_target(load_board(WANDBOARD))


def provide(project, pins=UNPINNED, *, home="cache", strictly=False):
    cache = PackageCache(project.parent / home)
    options = {"strictly": strictly, "install_tools": False}
    return cache.provide(load_project(project), toolchain(), pins, **options)


def checksum_of_20(required, folder):
    (package,) = required.packages
    (folder / "try.c").write_text("#include <checksum.h>\nint main() { return checksum(20); }")
    archives = [package.folder / name for name in package.archives]
    include = f"-I{package.folder / package.include_dirs[0]}"
    call("arm-linux-gnueabihf-gcc", "try.c", include, *archives, "-o", "try", cwd=folder)
    return emulate(folder / "try").returncode


def test_a_pin_outlives_a_change_of_the_recipe(project):
    first = provide(project)
    assert checksum_of_20(first, project) == 22

    write_checksum(project / "third party", offset=3)
    second = provide(project)
    assert checksum_of_20(second, project) == 23
    assert checksum_of_20(provide(project, first.pins, strictly=True), project) == 22
    with pytest.raises(InputError, match=r"pins checksum/1.0#\w+, and no remote has that"):
        provide(project, first.pins, home="another cache", strictly=True)

    write_checksum(project / "third party", offset=2)
    cache = PackageCache(project.parent / "cache")
    assert cache.latest(load_project(project), toolchain()) == first.pins != second.pins


def test_a_saved_cache_serves_a_machine_without_the_remote(project, tmp_path):
    pins = provide(project, home="tiny/cache").pins
    libraries = tiny_recipes.provide(tiny_recipes.write_project(tmp_path / "tiny"))
    cache = tiny_recipes.cache_of(tmp_path / "tiny")
    required = sharing.required_to_share(cache, toolchain().board)
    sharing.save(cache, [libraries], tmp_path / "saved", required)

    shutil.rmtree(project / "third party")
    restored = sharing.restore(LibraryCache(tmp_path / "second cache"), tmp_path / "saved")
    assert restored == {"first", "second"}
    found = provide(project, pins, home="second cache", strictly=True)
    assert checksum_of_20(found, project) == 22


def test_a_server_that_the_users_conan_knows(project, users_conan, monkeypatch):
    for name, value in CONAN_LOGIN.items():
        monkeypatch.setenv(name, value)
    with running_conan_server() as url:
        users_conan.run("remote", "add", "ours", url)
        users_conan.run("export", project / "third party/recipes/checksum/all", "--version=1.0")
        users_conan.run("upload", "checksum", "--remote=ours", "--confirm")
        write_project(project, requires="checksum/1.0", remote="ours")
        assert checksum_of_20(provide(project), project) == 22


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"requires": "chekcsum/1.0"}, r"no remote has chekcsum/1.0 \(asked: .*third party\)"),
        ({"requires": "flatbuffers/24.3.25"}, "already has armnn-deploy's own flatbuffers"),
        ({"requires": "zlib"}, "'zlib' is not a package such as zlib/1.3.1"),
        ({"remote": "nowhere"}, "remotes: nowhere is not a URL, nor a remote that Conan knows"),
    ],
)
def test_a_mistake_is_named(tmp_path, settings, said):
    with pytest.raises(InputError, match=said):
        provide(write_project(tmp_path / "app", **settings))


def test_a_strict_build_resolves_nothing(project):
    with pytest.raises(InputError, match=r"the lock file does not pin checksum/1\.0"):
        provide(project, strictly=True)


def test_a_package_that_does_not_compile_shows_the_error(project):
    write_recipe(project / "third party", "checksum", {"checksum.c": "int broken = ;\n"})
    with pytest.raises(DeployError, match=r"checksum\.c:1:14: error") as raised:
        provide(project)
    assert "requires.log" in raised.value.hint
