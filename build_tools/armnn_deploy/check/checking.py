"""The check of one model: run it, compare it, trace its faults, and say what came of that."""

import hashlib
import importlib.metadata
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from armnn_deploy.base.files import sha256_of
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.progress import say
from armnn_deploy.base.store import Entry
from armnn_deploy.check import explain, samples
from armnn_deploy.check.by_node import by_node
from armnn_deploy.check.checked_model import (
    CheckedModel,
    OperatorResult,
    OutputResult,
    Reproducer,
    Verdict,
)
from armnn_deploy.check.comparison import Comparer, Comparison
from armnn_deploy.check.fidelity import Fidelity, fidelity_of
from armnn_deploy.check.layers import in_armnn, layers_by_operator
from armnn_deploy.check.placing import first_placement
from armnn_deploy.check.reproducer import reproducer_of
from armnn_deploy.check.tracing import Tracer
from armnn_deploy.check.trials import settle, settle_subgraphs
from armnn_deploy.device.interface import Device
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.libraries.pinned.optimised import refusals
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.full_runner import full_runner
from armnn_deploy.link.runner import FaultKind, Run, Runner
from armnn_deploy.model.deployment import TFLITE, Deployment
from armnn_deploy.model.graph import Operator
from armnn_deploy.model.litert import LiteRt, RefusedError, foreign_operators
from armnn_deploy.model.model import Model
from armnn_deploy.model.onnx_source import extra
from armnn_deploy.model.onnx_source.source import CONVERSION_FAULT
from armnn_deploy.model.outlook import rewrite_findings
from armnn_deploy.model.tflite_rules import MODEL_AT_FAULT
from armnn_deploy.target.board import Board

_VERDICTS = {
    FaultKind.REFUSAL: Verdict.UNSUPPORTED,
    FaultKind.CRASH: Verdict.CRASH,
    FaultKind.HANG: Verdict.CRASH,
    FaultKind.WRONG_RESULT: Verdict.MISMATCH,
}

Check = Callable[[Model, Runner, Board], CheckedModel]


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
    if isinstance(host, Ssh):
        host.require_usable()
    runner = full_runner(environment, choices).moved_to(host)
    return check(model, replace(runner, time_limit=timeout), environment.board)


def stored_check(
    model: Model, runner: Runner, board: Board, how: Check | None = None
) -> CheckedModel:
    """`check`, unless nothing that could change its result has changed."""
    how = how or check
    if foreign_operators(model.graph):  # the user's kernel may have changed
        return how(model, runner, board)
    facts = (
        (model.name, hashlib.sha256(model.content).digest(), model.findings, how.__name__),
        [(op.index, op.name) for op in (*model.all_operators, *model.graph.operators)],
        (sha256_of(runner.program), runner.device.description, runner.backends, runner.threads),
        [hashlib.sha256(it.tobytes()).digest() for it in (model.samples or {}).values()],
        board.memory_mb,
        [importlib.metadata.version(name) for name in ("ai-edge-litert", "numpy")],
        _facts_of_source(model),
    )
    entry = Entry(CheckedModel, facts)
    if not (checked := entry.load()):
        checked = how(model, runner, board)
        # A crash or a hang may have had a cause outside the model, so it is always tried anew.
        crashed = any(it.rule in (FaultKind.CRASH, FaultKind.HANG) for it in checked.findings)
        if checked.ok and not crashed:
            entry.save(checked)
    return checked


def _facts_of_source(model: Model) -> object:
    versions = map(importlib.metadata.version, extra.PACKAGES)
    source = model.source
    return source and (hashlib.sha256(source.content).digest(), source.has_given_shapes, *versions)


def refused(model: Model) -> CheckedModel:
    """The result for a model that its file alone rules out."""
    errors = {finding.rule for finding in model.findings if finding.severity is Severity.ERROR}
    verdict = Verdict.UNSUPPORTED if errors.isdisjoint(MODEL_AT_FAULT) else Verdict.INVALID
    if model.source:
        return _unconverted(model, Verdict.MISMATCH if CONVERSION_FAULT in errors else verdict)
    return CheckedModel(
        model.name,
        model.content,
        model.has_given_shapes,
        verdict,
        model.findings,
        tuple(
            OperatorResult(op.index, op.name, None, "", "", None, None)
            for op in model.all_operators
        ),
        whole=Reproducer((), model.content),
    )


def _unconverted(model: Model, verdict: Verdict, fidelity: Fidelity | None = None) -> CheckedModel:
    fidelity = fidelity or Fidelity()
    return CheckedModel(
        model.name,
        b"",
        model.has_given_shapes,
        verdict,
        (*filter(None, [fidelity.fault]), *model.findings),
        by_node(model, (), fidelity, None),
        whole=Reproducer((), b""),
        is_converted=True,
        reproducers=tuple(filter(None, [fidelity.reproducer])),
    )


def check(model: Model, runner: Runner, board: Board) -> CheckedModel:
    """A model that Arm NN runs rightly as it is stays as it is. Any other is adapted."""
    if model.is_ruled_out:
        return refused(model)
    can_adapt, checked = runner.link_interpreter is not None, None
    if not can_adapt or (model.suits_armnn and not model.graph.stateful_operators):
        checked = check_as_it_is(model, runner, board)
        if not can_adapt or not any(_is_fault(it) for it in checked.findings):
            return checked
    try:
        model = model.folded()
    except RefusedError:
        return checked or check_as_it_is(model, runner, board)
    return _checked(model, runner, board, adapts=True)


def check_as_it_is(model: Model, runner: Runner, board: Board) -> CheckedModel:
    """In Arm NN alone, where each inference is a first one."""
    return _checked(model, runner, board, adapts=False)


