"""The check of one model: run it, compare it, trace its faults, and say what came of that."""

import hashlib
import importlib.metadata
from dataclasses import replace

from armnn_deploy.base.files import sha256_of
from armnn_deploy.base.findings import Severity
from armnn_deploy.base.progress import say
from armnn_deploy.base.store import Entry
from armnn_deploy.check import explain, samples
from armnn_deploy.check.checked_model import (
    CheckedModel,
    OperatorResult,
    OutputResult,
    Reproducer,
    Verdict,
)
from armnn_deploy.check.comparison import Comparer, Comparison, by_position
from armnn_deploy.check.layers import layers_by_operator
from armnn_deploy.check.reproducer import reproducer_of
from armnn_deploy.check.tracing import Tracer
from armnn_deploy.check.trials import settle
from armnn_deploy.device.interface import Device
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.libraries.pinned.optimised import refusals
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.link.runner import FaultKind, Run, Runner
from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.litert import LiteRt
from armnn_deploy.model.model import Model
from armnn_deploy.model.tflite_rules import MODEL_AT_FAULT
from armnn_deploy.target.board import Board

_VERDICTS = {
    FaultKind.REFUSAL: Verdict.UNSUPPORTED,
    FaultKind.CRASH: Verdict.CRASH,
    FaultKind.HANG: Verdict.CRASH,
    FaultKind.WRONG_RESULT: Verdict.MISMATCH,
}


def check_afresh(
    model: Model,
    environment: Environment,
    choices: LinkChoices,
    host: Device | None,
    timeout: float | None,
) -> CheckedModel:
    """Whatever can be refused without the libraries is, before they are built."""
    if model.is_ruled_out:
        return refused(model)
    samples.refuse_if_too_large(model.graph, model.samples)
    runner = full_runner(environment.target, environment.libraries, choices).moved_to(host)
    return check(model, replace(runner, time_limit=timeout), environment.board)


def stored_check(model: Model, runner: Runner, board: Board) -> CheckedModel:
    """`check`, unless nothing that could change its result has changed."""
    facts = (
        (model.name, hashlib.sha256(model.content).digest(), model.findings),
        [(op.index, op.name) for op in (*model.all_operators, *model.graph.operators)],
        (sha256_of(runner.program), runner.device.description, runner.backends, runner.threads),
        [hashlib.sha256(it.tobytes()).digest() for it in (model.samples or {}).values()],
        board.memory_mb,
        [importlib.metadata.version(name) for name in ("ai-edge-litert", "numpy")],
    )
    entry = Entry(CheckedModel, facts)
    if not (checked := entry.load()):
        checked = check(model, runner, board)
        # A crash or a hang may have had a cause outside the model, so it is always tried anew.
        crashed = any(it.rule in (FaultKind.CRASH, FaultKind.HANG) for it in checked.findings)
        if checked.ok and not crashed:
            entry.save(checked)
    return checked


def refused(model: Model) -> CheckedModel:
    """The result for a model that its file alone rules out."""
    errors = {finding.rule for finding in model.findings if finding.severity is Severity.ERROR}
    return CheckedModel(
        model.name,
        model.content,
        model.graph.original is None,
        Verdict.UNSUPPORTED if errors.isdisjoint(MODEL_AT_FAULT) else Verdict.INVALID,
        model.findings,
        tuple(
            OperatorResult(op.index, op.name, None, "", "", None, None)
            for op in model.all_operators
        ),
        whole=Reproducer((), model.content),
    )


