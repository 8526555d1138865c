"""`-v`, and what a user sees of an exception of ours."""

import re
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from armnn_deploy.cli.main import main
from support.projects import dense_model
from support.tool import WANDBOARD, deploy

KEY = ("cache", "key", "--target", WANDBOARD)


@pytest.mark.parametrize("call", [("-v", *KEY), (*KEY, "--verbose")], ids=["before", "after"])
def test_verbose_shows_each_command_on_standard_error(call):
    quiet, verbose = deploy(*KEY), deploy(*call)
    assert (quiet.stderr, verbose.stdout) == ("", quiet.stdout)
    assert re.search(r"^\+ \S+g\+\+ -dumpmachine$", verbose.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("command", "step"),
    [
        ("inspect", "armnn_deploy.model.tflite._tensor"),
        ("audit", "armnn_deploy.elf.tables.Tables.sections"),
    ],
)
@pytest.mark.parametrize("kind", [IndexError, KeyError, TypeError, ValueError])
def test_an_exception_of_ours_is_not_blamed_on_the_file(
    saved, tmp_path, monkeypatch, command, step, kind
):
    def slip(*_):
        raise kind("a slip")

    monkeypatch.setattr(step, slip)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    file = saved(dense_model()) if command == "inspect" else "/bin/sh"
    done = CliRunner().invoke(main, [command, str(file)])
    assert done.exit_code == 2
    assert "a bug in armnn-deploy, and no fault of your files" in done.stderr
    assert not re.search("Traceback|damaged|corrupt", done.stderr)
    log = Path(re.search("with the log (.*)", done.stderr)[1]).read_text()
    assert all(words in log for words in ("Traceback", "in slip", "a slip"))
