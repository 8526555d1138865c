import contextlib

import psutil
import pytest

from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError, InputError


def test_a_time_limit_ends_descendants_too_and_keeps_the_output():
    outcome = process.run(["sh", "-c", "sleep 600 & echo $!; wait"], timeout=2)
    assert outcome.ending == "did not finish in time"
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(int(outcome.stdout)).wait(timeout=60)


@pytest.mark.parametrize(
    ("script", "ending"),
    [("exit 3", "exited with status 3"), ("kill -SEGV $$", "was killed by SIGSEGV")],
)
def test_a_failure_says_how_the_program_ended(script, ending):
    with pytest.raises(DeployError, match=f"{ending}\nlast words"):
        process.run(["sh", "-c", f"echo last words >&2; {script}"]).require()


def test_a_missing_program_is_told_apart():
    with pytest.raises(InputError, match="cannot run no-such-program"):
        process.run(["no-such-program"])
