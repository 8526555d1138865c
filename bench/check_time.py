"""How long `check` takes with the libraries built: on healthy models, and to trace a fault.

    .venv/bin/python bench/check_time.py MODEL.tflite...

The fault is a real one of Arm NN, planted two thirds of the way into 100 small operators.
"""

import importlib
import json
import sys
import tempfile
import time
from pathlib import Path

import click

from armnn_deploy.base import process
from armnn_deploy.target.board import load_board
from common import cpu_seconds, runner_for

_BOARD = "armv7-wandboard"
_OPERATORS, _FAULT_AT = 100, 66
_HEALTHY_SECONDS, _TRACING_SECONDS = 15, 120


def _faulty_model() -> bytes:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    net = importlib.import_module("support.models").Net()
    x = net.input(1, 8, 8, 8)
    for index in range(_OPERATORS):
        if index == _FAULT_AT:
            x = net.there_and_back(x)
        elif index != _FAULT_AT - 1:  # the fault takes two operators
            x = net.conv(x, 8) if index % 2 else net.unary("TANH", x)
    return bytes(net.finish(x))


def _measure(label: str, model: Path, limit: int, scratch: Path) -> tuple[bool, list[int]]:
    """Whether the check was quick enough, and the operators that it blamed."""
    command = [*process.python_tool("armnn_deploy"), "check", str(model.absolute())]
    start, cpu_start = time.monotonic(), cpu_seconds()
    outcome = process.run([*command, "--target", _BOARD, "--format", "json"], cwd=scratch)
    wall, cpu = time.monotonic() - start, cpu_seconds() - cpu_start
    report = json.loads(outcome.stdout or outcome.require().stdout)
    click.echo(f"{label:<32}{report['verdict']:<12}{wall:>7.1f}{cpu:>7.1f}{limit:>7}")
    return wall < limit, [index for case in report["reproducers"] for index in case["operators"]]


@click.command(help=__doc__)
@click.argument("models", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(models: tuple[Path, ...]) -> None:
    runner_for(load_board(_BOARD))
    click.echo(f"{'seconds':<32}{'verdict':<12}{'wall':>7}{'CPU':>7}{'limit':>7}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        met = [_measure(model.stem, model, _HEALTHY_SECONDS, scratch)[0] for model in models]
        model = scratch / "faulty.tflite"
        model.write_bytes(_faulty_model())
        quick, blamed = _measure("tracing a wrong result", model, _TRACING_SECONDS, scratch)
        met.append(quick and blamed == [_FAULT_AT])
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