def _is_fault(finding: Finding) -> bool:
    return finding.severity is Severity.ERROR and finding.rule in _VERDICTS


def _checked(model: Model, runner: Runner, board: Board, *, adapts: bool) -> CheckedModel:
    graph, board_memory = model.graph, board.memory_mb << 20
    samples.refuse_if_too_large(graph, model.samples)
    fidelity = Fidelity()
    if model.source:
        say(f"Comparing the conversion of {model.name} with ONNX Runtime")
        if (fidelity := fidelity_of(graph, model.source, model.samples)).fault:
            return _unconverted(model, Verdict.MISMATCH, fidelity)
    form = ", converted," if model.source else ", adapted," * adapts
    say(f"Checking {model.name}{form} on {runner.device.description}")
    with LiteRt(restarts=not adapts) as reference:
        reasons = first_placement(graph, runner) if adapts else {}
        placement = {op: TFLITE for op in reasons if not op.callees}
        comparer, objections = Comparer(runner, reference, fidelity.known, adapts), list[Finding]()
        if not fidelity.known:
            observe = partial(comparer.observe, graph, placement)
            comparer.known, objections = samples.reference_values(
                graph, model.samples, reference, model.original, observe
            )
        objections += fidelity.objections
        tracer = Tracer(comparer, graph, placement)
        settle_subgraphs(tracer)
        final, runs = settle(tracer)
        reasons |= _moves(tracer)
        operators = tuple(
            _operator_result(op, final, tracer, reasons) for op in model.all_operators
        )

    deployment = comparer.deployment(graph, tracer.placement)
    heap = final.run.peak_heap_bytes
    program = runner.with_interpreter(bool(deployment.kernels)).program
    peak_memory = heap and heap + program.stat().st_size
    slow = [op for op in operators if op.backend not in (None, runner.backends[0], TFLITE)]
    if final.failure:
        verdict = _VERDICTS[final.failure.kind]
    elif peak_memory and peak_memory > board_memory:
        verdict = Verdict.UNSUPPORTED
    elif objections:
        verdict = Verdict.UNVERIFIED
    else:
        verdict = Verdict.FALLBACK if slow or deployment.kernels else Verdict.OK
    on_tflite = {
        op: why for op, why in reasons.items() if tracer.placement.get(op, TFLITE) == TFLITE
    }
    findings = (
        *(explain.fault(graph, fault, comparer.backends) for fault in tracer.faults),
        *objections,
        *explain.not_compared(foreign_operators(graph)),
        *explain.fallbacks(graph, slow, runner.backends[0]),
        *explain.memory(peak_memory, board_memory),
        *model.findings,
        *model.folding_findings,
        *rewrite_findings(deployment.rewrites),
        *explain.on_tflite(on_tflite),
        *explain.rounding(final),
    )
    outputs = graph.outputs if final.outputs else ()
    if model.source:
        first = runner.backends[0] if final.run.layers else None
        operators = by_node(model, operators, fidelity, first)
    return CheckedModel(
        name=model.name,
        content=deployment.content,
        has_given_shapes=model.has_given_shapes,
        verdict=verdict,
        findings=findings,
        operators=operators,
        whole=reproducer_of(final, tracer.placement, comparer),
        backends=tuple(runner.backends),
        device=runner.device.description,
        placement=deployment.pins,
        layout=deployment.layout,
        kernels=deployment.kernels,
        is_adapted=adapts,
        is_converted=bool(model.source),
        inputs=tuple(comparer.known[number].tobytes() for number in graph.inputs),
        samples=comparer.sample_count,
        runs=runs,
        outputs=tuple(OutputResult(graph.tensors[n].name, final.drifts[n]) for n in outputs),
        peak_memory=peak_memory,
        board_memory=board_memory,
        needs=needs_of(deployment, runs[1], tuned=runner.has_tuned_kernels) if runs else None,
        reproducers=tuple(
            reproducer_of(f.evidence, f.placement, f.comparer) for f in tracer.faults
        ),
        log="\n".join(comparer.log),
    )


def needs_of(deployment: Deployment, run: Run, *, tuned: bool) -> Needs:
    tuned_kernels = run.kernels if tuned else None
    layers = in_armnn(run.layers)
    needs = Needs.of_network(deployment.armnn_operators, run.parsed_layers, layers, tuned_kernels)
    return replace(needs, tflite_kernels=deployment.kernels, tflite_types=deployment.kernel_types)


def forbidding_fallback(checked: CheckedModel) -> CheckedModel:
    findings = (
        replace(finding, severity=Severity.ERROR) if finding.rule == explain.FALLBACK else finding
        for finding in checked.findings
    )
    return replace(checked, findings=tuple(findings))


def _moves(tracer: Tracer) -> dict[Operator, str]:
    return {
        op: f"moved there, to mend a {fault.failure.kind.replace('-', ' ')}"
        for fault in reversed(tracer.faults)
        for op in fault.workaround
    }


def _operator_result(
    op: Operator, final: Comparison, tracer: Tracer, reasons: Mapping[Operator, str]
) -> OperatorResult:
    graph, backends = final.graph, tracer.comparer.backends
    op = next(iter(graph.numbered[op.index]), op)  # a call is a copy, if subgraphs were dropped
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
    if op in reasons or backend == TFLITE:
        return replace(
            result, backend=backend, reason=reasons.get(op, "it prepares a constant there")
        )
    said = refusals(layers, final.run.messages)
    if len(said) > 1:  # the messages name only the type of layer, so ask about this one alone
        alone = tracer.comparer.run(tracer.comparer.part(graph, (op,)), {})
        said = refusals(layers, alone.messages) or said
    return replace(result, backend=backend, reason="; ".join(sorted(said)))
