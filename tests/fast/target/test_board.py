import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.boards import WANDBOARD_FILE, board_file
from support.tool import WANDBOARD, deploy

TEXT = WANDBOARD_FILE.read_text()


def test_unknown_board_suggests_the_nearest(tmp_path):
    done = deploy("build", "--target", "armv7-wandbord", cwd=tmp_path, expect=2)
    assert "unknown board armv7-wandbord" in done.stderr
    assert "Did you mean armv7-wandboard?" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT,
        "\n\n" + TEXT.replace("\n", "  \n\n"),
        TEXT.replace("cortex-a9", "Cortex-A9").replace('"neon"', '"NEON"'),
        TEXT.replace('"hard"', '" hard "'),
    ],
    ids=["crlf", "bom", "blank-lines", "capitals", "padded"],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, saved):
    path = tmp_path / WANDBOARD_FILE.name
    path.write_bytes(saved.encode())
    assert load_board(str(path)) == load_board(WANDBOARD)


@pytest.mark.parametrize(
    ("changes", "message", "hint"),
    [
        ({"cores": None, "core": 4}, "unknown key core", "Did you mean cores?"),
        ({"cpu": None}, "cpu: Field required", ""),
        ({"fpu": "vfpv3"}, "fpu: Input should be 'neon'", ""),
        ({"fpu": None}, "an armv7 board needs fpu and float_abi", ""),
        ({"memory_mb": 0}, "memory_mb: Input should be greater than 0", ""),
        ({"format": 2}, "format", ""),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, changes, message, hint):
    path = board_file(tmp_path / "mine.toml", **changes)
    with pytest.raises(InputError) as refusal:
        load_board(str(path))
    assert f"{path}: {message}" in refusal.value.message
    assert hint in refusal.value.hint


def test_utf16_is_named_as_the_cause(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(TEXT, encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        load_board(str(path))


def test_a_cpu_that_the_compiler_does_not_know_is_refused_before_any_build(tmp_path):
    board = load_board(str(board_file(tmp_path / "mine.toml", cpu="cortex-z9")))
    with pytest.raises(InputError, match="cortex-z9"):
        probe_target(board)


def test_a_compiler_for_another_machine_is_refused(tmp_path):
    path = board_file(tmp_path / "mine.toml", arch="aarch64", fpu=None, float_abi=None)
    with pytest.raises(InputError, match="builds for arm-linux-gnueabihf, but mine is aarch64"):
        probe_target(load_board(str(path)))
