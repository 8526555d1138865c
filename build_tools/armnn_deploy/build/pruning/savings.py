"""What each step of pruning saved, without a link for each."""

from pathlib import Path

from armnn_deploy.build.pruning.pruner import Pruning
from armnn_deploy.elf.file import Elf
from armnn_deploy.libraries.pinned.symbols import WAYS_INTO_BACKEND
from armnn_deploy.link.planner import Planner


def savings(pruning: Pruning, planner: Planner, work: Path) -> dict[str, int]:
    """The bytes by which the runner in `work` is smaller than the full one, shared out by step.

    The cuts are undone one by one, last first. A step's share is the code that this brings back.
    """
    graph, runner = pruning.graph, work / planner.runner.name
    cut = {symbol for step in pruning.steps for symbol in step.symbols}
    linked = Elf.open(runner.with_suffix(".debug")).symbols
    reach = graph.reach({symbol.name for symbol in linked} - cut, cut)
    weights = {}
    for step in reversed(pruning.steps):
        cut, before = cut - step.symbols, reach.size
        graph.extend(reach, step.symbols & reach.symbols, cut)
        weights[step.name] = reach.size - before
    for backend in sorted(WAYS_INTO_BACKEND.keys() - {*planner.choices.cpu_backends}):
        before = reach.size
        graph.extend(reach, WAYS_INTO_BACKEND[backend], ())
        weights[f"leaving out {backend}"] = reach.size - before

    embedded = sum(len(it) for it in planner.model_files.values() if isinstance(it, bytes))
    saved = max(0, pruning.full_size + embedded - runner.stat().st_size)
    shares = {
        name: saved * it // sum(weights.values()) for name, it in reversed(weights.items()) if it
    }
    return {name: share for name, share in shares.items() if share}
