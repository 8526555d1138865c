"""What the benchmarks share."""

import resource
from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.device.counting import InstructionCounter
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.target.board import Board


def runner_for(board: Board, *, stock_kernels: bool = False) -> Path:
    here, choices = Environment(board), LinkChoices(stock_kernels=stock_kernels)
    return full_runner(here, choices).program


def instructions(qemu: Qemu, program: Path, arguments: Sequence[str]) -> int:
    counter = InstructionCounter(qemu)
    counter.run(program, arguments, timeout=3600).require()
    return counter.total


def cpu_seconds() -> float:
    """Of all the programs that we have waited for."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
