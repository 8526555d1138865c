"""The one client of `armnn-run`: all that knows its options, its report and its messages."""

import json
import re
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar

from armnn_deploy.base.errors import HostError, InputError
from armnn_deploy.base.process import Outcome
from armnn_deploy.device.interface import Device
from armnn_deploy.libraries.pinned.optimised import Layer

_FAILED, _UNUSABLE_INPUT = 1, 2
_SECONDS_WITHOUT_A_MODEL = 120
_MARKER = "armnn-run: "
# With a file of ours, or in starting a thread.
_HOSTS_TROUBLE = re.compile(
    rf"^{_MARKER}(cannot (read|write|create) |failed .*: Resource temporarily unavailable$)", re.M
)
_TRACE_KERNELS = {"ARMNN_DEPLOY_TRACE_KERNELS": "1"}
_TRACE_LINE = re.compile(r"^armnn-deploy kernel: (\w+) (\w+)\n", re.MULTILINE)


class FaultKind(StrEnum):
    REFUSAL = "refusal"
    CRASH = "crash"
    HANG = "hang"
    WRONG_RESULT = "wrong-result"


@dataclass(frozen=True)
class Failure:
    kind: FaultKind
    message: str


@dataclass(frozen=True)
class StartUp:
    first_result_ms: float
    peak_resident_bytes: int | None
    """Absent where /proc is not mounted."""

    @classmethod
    def printed_in(cls, text: str) -> "StartUp | None":
        time = re.search(r"^first result after ([\d.]+) ms$", text, re.MULTILINE)
        peak = re.search(r"^peak resident memory: (\d+) KiB$", text, re.MULTILINE)
        return cls(float(time[1]), int(peak[1]) * 1024 if peak else None) if time else None


@dataclass(frozen=True)
class Run:
    failure: Failure | None
    outputs: tuple[bytes, ...]
    parsed_layers: frozenset[str]
    layers: tuple[Layer, ...]
    """Empty where the network was not optimised."""
    kernels: tuple[tuple[str, str], ...]
    """Each type of layer that the tuned kernels were asked about, and their answer."""
    messages: tuple[str, ...]
    """Why Arm NN passed a backend over for a layer."""
    peak_heap_bytes: int | None
    times_ms: tuple[float, ...]
    log: str
    start_up: StartUp | None = None
    """Of a run without a report."""

    @property
    def hangs(self) -> bool:
        return self.failure is not None and self.failure.kind is FaultKind.HANG


