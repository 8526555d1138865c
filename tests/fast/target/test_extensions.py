"""The board key `extensions`."""

import pytest

from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.boards import extending
from support.tool import PI3, PI5, WANDBOARD, deploy

A76 = ("lse", "rdma", "fp16", "dotprod")


@pytest.fixture
def board(tmp_path):
    return lambda parent, **keys: load_board(str(extending(tmp_path / "my.toml", parent, **keys)))


def test_the_pi_5_has_dot_products_and_the_libraries_of_the_pi_3():
    pi3, pi5 = (probe_target(load_board(name)) for name in (PI3, PI5))
    assert (pi3.board.extensions, pi5.board.extensions) == ((), A76)
    assert LibraryCache().key(pi5) == LibraryCache().key(pi3)


def test_extensions_are_inherited_until_another_cpu_is_named(board):
    assert board(PI5, cores=2).extensions == A76
    assert board(PI5, cpu="cortex-a72").extensions == ()
    named = board(PI5, cpu="cortex-a55", extensions=["DotProd ", "LSE", "lse"])
    assert named.extensions == ("lse", "dotprod")


def test_a_board_file_that_is_written_has_them_only_if_there_are_any():
    assert "dotprod" in load_board(PI5).to_toml()
    assert "extensions" not in load_board(PI3).to_toml()


@pytest.mark.parametrize(
    ("flag", "qemu_cpu", "expected"),
    [
        ("-mcpu=cortex-a76", "cortex-a76", A76),
        ("-march=armv8.2-a+dotprod", "max", ("lse", "rdma", "dotprod")),
        ("-march=armv8.6-a+sve", "max", (*A76, "i8mm", "bf16", "sve")),
        ("-mcpu=cortex-a76+nodotprod", "max", A76[:-1]),
        ("-DNOTE=+dotprod", "max", ()),
        ("-mcpu=cortex-a76", "cortex-a72", ()),
    ],
)
def test_the_compiler_says_what_the_flags_add(board, flag, qemu_cpu, expected):
    assert probe_target(board(PI3, flags=[flag], qemu_cpu=qemu_cpu)).board.extensions == expected


@pytest.mark.parametrize(
    ("parent", "keys", "absent"),
    [
        (PI3, {}, (*A76, "i8mm", "bf16", "sve")),
        (PI5, {}, ("i8mm", "bf16", "sve")),
        (PI5, {"extensions": ["i8mm"]}, ("bf16", "sve")),
        (PI3, {"cpu": "cortex-a55"}, ("i8mm", "bf16", "sve")),
        (PI3, {"qemu_cpu": "cortex-a76"}, ("i8mm", "bf16", "sve")),
        (PI3, {"qemu_cpu": "max"}, ()),
        (WANDBOARD, {}, ()),
    ],
)
def test_only_what_neither_the_board_nor_its_emulator_has_is_absent(board, parent, keys, absent):
    assert probe_target(board(parent, **keys)).absent_extensions() == absent


@pytest.mark.parametrize(
    ("parent", "extensions", "said"),
    [
        (PI3, ["dotprd"], ["unknown extension 'dotprd'", "Did you mean dotprod"]),
        (PI3, ["avx512"], ["unknown extension 'avx512'", "i8mm"]),
        (PI3, "dotprod", ["a list in [brackets]"]),
        (WANDBOARD, ["dotprod"], ["do not apply to armv7"]),
    ],
)
def test_faulty_extensions_are_refused(tmp_path, parent, extensions, said):
    path = extending(tmp_path / "my.toml", parent, extensions=extensions)
    errors = deploy("targets", "--target", path, expect=2).stderr
    assert all(words in errors for words in said), errors
