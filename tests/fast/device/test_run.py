import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.link.runner import Runner
from support.servers import LOOPBACK, free_port, kill, running_sshd
from support.tool import ROOT, WANDBOARD, by_default, deploy, wait_for

PATIENCE = 120  # seconds; far less than the puppet waits
AWKWARD = ["two words", "", "it's", '"', "$HOME", "`id`", "a;b", "*", "-x", "--host", "\\", "é\n"]
EVERY_BYTE = os.fsdecode(bytes(range(1, 256)))


def compiled(folder, *flags):
    source = Path(__file__).with_name("puppet.c")
    command = ["arm-linux-gnueabihf-g++", "-xc", *flags, source, "-o", folder / "a puppet"]
    subprocess.run(command, check=True)
    return folder / "a puppet"


@pytest.fixture(scope="module")
def puppet(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("static"), "-static")


@pytest.fixture(scope="module", params=by_default(1, ["dropbear", "openssh"]))
def sshd(request):
    with running_sshd(request.param) as board:
        yield board


@pytest.fixture
def board(sshd):
    for left in (sshd.folder / "tmp").iterdir():
        shutil.rmtree(left)
    return sshd


@pytest.fixture
def device(board):
    return Ssh(board.host, wrapper=[shutil.which("qemu-arm")], client=board.client)


@pytest.fixture(params=["qemu", "ssh"])
def anywhere(request, board):
    return board if request.param == "ssh" else None


def call(program, board, arguments, options=()):
    where = [*(board.options if board else ()), *options]
    return ["run", "--target", WANDBOARD, "--program", program, *where, "--", *arguments]


def run(program, board, *arguments, options=(), env=None, **others):
    env = env or (board.env if board else None)
    return deploy(*call(program, board, arguments, options), env=env, **others)


@contextmanager
def start(program, board, *arguments):
    """A failure ends the tool and its program, which Popen alone would wait for."""
    command = [sys.executable, "-m", "armnn_deploy", *call(program, board, arguments)]
    env = {**os.environ, **(board.env if board else {})}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=env, process_group=0, **pipes) as running:
        try:
            yield running
        except BaseException:
            programs = board.programs() if board else []
            if running.poll() is None:
                os.killpg(running.pid, signal.SIGKILL)
            kill(programs)
            raise


def test_arguments_stay_arguments(puppet, anywhere, tmp_path):
    done = run(puppet, anywhere, "echo", *AWKWARD, "x" * 5000, cwd=tmp_path)
    assert done.stdout == "".join(f"[{word}]" for word in [*AWKWARD, "x" * 5000])


def test_the_server_is_a_boards(board):
    def runs(line):
        command = [*board.client, f"ssh://{board.host}", line]
        return subprocess.run(command, capture_output=True).returncode == 0

    assert runs("readlink /proc/$$/exe | grep busybox && ! which scp sftp-server python3 bash")
    assert runs(f": {'x' * 9000}") == (board.server.name() != "dropbear")


def test_arguments_of_any_number_length_and_bytes_arrive(puppet, board):
    words = [EVERY_BYTE, "'" * 20_000, *map(str, range(5000))]
    with start(puppet, board, "echo", *words) as running:
        said = running.communicate(timeout=PATIENCE)[0]
    assert said == os.fsencode("".join(f"[{word}]" for word in words))


def test_many_files_of_any_name_and_size_go_and_come(puppet, board, device, tmp_path):
    names = [f"{'long ' * 40}{number}" for number in range(100)]
    names += [EVERY_BYTE.replace("/", ""), "-n", "back\\slash", "command", "a\nb"]
    for number, name in enumerate(names):
        (tmp_path / name).write_bytes(bytes(number % 3))
    large = random.Random(0).randbytes(5 << 20)
    (tmp_path / "large").write_bytes(large)
    every = ["large", *names]
    pairs = [word for name in every for word in (name, f"{name}2nd"[-255:])]
    device.run(puppet, ["copy", *pairs], folder=tmp_path, timeout=PATIENCE).require()
    for original, copy in zip(pairs[::2], pairs[1::2], strict=True):
        assert (tmp_path / copy).read_bytes() == (tmp_path / original).read_bytes()
    assert len(board.files()) == 1


def test_the_status_is_the_programs_even_where_it_is_also_that_of_ssh(puppet, anywhere):
    assert "error" not in run(puppet, anywhere, "exit", 255, expect=255).stderr
    assert "was killed by SIGABRT" in run(puppet, anywhere, "abort", expect=134).stderr


def test_bytes_pass_through_the_standard_streams(puppet, anywhere):
    with start(puppet, anywhere, "cat") as running:
        assert running.communicate(bytes(range(256)), PATIENCE)[0] == bytes(range(256))


def test_named_files_go_along_and_written_ones_come_back(puppet, anywhere, tmp_path):
    for folder in ("in put", "out put"):
        (tmp_path / folder).mkdir()
    original = tmp_path / "in put/-it's.bin"
    original.write_bytes(bytes(range(256)) * 99)
    before = original.stat().st_mtime_ns
    words = ["in put/-it's.bin", "out put/é.bin", "--", "out put", "."]
    run(puppet, anywhere, "copy", *words, cwd=tmp_path)
    assert (tmp_path / "out put/é.bin").read_bytes() == original.read_bytes()
    assert original.stat().st_mtime_ns == before


def test_a_dynamic_program_runs_under_qemu(tmp_path):
    assert run(compiled(tmp_path), None, "echo", "dynamic").stdout == "[dynamic]"


