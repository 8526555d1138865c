"""One run of a model in `armnn-run`, on any device."""

import json
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

from armnn_deploy.base.process import Outcome
from armnn_deploy.check.checked_model import Layer
from armnn_deploy.device.interface import Device

_FAILED, _UNUSABLE_INPUT = 1, 2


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
class Run:
    failure: Failure | None
    outputs: tuple[bytes, ...]
    parsed_layers: frozenset[str]
    layers: tuple[Layer, ...]
    """Empty where the network was not optimised."""
    messages: tuple[str, ...]
    """Why Arm NN passed a backend over for a layer."""
    peak_heap_bytes: int | None
    log: str


@dataclass(frozen=True)
class Runner:
    MOST_THREADS: ClassVar[int] = 64

    program: Path
    device: Device
    backends: Sequence[str] = ()
    threads: int = 0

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
        placement: Mapping[int, str] | None = None,
        timeout: float = 3600,
    ) -> Run:
        arguments = ["model.tflite", *self.options(placement or {}), "--samples", str(samples)]
        arguments += ["--output-dir", "outputs", "--report", "report.json"]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.tflite").write_bytes(model)
            for index, content in enumerate(inputs):
                (folder / f"input{index}.bin").write_bytes(content)
                arguments += ["--input", f"input{index}.bin"]
            outcome = self.device.run(self.program, arguments, folder=folder, timeout=timeout)
            written = folder / "report.json"
            report = json.loads(written.read_text("utf-8", "replace")) if written.exists() else {}
            files = sorted(folder.glob("outputs/*.bin"), key=lambda path: int(path.stem))
            outputs = tuple(path.read_bytes() for path in files)
        return Run(
            failure=_failure(outcome, timeout),
            outputs=outputs,
            parsed_layers=frozenset(layer["type"] for layer in report.get("parsed", ())),
            layers=tuple(
                Layer(it["name"], it["type"], it["backend"], (*it["inputs"],), (*it["outputs"],))
                for it in report.get("layers", ())
            ),
            messages=tuple(report.get("messages", ())),
            peak_heap_bytes=report.get("peak_heap_bytes"),
            log=f"$ armnn-run {shlex.join(arguments)}\n{outcome.stdout}{outcome.stderr}"
            f"armnn-run {outcome.ending}\n",
        )


def _failure(outcome: Outcome, timeout: float) -> Failure | None:
    if outcome.ok:
        return None
    if outcome.timed_out:
        return Failure(FaultKind.HANG, f"did not finish within {timeout:.0f} s")
    before, marker, explanation = outcome.stderr.rpartition("armnn-run: ")
    message = explanation.strip() if marker and outcome.status > 0 else outcome.ending
    if marker and outcome.status in (_FAILED, _UNUSABLE_INPUT):
        return Failure(FaultKind.REFUSAL, message)
    last_words = (before if marker else explanation).strip().splitlines()[-1:]
    return Failure(FaultKind.CRASH, message + "".join(f" ({line})" for line in last_words))
