"""The real recipes with upstream's own CMake and SCons files, at a small part of the cost.

The launcher notes each compilation and answers it with an empty object, except for one file
of each library, which really goes through ccache.
"""

import os
import shutil
import subprocess

import pytest

from armnn_deploy.elf.archive import read_members
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.boards import extending, yocto_environment

AWKWARD_FLAG = '-DWORDS="it\'s $HOME"'

LAUNCHER = """#!/bin/sh
here=${0%/*}
(IFS='|'; printf '%s\\n' "$*" >> "$here/calls")
case "$*" in */RefLayerSupport.cpp*|*/floor/neon/fp32.cpp*|*-dumpversion*)
    CCACHE_DIR=$here/ccache CCACHE_STATSLOG=$here/answers exec ccache "$@"
esac
for word; do
    case $before in -o) cp "$here/empty.o" "$word" ;; -MF) : > "$word" ;; esac
    before=$word
done
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.cache = LibraryCache(folder / "cache")
        self.archives = LibraryCache().fetch()
        self.sysroot = folder / "the SDK's root"
        self.sysroot.symlink_to("/")
        (folder / "launcher").write_text(LAUNCHER)
        (folder / "launcher").chmod(0o755)
        empty = ["arm-linux-gnueabihf-g++", "-c", "-xc++", os.devnull, "-o", folder / "empty.o"]
        subprocess.run(empty, check=True)

    def toolchain(self, **keys):
        board = load_board(str(extending(self.folder / "board.toml", compiler="$CXX", **keys)))
        return probe_target(board, launcher=(str(self.folder / "launcher"),))

    def provide(self, **keys):
        """Returns the libraries, and the words of each compilation."""
        for name in ("calls", "answers"):
            (self.folder / name).write_text("")
        libraries = self.cache.provide(self.toolchain(**keys), [self.archives[0].parent])
        lines = (self.folder / "calls").read_text().splitlines()
        return libraries, [line.split("|") for line in lines if "|-c|" in line]

    def unpack(self, name):
        (archive,) = (path for path in self.archives if path.name.startswith(f"{name}_"))
        shutil.unpack_archive(archive, self.folder / name)
        return next((self.folder / name).iterdir())


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("recipes"))
    variables = yocto_environment(AWKWARD_FLAG, f"--sysroot={machine.sysroot}")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield machine


@pytest.fixture(scope="module")
def pinned(machine):
    return machine.provide()


def test_the_launcher_and_an_sdks_flags_reach_every_compilation(machine, pinned):
    libraries, calls = pinned
    assert len(calls) == sum(len(read_members(archive)) for archive in libraries.archives)
    for words in calls:
        assert {AWKWARD_FLAG, f"--sysroot={machine.sysroot}", "-mtune=cortex-a9"} <= set(words)
        assert not {"-mcpu=cortex-a9", "-feliminate-unused-debug-types"} & set(words)


def test_acls_members_have_names_of_their_own(pinned):
    package = pinned[0].package("arm-compute-library")
    names = [member.name for member in read_members(package.folder / package.archives[0])]
    assert len(set(names)) == len(names)


def test_an_own_armnn_is_built_file_by_file_with_the_patches_that_fit(machine, pinned, capsys):
    source = machine.unpack("armnn")
    edited = source / "src/backends/backendsCommon/SubgraphUtils.hpp"
    edited.write_text(edited.read_text().replace("folded-pad-into-pool2d", "renamed upstream"))
    libraries, calls = machine.provide(armnn_source=str(source))

    said = capsys.readouterr().err
    assert "This pair of Arm NN and ACL is untried" in said
    assert "name-folded-pooling.patch does not apply" in said
    assert said.count("does not apply") == 1
    own = libraries.package("armnn")
    assert "renamed upstream" in (own.folder / "private" / edited.relative_to(source)).read_text()
    assert libraries.packages[1:] == pinned[0].packages[1:]
    assert any(words[-1].endswith("/Network.cpp") for words in calls)
    assert not any("unity" in words[-1] for words in calls)
    # In another build folder, of another package.
    assert "cache_hit" in (machine.folder / "answers").read_text()

    def key():
        return machine.cache.key(machine.toolchain(armnn_source=str(source)))

    for no_source in (".git/index", "build/Network.o"):
        (source / no_source).parent.mkdir()
        (source / no_source).touch()
    assert key() == libraries.key != pinned[0].key
    edited.write_text(edited.read_text() + "\n")
    assert key() != libraries.key


@pytest.mark.slow
def test_an_own_acl_is_built_whole_and_gets_an_armnn_of_its_own(machine, pinned):
    libraries, calls = machine.provide(acl_source=str(machine.unpack("arm-compute-library")))
    assert any("src/runtime/NEON/functions/NEScatter.cpp" in words for words in calls)
    assert all(AWKWARD_FLAG in words for words in calls)
    assert libraries.package("armnn").package_id != pinned[0].package("armnn").package_id
