"""All that is decided before a program is linked: libraries, models, backends and cuts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.build.model_table import TableEntry, render_model_table
from armnn_deploy.build.models import (
    Baseline,
    model_findings,
    read_models,
    require_passed,
    take_baseline,
)
from armnn_deploy.build.own_armnn import own_planner, own_runner, probe_findings
from armnn_deploy.build.pruning.pruned_plan import pruned_plan
from armnn_deploy.build.pruning.pruner import Pruning
from armnn_deploy.build.pruning.savings import choose_cuts, known_operators
from armnn_deploy.build.request import BuildRequest
from armnn_deploy.check.check_steps import remembered_check
from armnn_deploy.check.checked_model import CheckResult
from armnn_deploy.check.checking import refused
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.link.plan import LinkPlan
from armnn_deploy.link.planner import Planner
from armnn_deploy.model.model import Candidate
from armnn_deploy.target.application import bundled_runner
from armnn_deploy.target.backends import cpu_backend_ids
from armnn_deploy.target.target import Toolchain


@dataclass(frozen=True)
class Preparation:
    libraries: Libraries
    choices: LinkChoices
    plan: LinkPlan
    checks: Sequence[CheckResult] = ()
    baselines: Sequence[Baseline] = ()
    pruning: Pruning | None = None
    findings: Sequence[Finding] = ()


def prepare(
    request: BuildRequest, toolchain: Toolchain, work: Path, *, for_any_program: bool = False
) -> Preparation:
    """`for_any_program` is for an SDK, where the runner is linked only as a trial."""
    models = request.models
    further_operators = known_operators(models.keep_operators)
    candidates = read_models(models)
    for candidate in candidates:
        if candidate.verdict and not models.allow_failing:
            require_passed(refused(candidate))

    planner = _planner(request, toolchain, work)
    libraries, choices = planner.libraries, planner.choices
    findings = probe_findings(planner.applications[0])
    if not candidates:
        return Preparation(libraries, choices, planner.plan(), findings=findings)

    tuned = choices.uses_tuned_kernels(request.board)
    if planner.own_registrars:
        runner = own_runner(planner, work)
    else:
        runner = full_runner(request.board, stock_kernels=not tuned)
    checks = [_check(candidate, runner, request, choices) for candidate in candidates]
    baselines = [take_baseline(check, runner, request.board) for check in checks if check.needs]
    baselines = [baseline for baseline in baselines if baseline.works]
    planner = replace(planner, model_table=_model_table(checks, work, embed=models.embed))
    findings += [finding for check in checks for finding in model_findings(check)]

    obstacle = _obstacle_to_pruning(planner, all_run=len(baselines) == len(checks))
    if obstacle or not models.prune:
        findings += [Finding("not-pruned", Severity.NOTE, obstacle, "")] if models.prune else []
        return Preparation(libraries, choices, planner.plan(), checks, baselines, None, findings)

    if not request.backends_named and not further_operators:
        used = {backend for baseline in baselines for backend in baseline.backends}
        findings += [_left_out(each.id) for each in choices.backends if each.id not in used]
        choices = replace(choices, backends=tuple(b for b in choices.backends if b.id in used))
    pruning = choose_cuts(
        baselines,
        further_operators,
        libraries=libraries,
        full_runner=runner,
        tuned=tuned,
        # What another application calls in them is not known before it is linked.
        runtime_of=None if request.application or for_any_program else toolchain,
    )
    plan = pruned_plan(replace(planner, choices=choices), pruning)
    return Preparation(libraries, choices, plan, checks, baselines, pruning, findings)


def _planner(request: BuildRequest, toolchain: Toolchain, work: Path) -> Planner:
    if request.libraries.armnn_roots:
        return own_planner(request, toolchain, work)
    libraries = LibraryCache().provide(toolchain, request.libraries.source_folders)
    # Another application's options are unknown, so a runner that is linked alike is run for it.
    applications = [*filter(None, [request.application]), bundled_runner()]
    return Planner(toolchain, libraries, request.choices, applications, render_model_table())


def _check(
    candidate: Candidate, runner: Path, request: BuildRequest, choices: LinkChoices
) -> CheckResult:
    board, backends = request.board, cpu_backend_ids(choices.backends)
    if not backends:
        raise InputError(
            "models are checked under QEMU, on CpuAcc or CpuRef", "Add one of them to the backends."
        )
    check = remembered_check(
        candidate, runner=runner, device=Qemu(board), board=board, backends=backends
    )
    if not request.models.allow_failing:
        require_passed(check)
    return check


def _model_table(checks: Sequence[CheckResult], work: Path, *, embed: bool) -> str:
    entries = []
    for number, check in enumerate(checks):
        file = Path("generated", f"model_{number}.tflite") if embed else None
        if file:
            write_atomically(work / file, check.model)
        entries.append(TableEntry(check.name, check.model, check.placement, file))
    return render_model_table(entries)


def _obstacle_to_pruning(planner: Planner, *, all_run: bool) -> str:
    choices = planner.choices
    if planner.own_registrars:
        return "Pruning knows only the Arm NN that it builds, so one of your own is not pruned."
    if any(backend.is_users_own for backend in choices.backends):
        return "What a backend of your own needs from Arm NN is unknown, so nothing is pruned."
    if choices.shared:
        return "Shared libraries serve any program, so they are not pruned."
    if not choices.uses_stubs:
        return f"A {choices.mode} link is there for comparison, so it is not pruned."
    if not all_run:
        return "A model does not run, so its needs are unknown and nothing is pruned."
    return ""


def _left_out(backend: str) -> Finding:
    message = f"No model uses {backend}, so it is left out."
    return Finding("backend-left-out", Severity.NOTE, message, "Name it in --backends to keep it.")
