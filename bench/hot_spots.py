"""Where one warm inference goes, by function and by loop: instructions, and estimated cycles.

.venv/bin/python bench/hot_spots.py MODEL.tflite --target aarch64-raspberrypi4 --listings 2
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from armnn_deploy.base.errors import DeployError
from armnn_deploy.check.checking import stored_check
from armnn_deploy.check.measuring import addresses, first_sample, symbols_of
from armnn_deploy.check.peers.providing import peer_for
from armnn_deploy.device.counting import InstructionCounter
from armnn_deploy.device.cycles import Estimator, TimedLoop
from armnn_deploy.device.flow import Flow
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.elf.names import demangle
from armnn_deploy.elf.tables import STT_FUNC, Symbol
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.libraries.pinned.symbols import STARTS_INFERENCE, STARTS_INTERPRETER
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.model.generated_inputs import drawn
from armnn_deploy.model.model import Model, read_model
from armnn_deploy.target.board import load_board
from common import errors_as_messages, print_table

_LONGEST_NAME = 150


class Functions:
    def __init__(self, symbols: Sequence[Symbol]) -> None:
        self._names = {it.value & ~1: it.name for it in symbols if it.type == STT_FUNC}
        self._starts = sorted(self._names)

    def at(self, address: int) -> str:
        if not (after := bisect_right(self._starts, address)):
            return "no symbol"
        name = demangle(self._names[self._starts[after - 1]])
        return name.replace("(anonymous namespace)::", "")[:_LONGEST_NAME]


def our_flow(
    environment: Environment, model: Model, *, stock: bool, checks: bool
) -> tuple[Flow, Functions]:
    runner = full_runner(environment, LinkChoices(stock_kernels=stock))
    content, placement, interprets = model.content, None, False
    inputs = [values.tobytes() for values in drawn(model.graph).values()]
    if checks:
        checked = stored_check(model, runner, environment.board)
        if not checked.runs:
            raise DeployError(f"{model.name} does not run", "`armnn-deploy check` says why.")
        content, placement, interprets = checked.content, checked.placement, bool(checked.kernels)
        inputs = first_sample(checked)
    runner = runner.with_interpreter(interprets)
    symbols = symbols_of(runner)
    (start,) = addresses(symbols, STARTS_INTERPRETER if interprets else STARTS_INFERENCE)
    counter = InstructionCounter(Qemu(environment.board), traced=start)
    counting = replace(runner, device=counter, threads=1)
    run = counting.run(content, inputs, repeat=3, placement=placement, reports=False)
    if run.failure:
        raise DeployError(f"armnn-run {run.failure.message}")
    assert counter.flow
    return counter.flow, Functions(symbols)


def peer_flow(environment: Environment, model: Model) -> tuple[Flow, Functions]:
    """The peers' libraries are stripped, so only their loops tell anything."""
    peer = peer_for(environment.target)
    prepared = peer.prepare(model)
    counter = InstructionCounter(peer.qemu, traced=peer.starts_inference)
    peer.run(counter, prepared, [it.tobytes() for it in drawn(prepared.graph).values()], repeat=3)
    assert counter.flow
    return counter.flow, Functions([])


def print_functions(loops: Sequence[TimedLoop], functions: Functions, top: int) -> None:
    """A loop that passes through several shares its cycles out by their instructions."""
    counts: Counter[str] = Counter()
    cycles: defaultdict[str, float] = defaultdict(float)
    for timed in loops:
        for block in timed.loop.blocks:
            name = functions.at(block.address)
            counts[name] += block.instructions * timed.loop.turns
            cycles[name] += timed.cycles * block.instructions / timed.loop.length
    total, all_cycles = counts.total(), sum(cycles.values())
    rows = [
        (f"{n:,}", f"{n / total:.1%}", f"{cycles[it]:,.0f}", f"{cycles[it] / all_cycles:.1%}", it)
        for it, n in counts.most_common(top)
    ]
    rows.append((f"{total:,}", "", f"{all_cycles:,.0f}", "", "total"))
    print_table(("Instructions", "Share", "Estimated cycles", "Share", "Function"), rows, text=4)


def print_loops(loops: Sequence[TimedLoop], functions: Functions) -> None:
    rows = []
    for timed in loops:
        loop, longest = timed.loop, max(timed.loop.blocks, key=lambda it: it.instructions)
        figures = (f"{loop.turns:,}", str(loop.length), f"{timed.cycles_a_turn:.1f}")
        place = f"{longest.address:#x} {functions.at(longest.address)}"
        rows.append((*figures, f"{timed.cycles:,.0f}", place))
    head = ("Turns", "Instructions a turn", "Cycles a turn", "Estimated cycles", "Loop")
    print_table(head, rows, text=4)


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--target", default="armv7-wandboard", show_default=True)
@click.option("--kernels", type=click.Choice(["tuned", "stock", "peer"]), default="tuned")
@click.option("--check/--no-check", default=True, help="Without it, Arm NN gets the file as it is.")
@click.option("--model-of", metavar="BOARD", help="Estimate for this board's core instead.")
@click.option("--llvm-model", metavar="NAME", help="Estimate with this -mcpu of llvm-mca instead.")
@click.option("--top", type=click.IntRange(1), default=15, help="Rows in each table.")
@click.option("--listings", type=click.IntRange(0), default=0, help="Loops to disassemble.")
def main(
    model: Path,
    target: str,
    kernels: str,
    check: bool,
    model_of: str | None,
    llvm_model: str | None,
    top: int,
    listings: int,
) -> None:
    with errors_as_messages():
        environment, read = Environment(load_board(target)), read_model(model, {})
        estimator = Estimator.of(load_board(model_of or target))
        if estimator.arch != environment.board.arch:
            raise DeployError(f"{model_of} and {target} differ in their architecture")
        estimator = replace(estimator, model=llvm_model or estimator.model)
        if kernels == "peer":
            flow, functions = peer_flow(environment, read)
        else:
            flow, functions = our_flow(environment, read, stock=kernels == "stock", checks=check)
        loops = estimator.timed(flow)
    print(f"Counted under QEMU. Cycles are estimates from {estimator.description}.\n")
    print_functions(loops, functions, top)
    print_loops(loops[:top], functions)
    for number, timed in enumerate(loops[:listings], start=1):
        print(f"Loop {number}:\n", *(f"    {line}" for line in timed.listing), "", sep="\n")


if __name__ == "__main__":
    main()
