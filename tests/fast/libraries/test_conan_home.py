"""Files of the user's own Conan that lie above our cache, as when CI keeps it in the project."""

import pytest

from armnn_deploy.libraries.conan import Conan
from support.tiny_recipes import builds, provide, write_project


def test_a_conanrc_does_not_move_our_home(tmp_path):
    (tmp_path / ".conanrc").write_text("conan_home=./theirs\n")
    (tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to("disk")
    conan = Conan(tmp_path / "link" / "a=b")
    assert conan.run("config", "home").strip() == str(conan.home)
    assert not (tmp_path / "theirs").exists()


def test_a_workspace_is_not_read(tmp_path):
    (tmp_path / "conanws.py").write_text("raise SystemExit('their workspace')\n")
    assert Conan(tmp_path / "ours").run("config", "home").strip() == str(tmp_path / "ours")


@pytest.mark.slow
def test_libraries_are_built_below_both(tmp_path):
    (tmp_path / ".conanrc").write_text("conan_home=./theirs\n")
    (tmp_path / "conanws.yml").write_text("packages: [{path: absent, ref: first/1.0}]\n")
    project = write_project(tmp_path / "project")
    assert all(it.is_relative_to(project / "cache") for it in provide(project).archives)
    assert builds(project) == ["first", "second"]
    assert not (tmp_path / "theirs").exists()
