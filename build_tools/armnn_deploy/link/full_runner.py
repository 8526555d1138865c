"""The full runner: armnn-run with nothing pruned, in which models are checked and measured."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import copy_atomically
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.store import Entry, digest
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices, for_own_programs
from armnn_deploy.link.fitting import fitted
from armnn_deploy.link.freshness import driver
from armnn_deploy.link.plan import LinkPlan
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.runner import Runner
from armnn_deploy.link.scons import execute
from armnn_deploy.link.toolchain_probe import device_for, probe_toolchain
from armnn_deploy.link.workspace import working_for

WHAT_THE_RUNNER_NEEDS = "Arm NN 23.05 or later, with libarmnnTfLiteParser.a and its header"


def full_runner(environment: Environment, choices: LinkChoices) -> Runner:
    """Set to run a model under QEMU as a program that is linked with `choices` would."""
    target, project = environment.target, environment.project
    own = for_own_programs(choices, target)
    flags = probe_toolchain(target, own, project.settings.link_flags if project else ())
    # Instructions are counted by the addresses in the file.
    flags += () if own.links_libc else ("-no-pie",)
    libraries = environment.libraries
    if not libraries.parses_models:
        raise InputError(
            "models cannot be checked in this Arm NN",
            f"That takes {WHAT_THE_RUNNER_NEEDS}. Leave the models out of the build.",
        )
    choices = fitted(choices, target, libraries)
    if not choices.cpu_backends:
        raise InputError(
            "models are checked under QEMU, on CpuAcc or CpuRef", "Add one of them to the backends."
        )
    # Both backends are linked whichever are used, so that few runners serve all choices.
    linked = LinkChoices(
        dynamic_libc=own.dynamic_libc, stock_kernels=not choices.uses_tuned_kernels
    )
    linked = fitted(linked, target, libraries)
    on_cpu = tuple(it for it in linked.backends if it.id in linked.cpu_backends)
    linked = replace(linked, backends=on_cpu, backends_named=True)

    @cache
    def link_interpreter() -> Path:
        lender = project if choices.own_operators else None
        planner = Planner(
            target,
            environment.libraries_with_interpreter,
            replace(linked, own_operators=choices.own_operators),
            environment.required.added_to(lender.application(target.board)) if lender else None,
            runner_flags=flags,
        )
        return _linked(planner.plan())

    return Runner(
        _linked(Planner(target, libraries, linked, runner_flags=flags).plan()),
        device_for(target, own),
        tuple(choices.cpu_backends),
        threads=min(target.board.cores, Runner.MOST_THREADS),
        has_tuned_kernels=choices.uses_tuned_kernels,
        link_interpreter=link_interpreter,
    )


def _linked(plan: LinkPlan) -> Path:
    binary = plan.binaries[-1]  # the user's program may come before it
    plan = replace(plan, binaries=(binary,))
    program = cache_home() / "runners" / digest(plan.to_json())[:16] / binary.name
    with working_for(program.parent) as work:
        entry = Entry(Path, program, driver.variables())
        if not entry.load():
            inputs = execute(plan, work, "Linking the full runner")
            # The pruner reads the tuned kernels' archive.
            names = (*(it.path for it in plan.archives), f"{binary.name}.debug", binary.name)
            copies = {name: program.with_name(Path(name).name) for name in names}
            for name, copy in copies.items():
                copy_atomically(work / name, copy)
            entry.save(program, watching=inputs.and_written(copies.values()))
    return program
