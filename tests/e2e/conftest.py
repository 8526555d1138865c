import pytest

from support.tool import WANDBOARD, deploy


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """`built(*arguments)` is the armnn-run that `build` makes for the Wandboard, built once."""
    programs = {}

    def build(*arguments, expect=0):
        if arguments not in programs:
            out = tmp_path_factory.mktemp("out")
            deploy("build", "--target", WANDBOARD, "--out", out, *arguments, expect=expect)
            programs[arguments] = out / "armnn-run"
        return programs[arguments]

    return build
