"""Adds the cuts to a link plan.

A cut function is made weak in a copy of its archive, and a generated object defines a stand-in.
Section garbage collection does the rest, so this works with any linker.
"""

from dataclasses import replace
from pathlib import Path

from armnn_deploy.base.templates import render
from armnn_deploy.build.pruning.pruner import Pruning
from armnn_deploy.libraries.pinned.symbols import ACL
from armnn_deploy.link.choices import advice_to_prefer
from armnn_deploy.link.exception_tables import takes_tied_tables
from armnn_deploy.link.plan import Argument, Binary, EditedArchive, LinkPlan
from armnn_deploy.link.planner import Planner
from armnn_deploy.target.application import Application

_THROW = "generated/throw_pruned.cpp"


def pruned_plan(planner: Planner, pruning: Pruning) -> LinkPlan:
    plan, linker = planner.plan(), planner.linker
    later = [advice_to_prefer(it.id, planner.choices) for it in planner.choices.backends[1:]]
    sources = {_THROW: render("throw_pruned.cpp.j2", advice=" ".join(later))} | {
        f"generated/pruned_{number}.cpp": render("pruned.cpp.j2", step=step, number=number)
        for number, step in enumerate(pruning.steps, start=1)
    }
    stand_ins = [planner.compiler.generated(name) for name in sources]

    runtime = {name: f"toolchain/lib{name}.a" for name in planner.target.runtime_libraries}
    # An SDK meets any linker, and a relink kit may fall back on the compiler's own.
    linkers = map(planner.target.binutil, ("ld.lld", "ld"))
    ties = not planner.is_for_sdk and all(map(takes_tied_tables, linkers))
    weakened = {
        name: EditedArchive(
            f"weakened/lib{name}.a",
            path,
            weakened_symbols=f"weakened/{name}.txt",
            ties_exception_tables=ties,
        )
        for name, path in (linker.archives | runtime).items()
        if name in pruning.replaced
    }
    archives = {
        name: weakened[name].path if name in weakened else path
        for name, path in linker.archives.items()
    }
    trimmed = {
        name: EditedArchive(f"trimmed/lib{name}.a", archives[name], pruning.idle_members)
        for name in archives.keys() & {ACL}
    }

    pruned = replace(linker, archives=archives | {name: it.path for name, it in trimmed.items()})
    runtime_copies = tuple(weakened[name].path for name in runtime if name in weakened)

    def program(application: Application) -> Binary:
        objects = tuple(unit.object for unit in stand_ins)
        own = [planner.own_part(application), Argument(objects, "stand-ins for what is cut")]
        if runtime_copies:
            own.append(Argument(("-Lweakened",), "where to find the C and C++ libraries"))
        return replace(pruned.program(application.name, own), also_reads=runtime_copies)

    return replace(
        plan,
        links=plan.links
        | {path: str(planner.target.library(Path(path).name)) for path in runtime.values()},
        generated=plan.generated
        | sources
        | {f"weakened/{name}.txt": "\n".join((*pruning.replaced[name], "")) for name in weakened},
        compilations=(*plan.compilations, *stand_ins),
        edited_archives=(*weakened.values(), *trimmed.values()),
        binaries=tuple(map(program, planner.applications)),
    )
