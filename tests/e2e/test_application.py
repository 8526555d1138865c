"""A user's own program: from `init`, through its tests, to a debugger."""

import re
import shlex
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest

from armnn_deploy.elf.file import Elf
from support.models import Net, reference_outputs
from support.projects import add_lines, dense_model
from support.servers import running_sshd
from support.tool import WANDBOARD, deploy, emulate

# Succeeds if the file that its first argument names says so, and crashes without one.
MAIN = """\
#include <armnn_deploy/model.hpp>
#include <cstdio>
#include <fstream>

int main(int argc, char** argv) {
    if (argc < 2) *static_cast<volatile int*>(nullptr) = 1;
    if (argc > 2) armnn_deploy::Model::Load(argv[2]).Run();
    int status = 9;
    std::ifstream(argv[1]) >> status;
    std::printf("read %d\\n", status);
    std::fputs("and complained\\n", stderr);
    return status;
}
"""
CRASH_LINE, PRINT_LINE = 6, 10
ODD_NAME = "a b;$c.txt"


def own_program(folder, *lines):
    deploy("init", folder)
    (folder / "src/main.cpp").write_text(MAIN)
    (folder / "m.tflite").write_bytes(dense_model())
    (folder / ODD_NAME).write_text("0")
    add_lines(folder, 'models = "m.tflite"', *lines)
    return folder


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    tests = f'tests = [["{ODD_NAME}"], ["{ODD_NAME}", "{{models}}/m.tflite"]]'
    return own_program(tmp_path_factory.mktemp("tested") / "app", tests)


@pytest.fixture(scope="module")
def board():
    with running_sshd() as running:
        yield running


def test_three_commands_lead_from_a_model_to_a_tested_tarball(tmp_path):
    net = Net("int8")
    odd = net.input(1, 16, name='a "name" \\\n#error */')
    model = net.finish(net.dense(odd, 8), net.unary("RELU", net.input(1, 4, dtype="float32")))
    (tmp_path / "my model.tflite").write_bytes(model)
    deploy("init", "app", "--model", "my model.tflite", cwd=tmp_path)
    summary = deploy("build", "--package", cwd=tmp_path / "app").stdout
    assert "app itself passed 1 of 1" in summary and "warning" not in summary

    with tarfile.open(tmp_path / "app/out" / WANDBOARD / f"app-{WANDBOARD}.tar.gz") as tarball:
        tarball.extractall(tmp_path, filter="data")
    zeros = [np.full((1, 16), odd.quantization[1], np.int8), np.zeros((1, 4), np.float32)]
    first, second = emulate(tmp_path / f"app-{WANDBOARD}/app").stdout.splitlines()
    assert first.endswith(f"at {reference_outputs(model, zeros)[0].argmax()}")
    assert second == "output 1: highest is 0, at 0"


def test_the_plain_start_runs_any_model_on_the_host(tmp_path):
    deploy("init", tmp_path, "--target", "host")
    net = Net()
    (tmp_path / "m.tflite").write_bytes(model := net.finish(net.dense(net.input(1, 4), 3)))
    summary = deploy("build", cwd=tmp_path).stdout
    assert "on this machine" in summary and "warning" not in summary
    lines = deploy("run", "m.tflite", cwd=tmp_path).stdout.splitlines()
    assert lines[-4] == "backend CpuRef"
    (expected,) = reference_outputs(model, [np.zeros((1, 4), np.float32)])
    np.testing.assert_allclose(np.float32(lines[-3:]), expected[0], rtol=1e-5)
    assert "cannot read absent" in deploy("run", "absent", cwd=tmp_path, expect=1).stderr


def test_every_build_runs_the_tests_and_a_failed_one_publishes_nothing(project):
    out = project / "out" / WANDBOARD
    assert "app itself passed 2 of 2" in deploy("build", "--package", cwd=project / "src").stdout
    repeat = deploy("build", "--package", cwd=project / "src")
    assert repeat.stdout.startswith("Up to date") and repeat.stderr.count("Testing app") == 2

    (project / ODD_NAME).write_text("5")
    shutil.rmtree(out / "models")
    failed = deploy("build", "--package", cwd=project / "src", expect=1).stdout
    (project / ODD_NAME).write_text("0")
    assert "passed 0 of 2" in failed and "exited with status 5" in failed
    assert "stdout: read 5" in failed and "stderr: and complained" in failed
    assert not [*out.glob("app"), *out.glob("*.tar.gz"), *out.glob("models/*")]


