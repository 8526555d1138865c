"""Deciding what a build leaves out, and telling what that saved."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import or_
from pathlib import Path

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.build.models import Baseline
from armnn_deploy.build.pruning.pruned_plan import trial_name
from armnn_deploy.build.pruning.pruner import RUNTIME_LIBRARIES, Pruner, Pruning
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.pinned.parser import armnn_support
from armnn_deploy.link.linker import KERNELS
from armnn_deploy.target.target import Toolchain


def _all_operators() -> list[str]:
    return [*armnn_support().operators, *armnn_support().custom_operators]


def known_operators(names: Sequence[str]) -> list[str]:
    known = {name.casefold(): name for name in _all_operators()}
    for name in names:
        if name.casefold() not in known:
            raise InputError(
                f"Arm NN has no operator {name} to keep", suggest(name, known.values())
            )
    return [known[name.casefold()] for name in names]


def choose_cuts(
    baselines: Sequence[Baseline],
    further_operators: Sequence[str],
    *,
    libraries: Libraries,
    full_runner: Path,
    tuned: bool,
    runtime_of: Toolchain | None,
) -> Pruning:
    """`runtime_of` names the toolchain whose libstdc++ and libc are to be cut as well."""
    archives = [*libraries.archives]
    if tuned:
        archives.append(full_runner.with_name(Path(KERNELS).name))
    if runtime_of:
        archives += [runtime_of.library(f"lib{name}.a") for name in RUNTIME_LIBRARIES]
    pruner = Pruner(archives, _all_operators())
    needs = [
        *(baseline.needs(tuned=tuned) for baseline in baselines),
        *map(pruner.needs_of_operator, further_operators),
    ]
    return pruner.prune(reduce(or_, needs))


def savings(pruning: Pruning, work: Path, program: str) -> dict[str, int]:
    """The bytes that each step took from the stripped program."""
    names = [*map(trial_name, range(len(pruning.steps) + 1)), program]
    sizes = [(work / name).stat().st_size for name in names]
    steps = [*(step.name for step in pruning.steps), "ACL's kernel tables"]
    return {
        step: before - after for step, (before, after) in zip(steps, pairwise(sizes), strict=True)
    }
