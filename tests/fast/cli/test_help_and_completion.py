import os
import shlex
import subprocess
import sysconfig

import click
import pytest
from click.testing import CliRunner

from armnn_deploy.cli.main import main
from support.tool import MUSL, WANDBOARD


def command_paths(command, path=()):
    yield path
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_paths(command.get_command(context, name), (*path, name))


def command_at(words):
    """The command that these words start with, and the words that are left."""
    command, words = main, list(words)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(click.Context(command), words.pop(0))
    return command, words


@pytest.mark.parametrize("path", list(command_paths(main)), ids=" ".join)
def test_every_help_has_an_example_whose_options_exist(path):
    done = CliRunner().invoke(main, [*path, "--help"])
    assert done.exit_code == 0
    examples = done.output.partition("Example")[2].partition("\n\n")[0].replace("\\\n", " ")
    calls = [
        shlex.split(call.partition(")")[0].partition("&&")[0], comments=True)
        for line in examples.splitlines()
        for call in line.split("armnn-deploy ")[1:]
    ]
    assert any(tuple(call[: len(path)]) == path for call in calls)
    for call in calls:
        command, words = command_at(call)
        own_words = words[: words.index("--")] if "--" in words else words
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word.partition("=")[0] for word in own_words if word.startswith("--")} <= known


def completed_by_bash(line):
    script = """
        eval "$(armnn-deploy completion bash)"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        function=$(complete -p armnn-deploy | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        $function armnn-deploy
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", script, "bash", "armnn-deploy", *line.split(" ")],
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fix", ["fix-link"]),
        ("build --armnn", ["--armnn-root"]),
        ("export --target armv7-w", [WANDBOARD, MUSL]),
        ("build --target no-such-board --backends CpuAcc,CpuR", ["CpuAcc,CpuRef"]),
        ("build --link wh", ["whole-archive"]),
    ],
)
def test_bash_completes(line, expected):
    assert completed_by_bash(line) == expected


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_their_own_script(shell):
    script = CliRunner().invoke(main, ["completion", shell]).output
    assert f"_ARMNN_DEPLOY_COMPLETE={shell}_complete" in script