def check(model: Model, runner: Runner, board: Board) -> CheckedModel:
    if model.is_ruled_out:
        return refused(model)
    graph, board_memory = model.graph, board.memory_mb << 20
    samples.refuse_if_too_large(graph, model.samples)
    say(f"Checking {model.name} on {runner.device.description}")
    with LiteRt() as reference:
        known, objections = samples.reference_values(graph, model.samples, reference)
        comparer = Comparer(runner, reference, known)
        tracer = Tracer(comparer, graph)
        final, runs = settle(tracer)
        operators = tuple(_operator_result(op, final, tracer) for op in model.all_operators)

    heap = final.run.peak_heap_bytes
    peak_memory = heap and heap + runner.program.stat().st_size
    fallbacks = [op for op in operators if op.backend not in (None, runner.backends[0])]
    if final.failure:
        verdict = _VERDICTS[final.failure.kind]
    elif peak_memory and peak_memory > board_memory:
        verdict = Verdict.UNSUPPORTED
    elif objections:
        verdict = Verdict.UNVERIFIED
    else:
        verdict = Verdict.FALLBACK if fallbacks else Verdict.OK
    findings = (
        *(explain.fault(graph, fault, runner.backends) for fault in tracer.faults),
        *objections,
        *explain.fallbacks(graph, fallbacks, runner.backends[0]),
        *explain.memory(peak_memory, board_memory),
        *model.findings,
        *explain.rounding(final),
    )
    return CheckedModel(
        name=model.name,
        content=model.content,
        is_rewritten=graph.original is None,
        verdict=verdict,
        findings=findings,
        operators=operators,
        whole=reproducer_of(final, tracer.placement, comparer),
        backends=tuple(runner.backends),
        device=runner.device.description,
        placement=by_position(graph, tracer.placement),
        inputs=tuple(known[number].tobytes() for number in graph.inputs),
        samples=comparer.sample_count,
        runs=runs,
        outputs=tuple(OutputResult(graph.tensors[n].name, final.drifts[n]) for n in final.outputs),
        peak_memory=peak_memory,
        board_memory=board_memory,
        needs=needs_of(graph, runs[1], tuned=runner.has_tuned_kernels) if runs else None,
        reproducers=tuple(
            reproducer_of(f.evidence, f.placement, f.comparer) for f in tracer.faults
        ),
        log="\n".join(comparer.log),
    )


def needs_of(graph: Graph, run: Run, *, tuned: bool) -> Needs:
    names = (op.name for op in graph.operators)
    return Needs.of_network(names, run.parsed_layers, run.layers, run.kernels if tuned else None)


def forbidding_fallback(checked: CheckedModel) -> CheckedModel:
    findings = (
        replace(finding, severity=Severity.ERROR) if finding.rule == explain.FALLBACK else finding
        for finding in checked.findings
    )
    return replace(checked, findings=tuple(findings))


def _operator_result(op: Operator, final: Comparison, tracer: Tracer) -> OperatorResult:
    graph, backends = final.graph, tracer.comparer.runner.backends
    drifts = [final.drifts[tensor] for tensor in op.outputs if tensor in final.drifts]
    result = OperatorResult(
        op.index,
        op.name,
        backend=None,
        reason="",
        output=", ".join(str(graph.tensors[tensor]) for tensor in op.outputs),
        own_error=final.own_errors.get(op),
        drift=max(drifts, key=lambda error: error.amount, default=None),
    )
    if not final.run.layers:
        return result
    layers = layers_by_operator(graph, final.run.layers).get(op, [])
    unplaced = tracer.placement.get(op, backends[0])
    backend = max((layer.backend for layer in layers), key=backends.index, default=unplaced)
    if backend == backends[0]:
        return replace(result, backend=backend)
    for fault in tracer.faults:
        if op in fault.workaround:
            reason = f"moved there, to mend a {fault.failure.kind.replace('-', ' ')}"
            return replace(result, backend=backend, reason=reason)
    reasons = refusals(layers, final.run.messages)
    if len(reasons) > 1:  # the messages name only the type of layer, so ask about this one alone
        alone = tracer.comparer.run(tracer.comparer.part(graph, (op,)), {})
        reasons = refusals(layers, alone.messages) or reasons
    return replace(result, backend=backend, reason="; ".join(sorted(reasons)))