@dataclass(frozen=True)
class Runner:
    MOST_THREADS: ClassVar[int] = 64

    program: Path
    device: Device
    backends: Sequence[str] = ()
    threads: int = 0
    has_tuned_kernels: bool = False
    time_limit: float | None = None
    """The user's, in seconds, in place of the time that a model's size allows it."""
    link_interpreter: Callable[[], Path] | None = None
    """Makes a program that has TFLite's interpreter too. That may take minutes, the first time."""

    def with_interpreter(self, needed: bool = True) -> "Runner":
        if not needed:
            return self
        assert self.link_interpreter
        return replace(self, program=self.link_interpreter())

    def list_backends(self) -> Outcome:
        return self.device.run(self.program, ["--list-backends"], timeout=_SECONDS_WITHOUT_A_MODEL)

    def self_test(self) -> Outcome:
        arguments = ["--self-test", "--backends", ",".join(self.backends)]
        return self.device.run(self.program, arguments, timeout=_SECONDS_WITHOUT_A_MODEL)

    def moved_to(self, device: Device | None) -> "Runner":
        """After a trial, so that a board which cannot run the program is not blamed on a model."""
        if device is None:
            return self
        moved = replace(self, device=device)
        if not (trial := moved.list_backends()).ok:
            ending = f"{self.program.name} {trial.ending} on {device.description}"
            raise InputError(
                f"{ending}\n{trial.stderr}".strip(),
                "Check that --target is this board. If /tmp is mounted noexec, use --remote-dir.",
            )
        return moved

    def options(self, placement: Mapping[int, str]) -> list[str]:
        given = {
            "--backends": ",".join(self.backends),
            "--threads": str(self.threads or ""),
            "--place": ",".join(f"{op}={backend}" for op, backend in sorted(placement.items())),
        }
        return [word for option, value in given.items() if value for word in (option, value)]

    def run(
        self,
        model: bytes,
        inputs: Sequence[bytes],
        *,
        samples: int = 1,
        repeat: int = 1,
        placement: Mapping[int, str] | None = None,
        timeout: float = 3600,
        load_only: bool = False,
        reports: bool = True,
    ) -> Run:
        """Unless it `reports`, the runner does no more than an application would."""
        arguments = ["model.tflite", *self.options(placement or {}), "--samples", str(samples)]
        arguments += ["--repeat", str(repeat), "--output-dir", "outputs"]
        arguments += ["--report", "report.json"] if reports else ["--start-up"]
        env = _TRACE_KERNELS if reports else {}
        limit = self.time_limit or timeout
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.tflite").write_bytes(model)
            for index, content in enumerate(inputs):
                (folder / f"input{index}.bin").write_bytes(content)
                arguments += ["--input", f"input{index}.bin"]
            arguments += ["--load-only"] if load_only else []
            outcome = self.device.run(
                self.program, arguments, folder=folder, env=env, timeout=limit
            )
            outcome, kernels = _without_trace(outcome)
            self._require_healthy_host(outcome, timeout)
            written = folder / "report.json"
            report = json.loads(written.read_text("utf-8", "replace")) if written.exists() else {}
            files = sorted(folder.glob("outputs/*.bin"), key=lambda path: int(path.stem))
            outputs = tuple(path.read_bytes() for path in files)
        return Run(
            failure=_failure(outcome, limit),
            outputs=outputs,
            parsed_layers=frozenset(layer["type"] for layer in report.get("parsed", ())),
            layers=tuple(map(_layer, report.get("layers", ()))),
            kernels=kernels,
            messages=tuple(report.get("messages", ())),
            peak_heap_bytes=report.get("peak_heap_bytes"),
            times_ms=tuple(report.get("times_ms", ())),
            log=f"$ armnn-run {shlex.join(arguments)}\n{outcome.stdout}{outcome.stderr}"
            f"armnn-run {outcome.ending}\n",
            start_up=StartUp.printed_in(outcome.stdout),
        )

    def _require_healthy_host(self, outcome: Outcome, seconds_allowed: float) -> None:
        if outcome.timed_out and self.time_limit and self.time_limit < seconds_allowed:
            raise HostError(
                f"a run did not finish within the {self.time_limit:g} s of --timeout",
                f"That is too short to tell a hang from a slow machine. Without --timeout, this "
                f"model is given {seconds_allowed:.0f} s.",
            )
        # The runner explains each status that it exits with.
        is_foreign = outcome.status > 0 and _MARKER not in outcome.stderr
        if outcome.was_killed_from_outside or is_foreign or _HOSTS_TROUBLE.search(outcome.stderr):
            ending = f"{self.program.name} {outcome.ending} on {self.device.description}"
            raise HostError(f"{ending}\n{outcome.last_words}".strip())


def _layer(entry: dict[str, Any]) -> Layer:
    inputs, outputs = tuple(entry["inputs"]), tuple(entry["outputs"])
    stretch = entry.get("stretch", 0)
    return Layer(entry["name"], entry["type"], entry["backend"], inputs, outputs, stretch)


def _without_trace(outcome: Outcome) -> tuple[Outcome, tuple[tuple[str, str], ...]]:
    kernels = tuple(_TRACE_LINE.findall(outcome.stderr))
    return replace(outcome, stderr=_TRACE_LINE.sub("", outcome.stderr)), kernels


def _failure(outcome: Outcome, timeout: float) -> Failure | None:
    if outcome.ok:
        return None
    if outcome.timed_out:
        return Failure(FaultKind.HANG, f"did not finish within {timeout:.0f} s")
    before, marker, explanation = outcome.stderr.rpartition(_MARKER)
    message = explanation.strip() if marker and outcome.status > 0 else outcome.ending
    if marker and outcome.status in (_FAILED, _UNUSABLE_INPUT):
        return Failure(FaultKind.REFUSAL, message)
    last_words = (before if marker else explanation).strip().splitlines()[-1:]
    return Failure(FaultKind.CRASH, message + "".join(f" ({line})" for line in last_words))
