"""Models that Arm NN cannot run as they are, as they ship, beside Google's TFLite on the original.

    .venv/bin/python bench/adapted_models.py MODEL.tflite...

Both are counted as in `inference.py`, on one thread.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import click

import tflite_peer
from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.target.board import load_board
from inference import Runtime, armnn_run, row, sample_for


def compare(target: str, models: tuple[Path, ...]) -> None:
    board, out = load_board(target), cache_home() / "bench" / "adapted"
    peer, ours = Runtime(*tflite_peer.peer(board), tflite_peer.arguments), Qemu(board)
    print(f"Instruction counts, not time. {ours.description}; TFLite on {tflite_peer.CPU}.\n")
    print(row("Model", "Program, bytes", "TFLite", "Ours", "Ours / TFLite"))
    print(row("---", *["---:"] * 4))
    for model in models:
        say(f"Building and counting {model.name}")
        build = ["build", "--target", target, "--model", str(model), "--out", str(out)]
        process.run([*process.python_tool("armnn_deploy"), *build]).require()
        program = out / "armnn-run"
        with tempfile.TemporaryDirectory() as folder:
            sample = sample_for(model, Path(folder))
            shipped = replace(sample, model=out / "models" / f"{model.stem}.tflite")
            count = armnn_run(ours, program).warm_inference(shipped)
            arguments = peer.arguments(model, sample.inputs, 1)
            runs = peer.qemu.run(peer.program, arguments, timeout=600).ok
            theirs = peer.warm_inference(sample) if runs else 0
        cells = (f"{theirs:,}", f"{count / theirs:.2f}") if runs else ("fails", "")
        size = f"{program.stat().st_size:,}"
        print(row(model.stem, size, cells[0], f"{count:,}", cells[1]), flush=True)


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
