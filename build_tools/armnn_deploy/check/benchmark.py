"""`bench`: check the model, then measure it as it would be shipped."""

from collections.abc import Sequence
from dataclasses import replace

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.progress import say
from armnn_deploy.check.bench_report import BenchReport
from armnn_deploy.check.checked_model import Verdict
from armnn_deploy.check.checking import stored_check
from armnn_deploy.check.measuring import Extras, measure
from armnn_deploy.check.peers.peer import NoPeerError
from armnn_deploy.check.peers.peer_measuring import measure_peer
from armnn_deploy.check.peers.providing import peer_for
from armnn_deploy.device.counting import require_counting
from armnn_deploy.device.cycles import Estimator
from armnn_deploy.device.interface import Device
from armnn_deploy.device.local import Native
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.link.runner import Failure, Runner
from armnn_deploy.model.model import Model
from armnn_deploy.target.tools import require_tools, tools_for


def bench(
    model: Model,
    environment: Environment,
    choices: LinkChoices,
    host: Device | None,
    thread_counts: Sequence[int],
    runs: int,
    *,
    peer: bool = False,
    cycles: bool = False,
    stock: bool = True,
) -> BenchReport:
    """`stock` sets stock ACL beside the tuned kernels."""
    board = environment.board
    host = host or (Native() if board.is_native else None)
    if cycles and host:
        hint = "Leave out --cycles: where a model really runs, its time is measured."
        raise InputError("cycles are estimated only under QEMU", hint)
    extras = Extras(start_up=peer, estimator=Estimator.unchecked(board) if cycles else None)
    place = (host or Qemu(board)).description
    report = BenchReport(
        1, model.findings, model.name, board.name, place, not host, runs if host else None, ()
    )
    if model.is_ruled_out:
        return report
    _require_all(environment, host, cycles=cycles)
    no_peer = _without_peer(environment) if peer else None
    shipped = full_runner(environment, choices)
    runners = [shipped.moved_to(host)]
    checked = stored_check(model, shipped, board)
    if checked.verdict in (Verdict.UNSUPPORTED, Verdict.CRASH) or not checked.content:
        return replace(report, findings=checked.findings)
    if shipped.has_tuned_kernels and stock:
        untuned = replace(choices, stock_kernels=True)
        runners.append(full_runner(environment, untuned).moved_to(host))
    thread_counts = thread_counts or (_up_to(shipped) if host else [1])

    findings, measurements = list(checked.findings), []
    if checked.verdict is Verdict.UNVERIFIED:  # measuring needs no reference
        findings = [_as_warning(finding) for finding in findings]
    for runner in runners:
        kernels = "tuned" if runner.has_tuned_kernels else "stock"
        for threads in thread_counts:
            say(f"Measuring the {kernels} kernels on {threads} thread{'s' * (threads > 1)}")
            measured = measure(replace(runner, threads=threads), model.graph, checked, runs, extras)
            if isinstance(measured, Failure):
                findings.append(_failed(kernels, measured, decisive=runner is runners[0]))
                break
            measurements.append(measured)
    if no_peer:
        findings.append(no_peer)
    elif peer and measurements:
        try:
            theirs = measure_peer(
                environment.target, model, checked, host, thread_counts, runs, extras
            )
        except NoPeerError as error:
            findings.append(_no_peer(error))
        else:
            report = replace(report, peer=theirs)
            findings += theirs.findings()
    if extras.estimator:
        report = replace(report, cycle_model=extras.estimator.description)
    return replace(report, measurements=tuple(measurements), findings=tuple(findings))


def _require_all(environment: Environment, host: Device | None, *, cycles: bool) -> None:
    """Before the libraries, whose first build takes minutes."""
    tools = [*tools_for(environment.board), *(Estimator.TOOLS if cycles else ())]
    if host is None:
        require_counting(environment.board, tools)
    elif isinstance(host, Ssh):
        require_tools(tools)
        host.require_usable()


def _without_peer(environment: Environment) -> Finding | None:
    """Downloads it first, so that whoever came for the peer need not wait to hear of its lack."""
    try:
        peer_for(environment.target)
    except NoPeerError as error:
        say(f"Measuring without a peer: {error.message}")
        return _no_peer(error)
    return None


def _no_peer(error: NoPeerError) -> Finding:
    return Finding("no-peer", Severity.WARNING, error.message, error.hint)


def _up_to(runner: Runner) -> list[int]:
    return sorted({runner.threads, *(2**power for power in range(runner.threads.bit_length()))})


def _as_warning(finding: Finding) -> Finding:
    is_error = finding.severity is Severity.ERROR
    return replace(finding, severity=Severity.WARNING) if is_error else finding


def _failed(kernels: str, failure: Failure, *, decisive: bool) -> Finding:
    option = " --stock-kernels" * (kernels == "stock")
    return Finding(
        "not-measured",
        Severity.ERROR if decisive else Severity.WARNING,
        f"With the {kernels} kernels, armnn-run {failure.message}",
        f"`armnn-deploy check{option}` names the operator at fault.",
    )
