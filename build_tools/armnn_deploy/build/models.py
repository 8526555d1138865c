"""The models of a build: read, checked, and run once in the full runner to learn their needs."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.build.request import ModelChoices
from armnn_deploy.check.check_steps import read_for_check, shapes_by_model
from armnn_deploy.check.checked_model import CheckResult
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.link.runner import Run, Runner
from armnn_deploy.model.model import Candidate
from armnn_deploy.target.backends import CPU_ACC, CPU_REF
from armnn_deploy.target.board import Board

TRACE_KERNELS = ("-E", "ARMNN_DEPLOY_TRACE_KERNELS=1")
_TRACE_LINE = re.compile(r"^armnn-deploy kernel: (\w+) (\w+)$", re.MULTILINE)


def read_models(choices: ModelChoices) -> list[Candidate]:
    """Needs no library, so whatever is wrong here is said before any is built."""
    paths = list({path.resolve(): path for path in choices.files}.values())
    candidates = list(map(read_for_check, paths, shapes_by_model(paths, choices.input_shapes)))
    names = [candidate.name for candidate in candidates]
    for candidate in candidates:
        if names.count(candidate.name) > 1:
            raise InputError(f"two models are named {candidate.name}", "Rename one of the files.")
    return candidates


def require_passed(check: CheckResult) -> None:
    if not check.ok:
        errors = [each for each in check.findings if each.severity is Severity.ERROR]
        raise DeployError(
            "\n  ".join(
                [f"{check.name} fails its check: {check.verdict}", *(e.message for e in errors)]
            ),
            "`armnn-deploy check` has the details and the fixes. "
            "--allow-failing-models ships it anyway.",
        )


def model_findings(check: CheckResult) -> list[Finding]:
    """What the user should know of a model that is shipped. Its errors have been accepted."""
    return [
        replace(finding, severity=Severity.WARNING, message=f"{check.name}: {finding.message}")
        for finding in check.findings
        if finding.severity is not Severity.NOTE
    ]


@dataclass(frozen=True)
class Baseline:
    """What the full runner does with a model, which a program built for it must repeat."""

    check: CheckResult
    runs: dict[int, Run]
    """By the number of threads."""

    @property
    def works(self) -> bool:
        return not any(run.failure for run in self.runs.values())

    @property
    def backends(self) -> set[str]:
        return {layer.backend for layer in self.runs[1].layers}

    def needs(self, *, tuned: bool) -> Needs:
        assert self.check.needs
        return needs_of(self.check.needs.operators, self.runs[1], tuned=tuned)


def needs_of(operators: frozenset[str], run: Run, *, tuned: bool) -> Needs:
    """Only what was decided while the network was prepared counts, never what an input did."""
    layers = run.parsed_layers | {layer.type for layer in run.layers}
    on_acc = [layer for layer in run.layers if layer.backend == CPU_ACC.id]
    trace = _TRACE_LINE.findall(run.log)
    if tuned:
        acl_layers = frozenset(layer for layer, kernel in trace if kernel == "stock")
    else:
        acl_layers = layers | {"Constant", "Reshape"}
    in_acl = [layer for layer in on_acc if layer.type in acl_layers]
    return Needs(
        operators=operators,
        layers=layers,
        ref_layers=frozenset(layer.type for layer in run.layers if layer.backend == CPU_REF.id),
        acl_layers=acl_layers,
        acl_types=frozenset(kind for layer in in_acl for kind in (*layer.inputs, *layer.outputs)),
        tuned_kernels=frozenset(kernel for _, kernel in trace if kernel.startswith("Make")),
    )


def take_baseline(check: CheckResult, runner: Path, board: Board) -> Baseline:
    device = Qemu(board, options=TRACE_KERNELS)
    return Baseline(
        check,
        {
            threads: Runner(runner, device, check.backends, threads).run(
                check.model, check.inputs, samples=max(1, check.samples), placement=check.placement
            )
            for threads in (1, min(max(2, board.cores), Runner.MOST_THREADS))
        },
    )
