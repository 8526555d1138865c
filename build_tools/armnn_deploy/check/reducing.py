"""The steps of `reduce`: shrink a model for as long as another program fails on it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.progress import say
from armnn_deploy.base.text import printable
from armnn_deploy.check.shrink import shrink
from armnn_deploy.model import tflite
from armnn_deploy.model.formats import Format, identify


class Divisible(Protocol):
    @property
    def operators(self) -> Sequence[int]: ...
    def describe(self, index: int) -> str: ...
    def part(self, chosen: Sequence[int]) -> bytes: ...


class _TfliteModel:
    def __init__(self, path: Path) -> None:
        self._graph = tflite.parse(path.read_bytes(), path)

    @property
    def operators(self) -> Sequence[int]:
        return [op.index for op in self._graph.working_operators]

    def describe(self, index: int) -> str:
        return self._graph.describe(self._graph.operators[index])

    def part(self, chosen: Sequence[int]) -> bytes:
        return tflite.serialize(self._graph.part(self._graph.operators[n] for n in chosen))


def reduce_model(path: Path, command: str, match: str, out: Path, timeout: float) -> str:
    """Returns the report."""
    kind, words = identify(path), _words(command)
    if out.exists() and out.samefile(path):
        raise InputError(f"--out would overwrite {path}", "Name another file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    model = _open(path, kind)

    def run_on(file: Path) -> tuple[process.Outcome, bool]:
        outcome = process.run([word.replace("{}", str(file)) for word in words], timeout=timeout)
        return outcome, match in f"{outcome.stdout}\n{outcome.stderr}\n{outcome.ending}"

    original, matches = run_on(path.absolute())
    if not matches or (original.ok and not match):
        said = "\n".join((original.stdout + original.stderr).strip().splitlines()[-10:])
        lacking = f" without printing {match!r}" if match else ""
        raise InputError(
            f"there is no failure to keep: the command {original.ending}{lacking}\n{said}".strip(),
            "The command must fail on the whole model. --match is plain text, and case counts.",
        )

    trials = 0

    def still_fails(chosen: Sequence[int]) -> bool:
        nonlocal trials
        trials += 1
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"model.{kind}")
            file.write_bytes(model.part(chosen))
            outcome, matches = run_on(file)
        if fails := matches and outcome.ending == original.ending:
            say(f"Trial {trials}: still fails with {len(chosen)} of {len(model.operators)}")
        return fails

    left = shrink(model.operators, still_fails)
    is_smaller = len(left) < len(model.operators)
    content = model.part(left) if is_smaller else path.read_bytes()
    write_atomically(out, content)
    lines = [
        f"Wrote {out}: {len(left)} of {len(model.operators)} operators, "
        f"{len(content):,} of {path.stat().st_size:,} bytes, after {trials} trials.",
        *(f"  {model.describe(index)}" for index in left),
        "The file holds the weights of these operators.",
    ]
    return printable("\n".join(lines))


def _open(path: Path, kind: Format) -> Divisible:
    if kind is Format.TFLITE:
        return _TfliteModel(path)
    from armnn_deploy.model.onnx_file import OnnxModel

    return OnnxModel(path)


def _words(command: str) -> list[str]:
    hint = "Write it as --command 'vendor-cc {}'. No shell runs it; for one, use sh -c."
    words = process.words_of(command, "--command", hint)
    if not any("{}" in word for word in words):
        raise InputError("--command has no {} to stand for the model", hint)
    return words
