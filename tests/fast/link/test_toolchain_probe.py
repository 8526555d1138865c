"""A toolchain that cannot make a working program is found out before any library is built."""

import pytest

from armnn_deploy.base.errors import DeployError
from armnn_deploy.link.choices import LinkChoices, for_own_programs
from armnn_deploy.link.link_flags import for_any_program
from armnn_deploy.link.pthread import CURE_BY_NAME, cure_for
from armnn_deploy.link.toolchain_probe import probe_toolchain
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.boards import extending
from support.debian import compiler_of_2021
from support.tool import MUSL, NO_NEON, WANDBOARD, deploy
from support.toolchains import CROSS_ROOT, TRIPLE, sdk_compiler, sysroot_of


@pytest.fixture
def target(tmp_path):
    def probed(parent=WANDBOARD, **keys):
        return probe_target(load_board(str(extending(tmp_path / "mine.toml", parent, **keys))))

    return probed


def refusal(target, choices=None, status=2):
    with pytest.raises(DeployError) as raised:
        probe_toolchain(target, choices or LinkChoices())
    assert raised.value.exit_status == status
    return raised.value


@pytest.mark.parametrize("command", [["build"], ["export", "--out", "sdk"], ["doctor"]])
def test_a_link_that_fails_is_told_in_the_linkers_words_before_any_library(tmp_path, command):
    extending(tmp_path / "mine.toml", link_flags=["-lnowhere"])
    home = {"ARMNN_DEPLOY_HOME": tmp_path / "cache"}
    expect = 1 if command == ["doctor"] else 2
    done = deploy(*command, "--target", "mine.toml", cwd=tmp_path, env=home, expect=expect)
    assert "the toolchain of mine does not work" in done.stderr
    assert "unable to find library -lnowhere" in done.stderr and "scons" not in done.stderr
    assert "Check that name in `link_flags`" in done.stderr
    assert not (tmp_path / "cache/conan").exists()


def test_a_cpu_without_neon_is_named_with_the_keys_that_help(target):
    error = refusal(target(qemu_cpu=NO_NEON), status=1)
    assert "SIGILL" in error.message and "qemu_cpu" in error.hint


def test_a_stock_yocto_sdk_links_all_but_libc_and_with_lld(target, tmp_path):
    sdk = target(compiler=str(sdk_compiler(tmp_path / "sdk")))
    error = refusal(sdk)
    assert "unable to find library -l" in error.message and "dynamic_libc = true" in error.hint
    choices = for_own_programs(LinkChoices(), sdk)
    assert choices.dynamic_libc and probe_toolchain(sdk, choices) == ()
    assert not for_own_programs(LinkChoices(), target()).dynamic_libc


def test_any_clang_is_aimed_at_the_board(target):
    clang = target(compiler="clang++")
    assert (clang.is_clang, clang.triple, clang.cxx_library) == (True, TRIPLE, "stdc++")
    assert clang.glibc == target().glibc
    assert probe_toolchain(clang, LinkChoices()) == ()


@pytest.mark.timeout(1200)  # its first use builds musl and libc++
def test_zig_makes_static_programs_with_musl_and_libcxx(target):
    zig = target(MUSL)
    assert (zig.is_clang, zig.glibc, zig.cxx_library) == (True, None, "c++")
    assert probe_toolchain(zig, LinkChoices()) == ()
    assert "static programs only" in refusal(zig, LinkChoices(shared=True)).message


@pytest.mark.old_toolchain
def test_a_sysroot_gives_its_glibc_to_a_debian_compiler_whose_threads_are_weak(target, tmp_path):
    """As in conda-forge's GCC, libstdc++ was then built for an older glibc than it meets."""
    sysroot = sysroot_of(CROSS_ROOT, tmp_path / "root")
    mixed = target(compiler=str(compiler_of_2021()), sysroot=str(sysroot))
    assert mixed.glibc == target().glibc > (2, 33)
    assert mixed.library("libc.a") == (sysroot / "usr/lib/libc.a").resolve()
    assert cure_for(mixed) == (CURE_BY_NAME,) and cure_for(target()) == ()
    assert probe_toolchain(mixed, LinkChoices()) == ()


@pytest.mark.old_toolchain
def test_a_sysroot_that_is_older_than_the_compilers_libstdcxx_is_refused(target, tmp_path):
    old = sysroot_of(compiler_of_2021().parents[1] / TRIPLE, tmp_path / "root")
    mixed = target(sysroot=str(old))
    assert mixed.glibc == (2, 31)
    assert "`sysroot` must not be older" in refusal(mixed).hint


def test_a_sysroot_without_a_c_library_changes_no_flag(target, tmp_path):
    assert target(sysroot=str(tmp_path)).flags == (*target().flags, f"--sysroot={tmp_path}")


def test_our_programs_take_a_projects_link_flags_unless_they_cannot(target):
    wanted = ("-Wl,-z,now", "-Wl,--wrap=open")
    assert probe_toolchain(target(), LinkChoices(), wanted) == ("-Wl,-z,now",)
    assert probe_toolchain(target(), LinkChoices(), ("-nostartfiles", "-lnowhere")) == ()


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("-lrt -Wl,--no-relax -unwindlib=libgcc", "-lrt -Wl,--no-relax -unwindlib=libgcc"),
        ("-u mine -umine -Wl,-u,mine -Wl,--wrap -Wl,open -lrt", "-lrt"),
        ("-Xlinker --defsym -Xlinker a=b -Xlinker --no-relax", "-Xlinker --no-relax"),
        ("-Wl,--whole-archive -lmine -Wl,--no-whole-archive /a/b.o -static-pie", "-lmine"),
    ],
)
def test_flags_that_name_the_applications_code_stay_with_it(flags, kept):
    assert for_any_program(flags.split()) == tuple(kept.split())
