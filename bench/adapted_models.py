"""Models that Arm NN cannot run as they are, as they ship, beside Google's TFLite on the original.

    .venv/bin/python bench/adapted_models.py MODEL.tflite...

XNNPACK alone, the peer of `inference.py` on armv7, runs few of them. Both are counted under QEMU on
one thread: a run of 2 inferences is subtracted from a longer one.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import click

import tflite_peer
from armnn_deploy.base import process
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.model.generated_inputs import drawn
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from common import errors_as_messages, instructions, print_table


@dataclass(frozen=True)
class Sample:
    model: Path
    inputs: list[Path]
    inferences: int
    """Enough that the noise of starting up, which is Python's mostly, does not show."""


@dataclass(frozen=True)
class Runtime:
    qemu: Qemu
    program: Path
    arguments: Callable[[Path, list[Path], int], list[str]]

    def warm_inference(self, sample: Sample) -> int:
        short, long = (
            instructions(
                self.qemu, self.program, self.arguments(sample.model, sample.inputs, repeat)
            )
            for repeat in (2, 2 + sample.inferences)
        )
        return (long - short) // sample.inferences


def runner_arguments(model: Path, inputs: list[Path], repeat: int) -> list[str]:
    named = (f"--input={path}" for path in inputs)
    return [str(model), *named, "--threads=1", f"--repeat={repeat}"]


def sample_for(model: Path, folder: Path) -> Sample:
    graph = read_model(model, {}).graph
    values = drawn(graph)
    inputs = [folder / f"{number}.bin" for number in graph.inputs]
    for number, path in zip(graph.inputs, inputs, strict=True):
        path.write_bytes(values[number].tobytes())
    return Sample(model, inputs, min(1 + 20_000_000 // graph.total_work, 50))


def compare(target: str, models: tuple[Path, ...]) -> None:
    board, out = load_board(target), cache_home() / "bench" / "adapted"
    peer, ours = Runtime(*tflite_peer.peer(board), tflite_peer.arguments), Qemu(board)
    print(f"Instruction counts, not time. {ours.description}; TFLite on {tflite_peer.CPU}.\n")
    rows = []
    for model in models:
        say(f"Building and counting {model.name}")
        build = ["build", "--target", target, "--model", str(model), "--out", str(out)]
        process.run([*process.python_tool("armnn_deploy"), *build]).require()
        program = out / "armnn-run"
        with tempfile.TemporaryDirectory() as folder:
            sample = sample_for(model, Path(folder))
            shipped = replace(sample, model=out / "models" / f"{model.stem}.tflite")
            count = Runtime(ours, program, runner_arguments).warm_inference(shipped)
            arguments = peer.arguments(model, sample.inputs, 1)
            runs = peer.qemu.run(peer.program, arguments, timeout=600).ok
            theirs = peer.warm_inference(sample) if runs else 0
        cells = (f"{theirs:,}", f"{count / theirs:.2f}") if runs else ("fails", "")
        size = f"{program.stat().st_size:,}"
        rows.append((model.stem, size, cells[0], f"{count:,}", cells[1]))
    print_table(("Model", "Program, bytes", "TFLite", "Ours", "Ours / TFLite"), rows)


@click.command(help=__doc__)
@click.argument("models", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--target", default="armv7-wandboard", show_default=True, help="An armv7 board.")
def main(models: tuple[Path, ...], target: str) -> None:
    with errors_as_messages():
        compare(target, models)


if __name__ == "__main__":
    main()