def test_a_program_that_is_absent_or_for_another_board_is_refused(puppet, tmp_path):
    done = deploy("run", "--target", WANDBOARD, cwd=tmp_path, expect=2)
    assert f"there is no out/{WANDBOARD}/armnn-run" in done.stderr
    done = deploy("run", "--target", "aarch64-raspberrypi4", "--program", puppet, expect=2)
    assert "is built for arm, but aarch64-raspberrypi4 is aarch64" in done.stderr


def test_the_program_is_copied_only_while_the_board_lacks_an_intact_copy(puppet, board):
    assert "Copying" in run(puppet, board, "echo").stderr
    assert "Copying" not in run(puppet, board, "echo").stderr
    (copy,) = board.files()
    copy.write_bytes(puppet.read_bytes()[:-1])
    assert "Copying" in run(puppet, board, "echo").stderr
    assert [path.read_bytes() for path in board.files()] == [puppet.read_bytes()]


@pytest.mark.parametrize(
    "fault", ["sed s/GCC:/GCD:/", "head -c 100000"], ids=["altered", "cut-short"]
)
def test_a_faulty_copy_never_replaces_a_good_one(puppet, board, tmp_path, fault):
    run(puppet, board, "echo")
    newer = compiled(tmp_path, "-static", "-O2")
    faulty_line = shlex.join(["sh", "-c", f'LC_ALL=C {fault} | "$@"', "sh", *board.client])
    done = run(newer, board, "echo", "ran", env={"ARMNN_DEPLOY_SSH": faulty_line}, expect=2)
    assert f"copying a puppet failed on {board.host}" in done.stderr
    assert not done.stdout
    assert [path.read_bytes() for path in board.files()] == [puppet.read_bytes()]

    run(newer, board, "echo")
    assert [path.read_bytes() for path in board.files()] == [newer.read_bytes()]


def test_a_dropped_connection_is_named_and_the_program_stopped(puppet, board):
    with start(puppet, board, "wait") as running:
        (program,) = wait_for(board.programs)
        try:
            board.drop_connections()
            said = running.communicate(timeout=PATIENCE)[1].decode()
            program.wait(timeout=60)
        finally:
            kill([program])
    assert running.returncode == 2
    assert f"the connection to {board.host} was lost while running a puppet" in said


def test_ctrl_c_stops_the_program_on_the_board(puppet, board):
    with start(puppet, board, "wait") as running:
        (program,) = wait_for(board.programs)
        try:
            os.killpg(running.pid, signal.SIGINT)
            assert running.wait(PATIENCE) == 130
            program.wait(timeout=60)
        finally:
            kill([program])
    assert len(board.files()) == 1


def test_a_run_abandoned_just_before_its_start_never_starts(tmp_path):
    shell, script = shutil.which("sh"), ROOT / "build_tools/armnn_deploy/device/board_side.sh"
    top, folder = tmp_path / "top", tmp_path / "top/run.1"
    (folder / "files").mkdir(parents=True)
    (folder / "command").write_text("set -- echo started\n")
    # The shell that is to become the program is overtaken by the step that should stop it.
    abandon = shlex.join(map(str, [shell, script, "abandon", top, folder.name]))
    (tmp_path / "sh").write_text(f'#!{shell}\n{abandon}\nexec {shell} "$@"\n')
    (tmp_path / "sh").chmod(0o755)
    done = subprocess.run(
        [shell, script, "execute", top, folder.name],
        env={"PATH": f"{tmp_path}{os.pathsep}{os.defpath}"},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.stdout == "armnn-deploy replies\n"
    assert not list(top.iterdir())


def test_the_test_board_overlooks_a_process_that_ends_as_it_is_listed(board, monkeypatch):
    with psutil.Popen(["true"]) as ended:
        ended.wait()
    monkeypatch.setattr(board.server, "children", lambda recursive: [ended])
    assert board.programs() == []
    board.drop_connections()


def test_a_program_past_its_time_is_stopped(puppet, board, device):
    assert device.run(puppet, ["wait"], timeout=3).timed_out
    wait_for(lambda: not board.programs())
    assert len(board.files()) == 1


def test_a_board_that_cannot_run_the_program_says_so(puppet, device):
    device.wrapper = ["/nonexistent/loader"]
    with pytest.raises(InputError, match=r"exited with status 127 (?s:.*)/nonexistent/loader"):
        Runner(puppet, None).moved_to(device)


def test_copy_takes_a_folder_along_and_remote_dir_says_where_to(puppet, board, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/labels").write_text("cat dog")
    options = ["--copy", "data", "--remote-dir", "tmp/my place"]
    run(puppet, board, "copy", "../files/data/labels", "labels", options=options, cwd=tmp_path)
    assert (tmp_path / "labels").read_text() == "cat dog"
    assert [path.parents[1].name for path in board.files()] == ["my place"]


def test_a_folder_that_cannot_be_written_is_named(puppet, board):
    done = run(puppet, board, "echo", options=["--remote-dir", "passwd/below"], expect=2)
    assert "passwd/" in done.stderr
    assert "--remote-dir" in done.stderr


def test_a_refused_login_and_a_closed_port_are_named(puppet, board):
    for host, reason in {
        f"stranger@{LOOPBACK}:{board.port}": "Permission denied",
        f"board@{LOOPBACK}:{free_port()}": "Connection refused",
    }.items():
        done = run(puppet, board, "echo", options=["--host", host], expect=2)
        assert f"cannot connect to {host}" in done.stderr
        assert reason in done.stderr


def test_a_host_is_never_taken_for_an_option(puppet, board):
    assert "USER@HOST" in run(puppet, board, options=["--host=-V"], expect=2).stderr
