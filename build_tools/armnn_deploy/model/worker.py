"""A reference runtime in a process of its own, since a faulty model can crash it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armnn_deploy.base import process
from armnn_deploy.base.errors import HostError

_DONE = "\0done"
_SLOWEST_STEPS_A_SECOND = 5_000_000

Arrays = list[NDArray[Any]]


@dataclass(frozen=True)
class Refusal:
    reason: str
    aborted: bool = False


class Worker:
    """Starts `module`, which calls `serve`, when it is first asked, and again after a crash."""

    def __init__(self, title: str, module: str) -> None:
        self._title, self._module = title, module
        self._cleanup = ExitStack()
        self._process: subprocess.Popen[str] | None = None
        self._mailbox = Path()

    def close(self) -> None:
        self._process = None
        self._cleanup.close()

    def ask(
        self, job: Mapping[str, object], arrays: Iterable[NDArray[Any]], steps: int
    ) -> Arrays | Refusal:
        seconds = min(30 + steps // _SLOWEST_STEPS_A_SECOND, 86_400)
        worker = self._process or self._start()
        assert worker.stdin and worker.stdout
        np.savez(self._mailbox, *arrays)
        line = json.dumps({**job, "seconds": seconds})
        with suppress(BrokenPipeError):  # how it ended is told below
            os.write(worker.stdin.fileno(), f"{line}\n".encode())
        said = [""]
        for line in worker.stdout:
            _, done, answer = line.partition(_DONE)
            if done and (reason := json.loads(answer)) is not None:
                return Refusal(reason)
            if done:
                with np.load(self._mailbox) as outputs:
                    return list(outputs.values())
            said.append(line)
        outcome = process.Outcome((), worker.wait(), "", "")
        self.close()
        if outcome.status == -signal.SIGALRM:
            raise HostError(f"{self._title} did not finish within {seconds} s")
        if outcome.was_killed_from_outside or said[-1].startswith(("OSError", "MemoryError")):
            raise HostError(f"{self._title} {outcome.ending}\n{said[-1]}".strip())
        if outcome.status > 0:  # a model can bring about a signal, but not this
            raise RuntimeError(f"the {self._title} worker {outcome.ending}:\n{''.join(said)}")
        reason = f"{self._title} {outcome.ending}. {said[-1]}"
        return Refusal(reason, aborted=outcome.status == -signal.SIGABRT)

    def _start(self) -> "subprocess.Popen[str]":
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
        self._mailbox = Path(folder, "arrays.npz")
        command: process.Command = [*process.python_tool(self._module), self._mailbox]
        self._process = self._cleanup.enter_context(
            process.started(command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
        )
        return self._process


def serve(evaluate: Callable[[dict[str, Any], Arrays], Arrays]) -> None:
    """Each line of input is a job, whose arrays are in the mailbox. So is its answer."""
    mailbox = Path(sys.argv[1])
    for job in map(json.loads, sys.stdin):
        with np.load(mailbox) as arrays:
            given = list(arrays.values())
        signal.alarm(job["seconds"])
        try:
            outputs, refusal = evaluate(job, given), None
        except (RuntimeError, ValueError) as error:
            outputs, refusal = [], str(error)
        signal.alarm(0)
        np.savez(mailbox, *outputs)
        print(_DONE + json.dumps(refusal), flush=True)
