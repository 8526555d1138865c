"""`check --against`: check a model as the program would run it, and name what that lacks."""

from collections.abc import Iterator
from dataclasses import replace

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.build.pruning.pruner import pruner_for
from armnn_deploy.build.updates.fielded_program import FieldedProgram
from armnn_deploy.build.updates.program_record import armnn_digest
from armnn_deploy.check.checked_model import CheckedModel, Verdict
from armnn_deploy.check.checking import check_afresh
from armnn_deploy.check.layers import in_armnn
from armnn_deploy.device.interface import Device
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.model import Model
from armnn_deploy.target.backends import CPU_ACC

_BUILD_AGAIN = "Build the program again with this model among its models, and send both."


def check_against(
    program: FieldedProgram,
    model: Model,
    environment: Environment,
    of_project: LinkChoices,
    host: Device | None,
    timeout: float | None,
) -> CheckedModel:
    choices = program.choices(of_project)
    _require_same_parts(program, model, environment, choices)
    checked = check_afresh(model, environment, choices, host, timeout)
    if not checked.ok:
        return checked
    runner = full_runner(environment, choices)
    lacking = [*_unlinked(program, checked), *_pruned(program, checked, environment, runner)]
    lacking = lacking or _needed_to_load(program, checked, runner)
    if lacking:
        message = f"{program.path.name} cannot run this model. It lacks {'; '.join(lacking)}."
        refusal = Finding("program-lacks", Severity.ERROR, message, _BUILD_AGAIN)
        return replace(checked, verdict=Verdict.UNSUPPORTED, findings=(*checked.findings, refusal))
    remarks = _remarks(program, checked, environment.board.name)
    return replace(checked, findings=(*checked.findings, *remarks))


def _require_same_parts(
    program: FieldedProgram, model: Model, environment: Environment, choices: LinkChoices
) -> None:
    """The full runner stands in for the program, and so must be made of what that is."""
    own = (program.kernels or frozenset()).difference(interpreter_support().kernels)
    used = {op.name for graph in model.original.subgraphs for op in graph.operators}
    if absent := sorted(own & used - dict(choices.own_operators).keys()):
        raise InputError(
            f"the model uses {', '.join(absent)}, for which {program.path} has a kernel of yours",
            "The check has to run that kernel. Name its project with --project.",
        )
    if not model.is_ruled_out and armnn_digest(environment.libraries) != program.record.armnn:
        raise InputError(
            f"{program.path} was built with another Arm NN than this check would use",
            "Give the --project, --target or --armnn-root that it was built with.",
        )


def _unlinked(program: FieldedProgram, model: CheckedModel) -> Iterator[str]:
    if not program.parses_models:
        yield "Arm NN's TFLite parser"
    elif model.placement and not program.applies_placement:
        yield "a call of ApplyPlacement, without which an operator runs where it fails"
    used = {layer.backend for layer in in_armnn(model.runs[1].layers)}
    for backend in sorted({*used, *model.placement.values()} - {*program.record.backends}):
        yield f"the backend {backend}"
    if absent := ", ".join(sorted(model.kernels - (program.kernels or set()))):
        yield f"TFLite's {'interpreter' if program.kernels is None else 'kernels'} for {absent}"


def _pruned(
    program: FieldedProgram, model: CheckedModel, environment: Environment, runner: Runner
) -> list[str]:
    """What a build for this model would keep, and the build of the program has cut."""
    kept, needs = program.record.kept, model.needs
    assert needs
    if not kept:
        return []
    if CPU_ACC.id not in program.record.backends:
        needs = needs.without_acl()
    interprets = bool(model.kernels and program.kernels)
    libraries = environment.libraries_with_interpreter if interprets else environment.libraries
    pruner = pruner_for(libraries, runner, None)
    # A missing operator brings its layers and kernels with it, which would add nothing.
    return next(filter(None, pruner.lacking(kept, needs)), [])


def _needed_to_load(program: FieldedProgram, model: CheckedModel, runner: Runner) -> list[str]:
    """A backend may take a layer that is then folded away, and so show in no run."""
    linked = [it for it in runner.backends if it in program.record.backends]
    absent = [f"the backend {it}" for it in runner.backends if it not in linked]
    alike = replace(runner.with_interpreter(bool(model.kernels)), backends=linked)
    return absent if absent and alike.run(model.deployed, (), load_only=True).failure else []


def _remarks(program: FieldedProgram, model: CheckedModel, board: str) -> Iterator[Finding]:
    name = program.path.name
    yield Finding("program-fits", Severity.NOTE, f"{name} can run this model on {board}.", "")
    if model.placement or model.change:
        yield Finding(
            "send-saved-model",
            Severity.WARNING,
            "That holds for the file that --save-model writes, and not for your own: "
            "the model was converted or adapted, or has a placement or shapes of its own.",
            "Send that file to the board.",
        )
    if untried := [it for it in program.record.backends if it not in program.record.checked_on]:
        yield Finding(
            "backend-not-tried",
            Severity.WARNING,
            f"{name} also has {', '.join(untried)}, on which nothing was run.",
            "Try the model on one board before you send it to all.",
        )
