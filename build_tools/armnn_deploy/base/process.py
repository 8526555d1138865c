"""Running other programs: from argument lists, and never leaving one behind."""

import logging
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from armnn_deploy.base.errors import DeployError, HostError, InputError
from armnn_deploy.base.text import without_logins

Command = Sequence[str | Path]

# Leads a process group, and kills all of it when its standard input closes. The kernel closes
# that pipe when we die, so even `kill -9` leaves no compiler running.
_GROUP_KEEPER = ("/bin/sh", "-c", "read _; kill -KILL 0")

_CRASHES = {
    signal.Signals[f"SIG{it}"] for it in ("ABRT", "BUS", "FPE", "ILL", "SEGV", "SYS", "TRAP")
}

LOG = logging.getLogger("armnn_deploy")
"""Each command that is run, and what long builds print. `-v` shows it."""


@dataclass(frozen=True)
class Outcome:
    command: tuple[str, ...]
    status: int
    """The exit status, or minus the number of the signal that killed the program."""
    stdout: str
    stderr: str
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def was_killed_from_outside(self) -> bool:
        """By a user, a container's limit or the kernel's lack of memory."""
        return self.status < 0 and not self.timed_out and -self.status not in _CRASHES

    @property
    def last_words(self) -> str:
        """The last message: a line, and the indented ones that continue it."""
        return re.split(r"\n(?=\S)", self.stderr.strip())[-1]

    @property
    def ending(self) -> str:
        if self.timed_out:
            return "did not finish in time"
        if self.status < 0:
            names = {each.value: each.name for each in signal.Signals}
            return f"was killed by {names.get(-self.status, f'signal {-self.status}')}"
        return f"exited with status {self.status}"

    def require(self, hint: str = "") -> "Outcome":
        if self.was_killed_from_outside:
            raise HostError(f"{self.command[0]} {self.ending}")
        if not self.ok:
            said = (self.stderr or self.stdout).strip()
            raise DeployError(f"{shlex.join(self.command)} {self.ending}\n{said}".strip(), hint)
        return self


def announced(command: Command, cwd: Path | None = None) -> Command:
    """Every command passes through here just before it is run."""
    place = f"cd {shlex.quote(str(cwd))} && " if cwd else ""
    # The script that ssh takes to a board would fill the screen three times for each run.
    shown = re.sub(r"(?s)\n.*\n", " ... ", shlex.join(map(str, command)))
    LOG.info("+ %s%s", place, without_logins(shown))
    return command


@contextmanager
def started(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stderr: int = subprocess.PIPE,
) -> Iterator["subprocess.Popen[str]"]:
    """Start a program; it and its descendants end with the block. `env` adds to our own."""
    with subprocess.Popen(_GROUP_KEEPER, stdin=subprocess.PIPE, process_group=0) as keeper:
        try:
            child = subprocess.Popen(
                announced(command, cwd),
                cwd=cwd,
                env={**os.environ, **(env or {})},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
                errors="replace",
                process_group=keeper.pid,
            )
        except (FileNotFoundError, PermissionError) as error:
            raise InputError(
                f"cannot run {command[0]}: {error.strerror}",
                "`armnn-deploy doctor` lists the tools that are needed and how to get them.",
            ) from error
        with child:
            try:
                yield child
            finally:
                os.killpg(keeper.pid, signal.SIGKILL)


def run(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    timeout: float | None = None,
) -> Outcome:
    """Run a program to its end, quietly. Failure is an outcome; `require()` makes it an error."""
    words = tuple(map(str, command))
    with started(words, cwd=cwd, env=env, stdin=stdin) as child:
        try:
            stdout, stderr = child.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as expired:
            so_far = [
                (part or b"").decode(errors="replace") for part in (expired.stdout, expired.stderr)
            ]
            return Outcome(words, -signal.SIGKILL, so_far[0], so_far[1], timed_out=True)
    return Outcome(words, child.returncode, stdout, stderr)


def words_of(text: str, origin: str, hint: str = "") -> list[str]:
    """A command that a user typed, split as a shell would."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{origin} is not a command: {error}", hint) from error


def banner_of(program: str | Path) -> str:
    return run([program, "--version"]).stdout.partition("\n")[0]


def python_tool(module: str) -> list[str]:
    """The command for a tool installed beside us, whether or not its script is on PATH."""
    return [sys.executable, "-P", "-m", module]