def test_a_repeat_notices_that_a_test_now_fails(project):
    deploy("build", cwd=project)
    (project / ODD_NAME).write_text("5")
    deploy("build", cwd=project, expect=1)
    (project / ODD_NAME).write_text("0")


def test_the_tests_run_on_the_board(project, board):
    deploy("build", cwd=project)
    done = deploy("run", *board.options, cwd=project / "src", env=board.env)
    assert done.stdout == "read 0\n" * 2 and "2 of 2 tests passed" in done.stderr
    (project / ODD_NAME).write_text("5")
    failed = deploy("run", *board.options, cwd=project, env=board.env, expect=1)
    (project / ODD_NAME).write_text("0")
    assert "exited with status 5" in failed.stderr


def test_a_crash_address_becomes_a_source_line(project):
    deploy("build", cwd=project)
    out = project / "out" / WANDBOARD
    assert not Elf.open(out / "app").symbols
    address = re.search(r"\$1 = (0x\w+)", debugged(project, [], "continue", "print/x $pc"))[1]
    command = ["arm-linux-gnueabihf-addr2line", "-Cfie", out / "app.debug", address]
    assert f"app/src/main.cpp:{CRASH_LINE}" in subprocess.check_output(command, text=True)


def debugged(project, arguments, *steps, env=None):
    """Starts the debugger as `run --gdb` says to, and returns what it prints."""
    command = [sys.executable, "-m", "armnn_deploy", "run", "--gdb", *arguments]
    with subprocess.Popen(command, cwd=project, env=env, stderr=subprocess.PIPE, text=True) as run:
        try:
            words = shlex.split(run.stderr.readline().partition("terminal: ")[2])
            words += ["-batch", "-nx", *(word for step in steps for word in ("-ex", step))]
            return subprocess.run(words, capture_output=True, text=True, timeout=120).stdout
        finally:
            run.kill()


def assert_shows_source_and_variables(project, *options, env=None):
    steps = (f"break main.cpp:{PRINT_LINE}", "continue", "print status", "print argv[1]")
    said = debugged(project, [*options, ODD_NAME], *steps, "continue", env=env)
    assert MAIN.splitlines()[PRINT_LINE - 1] in said
    assert "$1 = 0\n" in said and f'"{ODD_NAME}"' in said and "exited normally" in said


def test_a_debugger_under_qemu(project):
    assert "for debugging" in deploy("build", "--debug", cwd=project).stdout
    assert_shows_source_and_variables(project)
    deploy("build", "--debug", "--package", cwd=project, expect=2)


def test_a_debugger_on_the_host_and_on_a_board(project, board, monkeypatch):
    deploy("build", "--debug", "--target", "host", cwd=project)
    assert_shows_source_and_variables(project, "--target", "host")

    (board.folder / "applets/gdbserver").symlink_to(shutil.which("gdbserver"))
    monkeypatch.setenv(*next(iter(board.env.items())))
    assert_shows_source_and_variables(project, "--target", "host", "--host", board.host)


def test_a_sanitizer_fails_a_test_on_the_host(tmp_path):
    folder = own_program(tmp_path / "app", 'tests = [["0"], ["4"]]')
    settings = folder / "armnn-deploy.toml"
    settings.write_text(settings.read_text().replace('"-Os"', '"-fsanitize=address"'))
    body = "*(model.Input(0).Data<signed char>() + 4 * std::stoi(argv[1])) = 1; model.Run();"
    (folder / "src/main.cpp").write_text(
        "#include <armnn_deploy/model.hpp>\nint main(int, char** argv) {\n"
        f'auto model = armnn_deploy::Model::Load("m.tflite"); {body} }}\n'
    )
    summary = deploy("build", "--target", "host", cwd=folder, expect=1).stdout
    assert "passed 1 of 2" in summary and "heap-buffer-overflow" in summary
    assert re.findall(r"error \[(.*?)\]", summary) == ["test-failed"]
