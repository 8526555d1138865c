import pytest

from support.tool import WANDBOARD, deploy


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """`built(*arguments)` is the armnn-run that `build` makes for a board, built once."""
    programs = {}

    def build(*arguments, board=WANDBOARD, expect=0):
        if (board, arguments) not in programs:
            out = tmp_path_factory.mktemp("out")
            deploy("build", "--target", board, "--out", out, *arguments, expect=expect)
            programs[board, arguments] = out / "armnn-run"
        return programs[board, arguments]

    return build
