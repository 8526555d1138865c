"""What --armnn-root finds, and what it refuses before any link."""

import shutil
import subprocess

import pytest

from armnn_deploy.libraries.own_archives import find_own_archives
from armnn_deploy.target.board import load_board
from support.tool import WANDBOARD, deploy


def archive(path, *flags, compiler="arm-linux-gnueabihf-g++", value=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    member = path.with_name("member.o")
    source = f"float f(float x) {{ return x + {value}; }}"
    command = [compiler, *flags, "-xc++", "-c", "-", "-o", member]
    subprocess.run(command, input=source, text=True, check=True)
    subprocess.run(["arm-linux-gnueabihf-ar", "rcsD", path, member], check=True)


@pytest.fixture
def root(tmp_path):
    headers = tmp_path / "root/include/armnn"
    headers.mkdir(parents=True)
    (headers / "INetwork.hpp").touch()
    archive(tmp_path / "root/build/libarmnn.a")
    return tmp_path / "root"


def refusal(root, *arguments):
    call = ["build", "--target", WANDBOARD, "--armnn-root", root, *arguments]
    done = deploy(*call, cwd=root.parent, expect=2)
    assert "Compiling" not in done.stderr
    return done.stderr


def test_only_armnn_and_what_it_needs_are_taken_and_a_copy_counts_once(root):
    archive(root / "usr/lib/libc.a")
    archive(root / "acl/libarm_compute-static.a")
    shutil.copytree(root / "build", root / "installed")
    found = find_own_archives([root, root / "acl"], load_board(WANDBOARD))
    names = [str(path.relative_to(root)) for path in found.archives]
    assert names == ["build/libarmnn.a", "acl/libarm_compute-static.a"]
    assert found.public_headers == root / "include"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-mfloat-abi=softfp", "-mfpu=neon"], "the soft-float ABI"),
        (["-mfpu=neon-vfpv4"], "VFPv4"),
    ],
)
def test_an_archive_for_another_abi_or_cpu_is_named(root, flags, cause):
    archive(root / "acl/libarm_compute-static.a", *flags)
    said = refusal(root)
    assert "libarm_compute-static.a(member.o)" in said
    assert cause in said


def test_an_archive_that_was_built_for_this_machine_is_named(root):
    archive(root / "host/libflatbuffers.a", compiler="cc")
    assert "but armv7-wandboard is arm: libflatbuffers.a(member.o)" in refusal(root)


def test_two_builds_under_one_root_are_not_chosen_between(root):
    archive(root / "debug/libarmnn.a", value=2)
    assert "two different libarmnn.a" in refusal(root)


def test_what_is_missing_is_named(root):
    assert "headers (armnn/INetwork.hpp) are not under" in refusal(root / "build")
    assert "no libarmnn.a" in refusal(root / "include")
    assert "no member of these archives registers a backend" in refusal(root)


def test_shared_is_refused(root):
    assert "static programs only" in refusal(root, "--shared")
