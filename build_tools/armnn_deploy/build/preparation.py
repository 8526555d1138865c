"""All that is decided before a program is linked: its models, backends and cuts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.build.model_table import model_files
from armnn_deploy.build.models import (
    checked_for_shipping,
    model_findings,
    parser_form,
    read_models,
    require_passed,
    restarts,
)
from armnn_deploy.build.pruning.pruned_plan import pruned_plan
from armnn_deploy.build.pruning.pruner import Pruning, choose_cuts, known_operators
from armnn_deploy.build.request import ModelChoices
from armnn_deploy.build.updates.program_record import record_source
from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.check.checking import refused
from armnn_deploy.check.layers import in_armnn
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.link.choices import LinkChoices, advice_to_prefer
from armnn_deploy.link.fitting import fitted
from armnn_deploy.link.full_runner import WHAT_THE_RUNNER_NEEDS, full_runner
from armnn_deploy.link.link_flags import require_fitting_flags
from armnn_deploy.link.plan import LinkPlan
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.toolchain_probe import probe_toolchain
from armnn_deploy.target.application import Application
from armnn_deploy.target.backends import CPU_ACC

_PROBE_ONLY = Finding(
    "runner-reduced",
    Severity.NOTE,
    "This armnn-run has only --list-backends and --self-test.",
    f"To run models it needs {WHAT_THE_RUNNER_NEEDS}. Or build an application of your own.",
)


@dataclass(frozen=True)
class Preparation:
    planner: Planner
    findings: Sequence[Finding]
    models: Sequence[CheckedModel] = ()
    embeds_models: bool = False
    pruning: Pruning | None = None
    parser_forms: Sequence[CheckedModel] = ()
    """Second forms of some models, which the program runs too."""
    data_files: Sequence[Path] = ()
    """The external data of ONNX models."""

    def plan(self) -> LinkPlan:
        checked_on = self.models[0].backends if self.models else ()
        kept = self.pruning.needs if self.pruning else None
        record = record_source(self.planner, checked_on, kept, has_models=bool(self.models))
        planner = replace(self.planner, record=record)
        return pruned_plan(planner, self.pruning) if self.pruning else planner.plan()

    @property
    def model_outputs(self) -> dict[str, bytes]:
        """Each model as it must go to the board, and by a second name if shapes were given."""
        fixed = (it for it in self.models if it.has_given_shapes and not self.embeds_models)
        return {
            **{model_path(model): model.deployed for model in self.models},
            **{f"{model.name}.fixed.tflite": model.deployed for model in fixed},
        }

    def summary_rows(self, out: Path) -> dict[str, list[str]]:
        verdicts = [f"{model.name}: {model.verdict}" for model in self.models]
        changed = [
            f"take {out / model_path(model)} along: {model.change}"
            for model in self.models
            if model.change and not self.embeds_models
        ]
        return {
            "models": verdicts + changed,
            "kept": self._kept(self.pruning.needs) if self.pruning else [],
        }

    def _kept(self, needs: Needs) -> list[str]:
        has_acl = CPU_ACC in self.planner.choices.backends
        return (needs if has_acl else needs.without_acl()).summary()


def prepare(
    environment: Environment,
    application: Application | None,
    link: LinkChoices,
    wanted: ModelChoices,
    *,
    for_any_program: bool = False,
) -> Preparation:
    """`for_any_program` is for an SDK, where the runner is linked only as a trial."""
    target = environment.target
    if application:
        require_fitting_flags(application, target, link)
    further_operators = known_operators(wanted.keep_operators)
    models = read_models(wanted, dict(link.own_operators), install_tools=environment.install_tools)
    for model in models:
        if model.is_ruled_out:
            require_passed(refused(model), may_fail=wanted.allow_failing_models)

    project = environment.project
    flags = probe_toolchain(target, link, project.settings.link_flags if project else ())
    if application:
        application = environment.required.added_to(application)
        environment.pin_packages()

    link = fitted(link, target, environment.libraries)
    if not models:
        libraries = _libraries(environment, interprets=bool(application and link.own_operators))
        planner = Planner(target, libraries, link, application, runner_flags=flags)
        return Preparation(planner, [] if application or libraries.parses_models else [_PROBE_ONLY])

    runner = full_runner(environment, link)
    checked: list[CheckedModel] = []
    second_forms: list[CheckedModel] = []
    for model in models:
        checked.append(checked_for_shipping(model, runner, target.board))
        require_passed(checked[-1], may_fail=wanted.allow_failing_models)
        second_forms += filter(None, [parser_form(model, runner, target.board)])

    kernels = frozenset(name for model in checked for name in model.kernels)
    libraries = _libraries(
        environment, interprets=bool(kernels or (application and link.own_operators))
    )
    is_users = bool(application or for_any_program)
    # armnn-run takes an embedded model by its name, and so has no use for a second form.
    embedded = [*(second_forms if is_users else ()), *checked] if wanted.embed_models else []
    table = model_files([*second_forms, *checked], embedded)
    planner = Planner(target, libraries, link, application, table, runner_flags=flags)
    findings = [finding for model in checked for finding in model_findings(model)]
    findings += map(restarts, second_forms)
    data = [path for model in models for path in model.data_files]
    whole = Preparation(planner, findings, checked, wanted.embed_models, None, second_forms, data)
    if not wanted.prune:
        return whole
    planner = replace(planner, kernels=kernels)
    if obstacle := _obstacle_to_pruning(planner, checked):
        findings.append(Finding("not-pruned", Severity.NOTE, obstacle, ""))
        return replace(whole, planner=planner)

    if not link.backends_named and not further_operators:
        layers = (
            layer for it in (*checked, *second_forms) for layer in in_armnn(it.runs[1].layers)
        )
        used = {layer.backend for layer in layers} or {link.backends[0].id}
        findings += [_left_out(each.id, link) for each in link.backends if each.id not in used]
        kept = tuple(backend for backend in link.backends if backend.id in used)
        planner = replace(planner, choices=replace(link, backends=kept))
    needs = [model.needs for model in (*checked, *second_forms) if model.needs]
    # What another application calls in the C and C++ libraries is unknown until it is linked.
    runtime_of = None if is_users or not planner.is_static else target
    pruning = choose_cuts(
        needs,
        further_operators,
        libraries,
        runner.with_interpreter(libraries.has_interpreter),
        runtime_of,
        target.absent_extensions(),
    )
    return replace(whole, planner=planner, pruning=pruning)


def _libraries(environment: Environment, *, interprets: bool) -> Libraries:
    return environment.libraries_with_interpreter if interprets else environment.libraries


def model_path(model: CheckedModel) -> str:
    return f"models/{model.name}.tflite"


def _obstacle_to_pruning(planner: Planner, models: Sequence[CheckedModel]) -> str:
    choices = planner.choices
    if not planner.libraries.can_be_pruned:
        return "Pruning knows only the Arm NN that it builds, so one of your own is not pruned."
    if any(backend.is_users_own for backend in choices.backends):
        return "What a backend of your own needs from Arm NN is unknown, so nothing is pruned."
    if choices.shared:
        return "Shared libraries serve any program, so they are not pruned."
    if not choices.uses_stubs:
        return f"A {choices.mode} link is there for comparison, so it is not pruned."
    if not all(model.needs for model in models):
        return "A model does not run, so its needs are unknown and nothing is pruned."
    return ""


def _left_out(backend: str, link: LinkChoices) -> Finding:
    message = f"No model uses {backend}, so it is left out."
    return Finding("backend-left-out", Severity.NOTE, message, advice_to_prefer(backend, link))
