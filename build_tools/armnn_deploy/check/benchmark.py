"""The steps of `bench`: check the model, then measure it as it would be shipped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.progress import say
from armnn_deploy.check import checking
from armnn_deploy.check.check_steps import read_for_check, remembered_check
from armnn_deploy.check.checked_model import Verdict
from armnn_deploy.check.measuring import BenchResult, Job, Measurement, clock, count
from armnn_deploy.device.counting import RunFailed
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.graph import Shape
from armnn_deploy.target.board import Board


@dataclass(frozen=True)
class BenchRequest:
    model: Path
    board: Board
    host: Ssh | None
    backends: Sequence[str]
    input_shapes: Mapping[str, Shape]
    threads: Sequence[int]
    """Empty for the default."""
    runs: int
    stock_kernels: bool


def bench(request: BenchRequest) -> BenchResult:
    board, device = request.board, request.host or Qemu(request.board)
    tuned = LinkChoices(stock_kernels=request.stock_kernels).uses_tuned_kernels(board)
    kernel_sets = ("tuned", "stock") if tuned else ("stock",)
    candidate = read_for_check(request.model, request.input_shapes)
    if candidate.verdict:
        checked = checking.refused(candidate)
    else:
        runner = full_runner(board, stock_kernels=not tuned)
        if request.host:
            request.host.require_to_run(runner, ["--list-backends"])
        checked = remembered_check(
            candidate, runner=runner, device=Qemu(board), board=board, backends=request.backends
        )
    runs = request.runs if request.host else None
    result = BenchResult(
        candidate.name,
        board.name,
        device.description,
        runs,
        checked.operators,
        (),
        checked.findings,
    )
    if checked.verdict in (Verdict.INVALID, Verdict.UNSUPPORTED, Verdict.CRASH):
        return result

    sample = [values[: len(values) // checked.samples] for values in checked.inputs]
    job = Job(candidate.graph, checked.model, sample, checked.placement)
    findings = list(checked.findings)
    if checked.verdict is Verdict.UNVERIFIED:  # measuring needs no reference
        findings = [_as_warning(finding) for finding in findings]
    measurements = []
    for kernels in kernel_sets:
        program = full_runner(board, stock_kernels=kernels == "stock")
        for threads in request.threads or _default_threads(request):
            say(f"Measuring the {kernels} kernels on {threads} thread{'s' * (threads > 1)}")
            on_device = Runner(program, device, request.backends, threads)
            try:
                measurements.append(_measure(on_device, kernels, job, request.runs))
            except RunFailed as failure:
                findings.append(_failed(kernels, failure, decisive=kernels == kernel_sets[0]))
                break
    return replace(result, measurements=tuple(measurements), findings=tuple(findings))


def _default_threads(request: BenchRequest) -> list[int]:
    if not request.host:
        return [1]
    cores = min(request.board.cores, Runner.MOST_THREADS)
    return sorted({cores, *(2**power for power in range(cores.bit_length()))})


def _measure(runner: Runner, kernels: str, job: Job, runs: int) -> Measurement:
    if isinstance(runner.device, Qemu):
        return Measurement(kernels, runner.threads, instructions=count(runner, runner.device, job))
    return Measurement(kernels, runner.threads, latency=clock(runner, job, runs))


def _as_warning(finding: Finding) -> Finding:
    is_error = finding.severity is Severity.ERROR
    return replace(finding, severity=Severity.WARNING) if is_error else finding


def _failed(kernels: str, failure: RunFailed, *, decisive: bool) -> Finding:
    option = " --stock-kernels" * (kernels == "stock")
    return Finding(
        "not-measured",
        Severity.ERROR if decisive else Severity.WARNING,
        f"With the {kernels} kernels, {failure.message}",
        f"`armnn-deploy check{option}` names the operator at fault.",
    )
