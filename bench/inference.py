"""Instructions in one warm inference: the tuned kernels, stock ACL, the shared build and TFLite.

    .venv/bin/python bench/inference.py MODEL.tflite...

All four are counted alike under QEMU: a run of 2 inferences is subtracted from a longer one.
"""

import json
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import click

import tflite_peer
from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.model.generated_inputs import drawn
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from common import instructions, runner_for

_SECONDS_ALLOWED = 3600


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

    def peak_heap(self, sample: Sample) -> int:
        report = sample.inputs[0].with_name("report.json")
        arguments = [*self.arguments(sample.model, sample.inputs, 2), "--report", str(report)]
        self.qemu.run(self.program, arguments, timeout=_SECONDS_ALLOWED).require()
        return int(json.loads(report.read_text())["peak_heap_bytes"])


def armnn_run(qemu: Qemu, program: Path, threads: int = 1) -> Runtime:
    def arguments(model: Path, inputs: list[Path], repeat: int) -> list[str]:
        named = (f"--input={path}" for path in inputs)
        return [str(model), *named, f"--threads={threads}", f"--repeat={repeat}"]

    return Runtime(qemu, program, arguments)


def shared_runner(target: str) -> Path:
    """Arm NN as it is usually deployed: shared libraries, with ACL's own kernels."""
    out = cache_home() / "bench" / "shared"
    build = ["build", "--target", target, "--shared", "--stock-kernels", "--out", str(out)]
    process.run([*process.python_tool("armnn_deploy"), *build]).require()
    return out / "armnn-run"


def sample_for(model: Path, folder: Path) -> Sample:
    graph = read_model(model, {}).graph
    values = drawn(graph)
    inputs = [folder / f"{number}.bin" for number in graph.inputs]
    for number, path in zip(graph.inputs, inputs, strict=True):
        path.write_bytes(values[number].tobytes())
    return Sample(model, inputs, min(1 + 20_000_000 // graph.total_work, 50))


def compare(target: str, models: tuple[Path, ...]) -> None:
    board = load_board(target)
    static, dynamic = Qemu(board), Qemu(board, probe_target(board).runtime_root)
    tuned, stock = runner_for(board), runner_for(board, stock_kernels=True)
    runtimes = {
        "TFLite": Runtime(*tflite_peer.peer(board), tflite_peer.arguments),
        "Stock": armnn_run(static, stock),
        "Shared": armnn_run(dynamic, shared_runner(target)),
        "Tuned": armnn_run(static, tuned),
    }
    threaded = [armnn_run(static, program, board.cores) for program in (tuned, stock)]

    print(f"Instruction counts, not time. {static.description}; TFLite on {tflite_peer.CPU}.\n")
    extras = ["Tuned / TFLite", f"{board.cores} threads / 1", "Heap / stock"]
    print(row("Model", *runtimes, *extras), row("---", *["---:"] * 7), sep="\n")
    ratios: dict[str, list[float]] = {name: [] for name in runtimes}
    for model in models:
        say(f"Counting {model.name}")
        with tempfile.TemporaryDirectory() as folder:
            sample = sample_for(model, Path(folder))
            counts = {name: runtime.warm_inference(sample) for name, runtime in runtimes.items()}
            growth = threaded[0].warm_inference(sample) / counts["Tuned"]
            heap = threaded[0].peak_heap(sample) / threaded[1].peak_heap(sample)
        for name, count in counts.items():
            ratios[name].append(count / counts["TFLite"])
        shown = (f"{ratio:.2f}" for ratio in (ratios["Tuned"][-1], growth, heap))
        print(row(model.stem, *(f"{count:,}" for count in counts.values()), *shown), flush=True)
    means = [f"{statistics.geometric_mean(each):.2f}" for each in ratios.values()]
    print(row("geometric mean / TFLite", *means, means[-1], "", ""))


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.argument("models", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--target", default="armv7-wandboard", show_default=True, help="An armv7 board.")
def main(models: tuple[Path, ...], target: str) -> None:
    try:
        compare(target, models)
    except DeployError as error:
        raise click.ClickException(f"{error.message}\n{error.hint}".strip()) from error


if __name__ == "__main__":
    main()
