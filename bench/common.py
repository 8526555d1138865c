"""What the benchmarks share."""

import resource
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from armnn_deploy.base.errors import DeployError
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


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]], text: int = 0) -> None:
    """In Markdown. The column at `text` has words, and the others numbers."""
    rule = ["---" if column == text else "---:" for column in range(len(head))]
    for cells in (head, rule, *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    try:
        yield
    except DeployError as error:
        raise click.ClickException(f"{error.message}\n{error.hint}".strip()) from error
