"""Adds the cuts to a link plan.

A cut function is made weak in a copy of its archive, and a generated object defines a stand-in.
Section garbage collection does the rest, so this works with any linker.
"""

from dataclasses import replace
from pathlib import Path

from armnn_deploy.base.templates import render
from armnn_deploy.build.pruning.pruner import ACL, RUNTIME_LIBRARIES, Pruning
from armnn_deploy.link.plan import Argument, Binary, EditedArchive, LinkPlan
from armnn_deploy.link.planner import Planner
from armnn_deploy.target.application import Application

_THROW = "generated/throw_pruned.cpp"


def trial_name(steps: int) -> str:
    """The program after its first few steps, which is linked only to see what each step saves."""
    return f"trials/after-{steps}"


def pruned_plan(planner: Planner, pruning: Pruning) -> LinkPlan:
    plan, linker = planner.plan(), planner.linker
    sources = {_THROW: render("throw_pruned.cpp.j2")} | {
        f"generated/pruned_{number}.cpp": render("pruned.cpp.j2", step=step, number=number)
        for number, step in enumerate(pruning.steps, start=1)
    }
    stand_ins = [planner.compiler.generated(name) for name in sources]

    runtime = {name: f"toolchain/lib{name}.a" for name in RUNTIME_LIBRARIES}
    weakened = {
        name: EditedArchive(f"weakened/lib{name}.a", path, weakened_symbols=f"weakened/{name}.txt")
        for name, path in (linker.archives | runtime).items()
        if name in pruning.replaced
    }
    archives = {
        name: weakened[name].path if name in weakened else path
        for name, path in linker.archives.items()
    }
    trimmed = EditedArchive(f"trimmed/lib{ACL}.a", archives[ACL], pruning.idle_members)

    pruned = replace(linker, archives=archives | {ACL: trimmed.path})
    runtime_copies = tuple(weakened[name].path for name in runtime if name in weakened)

    def standing_in(steps: int) -> Argument:
        objects = tuple(unit.object for unit in stand_ins[: 1 + steps])
        return Argument(objects, "stand-ins for what the models do not need")

    def program(application: Application) -> Binary:
        own = [planner.own_part(application), standing_in(len(pruning.steps))]
        if runtime_copies:
            own.append(
                Argument(("-Lweakened",), "where the compiler is to find libstdc++ and libc")
            )
        return replace(pruned.program(application.name, own), also_reads=runtime_copies)

    def trial(steps: int) -> Binary:
        # The copies will not do: their references to the functions of later steps are weak too.
        first_wins = Argument(("-Wl,--allow-multiple-definition",), "a stand-in comes first")
        own = [planner.own_part(planner.applications[0]), standing_in(steps), first_wins]
        return linker.program(trial_name(steps), own)

    return replace(
        plan,
        links=plan.links
        | {path: str(planner.toolchain.library(Path(path).name)) for path in runtime.values()},
        generated=plan.generated
        | sources
        | {f"weakened/{name}.txt": "\n".join((*pruning.replaced[name], "")) for name in weakened},
        compilations=(*plan.compilations, *stand_ins),
        edited_archives=(*weakened.values(), trimmed),
        binaries=(
            *map(program, planner.applications),
            *map(trial, range(len(pruning.steps) + 1)),
        ),
    )
