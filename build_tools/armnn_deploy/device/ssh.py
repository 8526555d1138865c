"""Running a program on a real board, through the system's `ssh`."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.progress import say
from armnn_deploy.device.transfer import Transfer

_BOARD_SIDE = Path(__file__).with_name("board_side.sh")
_REPLY = b"armnn-deploy replies\n"
_SSH_ITSELF_FAILED = 255
SHELL_SIGNAL_OFFSET = 128
# No prompts, since one check connects many times. A board that falls silent is given up in 20 s.
_OPTIONS = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=5", "ServerAliveCountMax=3")


@dataclass
class Ssh:
    host: str
    """As `ssh` takes it, or with `:PORT` at its end."""
    remote_folder: str = ""
    """Empty for a folder in /tmp."""
    wrapper: Sequence[str] = ()
    """A command on the board to put before the program, such as `taskset 1`."""
    client: Sequence[str] = ("ssh",)
    _last_copied: str = field(default="", init=False)
    _was_reached: bool = field(default=False, init=False)

    @property
    def description(self) -> str:
        return f"{self.host}, under {shlex.join(self.wrapper)}" if self.wrapper else self.host

    def require_usable(self) -> None:
        """For a command that would otherwise learn it only after a long build."""
        self._step("looking at the board", "has_tools")

    def run(
        self,
        program: Path,
        arguments: Sequence[str],
        *,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None,
    ) -> process.Outcome:
        paths = [path.relative_to(folder) for path in folder.rglob("*")] if folder else []
        prepared = self._prepared(program, arguments, folder or Path(), paths, env or {})
        with prepared as (run, command):
            outcome = process.run(command, timeout=timeout)
            outcome = replace(outcome, command=(program.name, *arguments))
            if outcome.timed_out:
                self._abandon(run)
                return outcome
            self._require(outcome.status, outcome.stderr, f"running {program.name}")
            return replace(outcome, status=self._collect(run, folder))

    def run_attached(
        self,
        program: Path,
        arguments: Sequence[str],
        paths: Iterable[Path],
        stream: int | None = None,
    ) -> int:
        """With `paths` of the current folder, on `stream` or else our own. Returns the status."""
        with self._prepared(program, arguments, Path(), paths, {}) as (run, command):
            status = subprocess.call(process.announced(command), stdin=stream, stdout=stream)
            self._require(status, "", f"running {program.name}")
            return self._collect(run, Path())

    @contextmanager
    def _prepared(
        self,
        program: Path,
        arguments: Sequence[str],
        folder: Path,
        paths: Iterable[Path],
        env: Mapping[str, str],
    ) -> Iterator[tuple[str, list[str]]]:
        """Yields the folder of this run on the board, and the command that starts it."""
        on_board = shlex.quote(f"{self._copy_program(program)}/{program.name}")
        lines = [f"export {shlex.quote(f'{name}={value}')}\n" for name, value in env.items()]
        lines += [f'set -- {shlex.join(self.wrapper)} "$PWD"/{on_board} {shlex.join(arguments)}\n']
        files = {f"files/{path}": _content(folder / path) for path in sorted(paths)}
        command = os.fsencode("".join(lines))
        transfer = Transfer({"sent": b"", "command": command, "files": None, **files})
        reply = self._step("copying files", "put_files", transfer.sha256, send=transfer)
        run = reply.decode(errors="surrogateescape").removesuffix("\n")
        try:
            yield run, self._command("execute", run)
        except (InputError, KeyboardInterrupt):
            self._abandon(run)
            raise

    def _copy_program(self, program: Path) -> str:
        """With the libraries beside it. Returns their folder, which is named by their content."""
        paths = [program, *sorted(program.parent.glob("*.so"))]
        transfer = Transfer({path.name: path.read_bytes() for path in paths})
        checksum = transfer.sha256
        version = f"{program.name}-{checksum[:12]}"
        what = (version, checksum)
        doing = f"copying {program.name}"
        if version != self._last_copied and not self._step(doing, "has_program", *what):
            say(f"Copying {program.name} to {self.host}")
            self._step(doing, "put_program", *what, send=transfer)
        self._last_copied = version
        return version

    def _collect(self, run: str, into: Path | None) -> int:
        results = Transfer.unpacked(self._step("fetching the results", "collect", run))
        if into:
            results.write("files", into)
        status = int(results.contents["status"] or b"")
        killed_by = status - SHELL_SIGNAL_OFFSET
        return -killed_by if killed_by in set(signal.Signals) else status

    def _abandon(self, run: str) -> None:
        """Without a terminal, a program outlives its connection."""
        with suppress(InputError):
            self._step("stopping the program", "abandon", run)

    def _step(self, doing: str, *words: str, send: Transfer | None = None) -> bytes:
        data = send.packed() if send else b""
        command = process.announced(self._command(*words))
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        self._require(done.returncode, done.stderr.decode(errors="replace"), doing)
        _, replied, reply = done.stdout.partition(_REPLY)
        if not replied:
            raise InputError(
                f"{self.host} did not run the command that it was sent",
                "The account needs a POSIX shell, and no forced command.",
            )
        self._was_reached = True
        return reply

    def _command(self, step: str, *words: str) -> list[str]:
        """ssh hands the board's shell one line of text, so every word is quoted."""
        line = shlex.join(
            ["sh", "-c", _BOARD_SIDE.read_text(), "sh", step, self.remote_folder, *words]
        )
        has_port = re.fullmatch(r"[^:/]+:\d+", self.host)
        destination = f"ssh://{self.host}" if has_port else self.host
        return [*self.client, "-T", *(f"-o{each}" for each in _OPTIONS), "--", destination, line]

    def _require(self, status: int, said: str, doing: str) -> None:
        if status == 0:
            return
        reason = "".join(f"\n{line}" for line in said.strip().splitlines()[-3:])
        if 0 < status < _SSH_ITSELF_FAILED:
            raise InputError(
                f"{doing} failed on {self.host}{reason}",
                "The board needs BusyBox's tar, find, sort and sha256sum, and a folder with some "
                "free space: --remote-dir names another.",
            )
        if self._was_reached:
            raise InputError(
                f"the connection to {self.host} was lost while {doing}{reason}",
                "Check the board's power and network, and run the command again.",
            )
        raise InputError(
            f"cannot connect to {self.host}{reason}",
            "ssh must log in without asking anything: connect once by hand to accept the board's "
            "key, and install yours with ssh-copy-id.",
        )


def _content(path: Path) -> bytes | None:
    return None if path.is_dir() else path.read_bytes()
