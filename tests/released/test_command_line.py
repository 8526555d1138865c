"""Commands, arguments, options, environment variables and exit statuses."""

import json
import re
import tomllib

import pytest

from released.surface import BOARD, TARGET, V1, tool

COMMANDS = tomllib.loads((V1 / "command-line.toml").read_text())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_its_arguments_and_options(folder, command):
    """The whole line is parsed before the help is shown, and nothing is run."""
    released = COMMANDS[command]
    values = " ".join(f"{option}=x" for option in released.get("values", ()))
    usage = tool(f"{command} {values} -h", folder).stdout.partition("\n\n")[0]
    for flag in released.get("flags", ()):
        # An option that took a value would swallow --help.
        shown = r"\d+\.\d+" if flag == "--version" else "^Usage:"
        assert re.search(shown, tool(f"{command} {flag} --help", folder).stdout)

    for name, choices in released.get("choices", {}).items():
        wrong = f"{name}=?" if name.startswith("-") else "?"
        offered = re.findall(r"[\w-]+", tool(f"{command} {wrong}", folder, expect=2).stderr)
        assert set(choices) <= set(offered)

    words = usage.partition("[OPTIONS]")[2].split()
    arguments = released.get("arguments", [])
    assert len(words) >= len(arguments)
    assert len([it for it in words if it[0] != "[" and it != "COMMAND"]) <= len(arguments)
    for word, argument in zip(words, arguments, strict=False):
        assert "..." in word or "..." not in argument


@pytest.mark.parametrize(
    ("status", "line"),
    [
        (2, "no-such-command"),
        (0, f"audit seven {TARGET}"),
        (1, "audit seven --static"),
        (1, "audit seven --max-size 1k"),
        (2, "audit absent"),
        (2, f"bench absent.tflite {TARGET}"),
        (2, "build"),
        (2, "build --target absent"),
        (0, "cache"),
        (0, "cache show"),
        (0, "cache clean"),
        (0, "cache clean --all"),
        (0, f"cache key {TARGET}"),
        (2, "cache key --target absent"),
        (2, "cache save nothing.tgz"),
        (2, "cache restore seven"),
        (2, "cache push no-url"),
        (2, f"check absent.tflite {TARGET}"),
        (0, "completion bash"),
        (0, "completion fish"),
        (0, "completion zsh"),
        (0, "doctor"),
        (1, "doctor --target every-key/board.toml"),
        (2, "doctor --target absent"),
        (2, "export --target absent --out unwritten"),
        (2, "fetch --out seven"),
        (2, "fix-link seven --out unwritten"),
        (2, "init doorbell"),
        (0, "inspect image.tflite --input-shape x=1,8,8,3"),
        (2, "inspect seven"),
        (2, f"lock {TARGET}"),
        (0, "reduce dense.tflite --command 'false {}' --out reduced.tflite"),
        (2, "reduce dense.tflite --command 'true {}' --out reduced.tflite"),
        (7, f"run {TARGET} --program seven"),
        (9, f"run {TARGET} --program seven -- --two arguments"),
        (2, f"run {TARGET} --program absent"),
        (0, "size larger --baseline seven --max-growth 900% --by library --by symbol --top 0"),
        (2, "size absent"),
        (2, "targets --target absent"),
        (0, "why seven main"),
        (2, "why absent main"),
    ],
)
def test_exit_status(folder, tmp_path, status, line):
    tool(line, folder, expect=status, ARMNN_DEPLOY_HOME=tmp_path)


@pytest.mark.parametrize(
    ("variable", "value", "line", "status"),
    [
        ("ARMNN_DEPLOY_HOME", "own-home", "cache show", 0),
        ("ARMNN_DEPLOY_REMOTE", "no-url", f"cache pull {TARGET}", 2),
    ],
)
def test_a_variable_is_read(folder, tmp_path, variable, value, line, status):
    done = tool(line, folder, expect=status, **{"ARMNN_DEPLOY_HOME": tmp_path, variable: value})
    assert value in done.stdout + done.stderr


def test_a_board_can_take_its_compiler_from_cxx(tmp_path):
    (tmp_path / "yocto.toml").write_text(f'extends = "{BOARD}"\ncompiler = "$CXX"\n')
    cxx = "arm-linux-gnueabihf-g++ -DFROM_CXX"
    done = tool("targets --target yocto.toml --format json", tmp_path, CXX=cxx)
    assert "-DFROM_CXX" in json.loads(done.stdout)["boards"][0]["flags"]


def test_an_installed_completion_script_finds_its_variable(folder):
    assert "_ARMNN_DEPLOY_COMPLETE=bash_complete" in tool("completion bash", folder).stdout
