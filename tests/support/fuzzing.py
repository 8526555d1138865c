"""Fuzzes the loader. For a long run, in `tests/`:

    ../.venv/bin/python -m support.fuzzing --count 100000 --seed 1 --keep crashes

With GUARD_PAGES=1 in the environment, it also finds where Arm NN reads beyond a block.
"""

import os
import signal
import struct
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import click

from armnn_deploy.base.locations import cache_home
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.compiler import RUNTIME
from armnn_deploy.link.fitting import fitted
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.scons import execute
from armnn_deploy.link.workspace import working_for
from armnn_deploy.model.deployment import TFLITE, adapted
from armnn_deploy.model.model import read_model
from armnn_deploy.model.outlook import left_to_tflite
from armnn_deploy.target.application import Application
from support.libraries import environment
from support.modern import MODERN
from support.mutants import mutant
from support.networks import random_network
from support.operators import FLOAT_OPERATORS, OPERATORS, operator_model
from support.tool import ROOT

_SANITIZER = ("-fsanitize=address",)
_OPTIONS = (
    "detect_leaks=0:alloc_dealloc_mismatch=0:handle_abort=1:quarantine_size_mb=16:"
    "allocator_may_return_null=1:max_allocation_size_mb=64:malloc_context_size=0"
)
_BATCH = 1000


@cache
def loader(board):
    """On the host, our own part of it is instrumented. Arm NN's is checked where it calls libc."""
    here = environment(board)
    flags = _SANITIZER if here.board.is_native else ()
    sources = [
        ROOT / "tests/support/load_each.cpp",
        *(RUNTIME.glob("model/*.cpp") if flags else ()),
    ]
    program = Application("load-each", ROOT, tuple(sorted(sources)), (), flags, flags)
    libraries = here.libraries_with_interpreter
    choices = fitted(LinkChoices(), here.target, libraries)
    plan = Planner(here.target, libraries, choices, program).plan()
    with working_for(cache_home() / "fuzzing" / str(ROOT).replace("/", "_") / board) as work:
        execute(replace(plan, binaries=plan.binaries[:1]), work, "Linking the loader")
    emulator = [] if flags else [here.board.qemu_program, "-cpu", here.board.qemu_cpu]
    return [*emulator, str(work / f"{program.name}.debug")]


def outcomes(models, board="host", *, only_verify=False, seconds=60):
    """For each: "ran ...", "verified", "refused ...", "endless", or "crashed ..."."""
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        pack = Path(folder, "models")
        while len(lines) < len(models):
            rest = models[len(lines) :]
            pack.write_bytes(b"".join(struct.pack("<I", len(it)) + it for it in rest))
            done = subprocess.run(
                [*loader(board), pack, *["verify"] * only_verify],
                env={**os.environ, "ASAN_OPTIONS": _OPTIONS, "SECONDS_EACH": str(seconds)},
                capture_output=True,
                errors="replace",
            )
            lines += done.stdout.splitlines()
            if done.returncode == -signal.SIGALRM:
                lines.append("endless")
            elif done.returncode:
                lines[len(models) - 1 :] = []  # it may also crash as it ends
                lines.append(f"crashed {done.returncode} {done.stderr[-20_000:]}")
    return lines


def for_the_board(content):
    """Adapted as far as the file alone tells, with nothing run in Arm NN."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.tflite")).write_bytes(content)
        graph = read_model(path, {}).folded().graph
    left = [op for each in graph.subgraphs for op in left_to_tflite(each) if not op.callees]
    return adapted(graph, dict.fromkeys(left, TFLITE)).content


@cache
def plain_models():
    forms = [(name, dtype) for name in OPERATORS for dtype in ("float32", "int8")]
    forms += [(name, "float32") for name in FLOAT_OPERATORS]
    return {
        **{
            f"{name}-{dtype}{'-open' * is_open}": operator_model(name, dtype, is_open)
            for name, dtype in forms
            for is_open in (False, True)
        },
        **{f"network-{seed}": random_network(seed) for seed in range(60)},
    }


@cache
def adapted_models():
    return {name: for_the_board(make()) for name, make in MODERN.items()}


def fuzz(models, count, seed, board="host", seconds=60):
    """Yields the name of each mutant, its bytes and its outcome."""
    random, names = Random(seed), sorted(models)
    for start in range(0, count, _BATCH):
        chosen = random.choices(names, k=min(_BATCH, count - start))
        mutants = [mutant(models[name], random) for name in chosen]
        labels = [f"{name}-{seed}-{start + n}" for n, name in enumerate(chosen)]
        yield from zip(labels, mutants, outcomes(mutants, board, seconds=seconds), strict=True)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=10_000)
@click.option("--seed", default=0)
@click.option("--target", default="host")
@click.option("--seconds", default=5, help="For each mutant.")
@click.option("--adapted", "are_adapted", is_flag=True, help="Models for the interpreter.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for those that crash.")
def main(files, count, seed, target, seconds, are_adapted, keep):
    """Load and run damaged copies of FILES, or of generated models."""
    models = {path.stem: path.read_bytes() for path in files}
    models = models or (adapted_models() if are_adapted else plain_models())
    counts = Counter()
    for name, content, outcome in fuzz(models, count, seed, target, seconds):
        counts[kind := outcome.split()[0]] += 1
        if keep and kind in ("crashed", "endless"):
            keep.mkdir(parents=True, exist_ok=True)
            (keep / f"{name}.tflite").write_bytes(content)
            (keep / f"{name}.txt").write_text(outcome)
    click.echo(", ".join(f"{number} {kind}" for kind, number in counts.most_common()))
    raise SystemExit(counts["crashed"] > 0)


if __name__ == "__main__":
    main()
