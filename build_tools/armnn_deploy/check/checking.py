"""The check of one model: run it, compare it, mend it, and say what came of that."""

from dataclasses import replace

import numpy as np

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding
from armnn_deploy.check import explain, samples, tolerance
from armnn_deploy.check.checked_model import CheckResult, Needs, OperatorResult, Reproducer, Verdict
from armnn_deploy.check.comparison import Examination, Examiner, by_position
from armnn_deploy.check.layers import layers_by_operator, refusals
from armnn_deploy.check.reproducer import reproducer_of
from armnn_deploy.check.tracing import Mender
from armnn_deploy.link.runner import FaultKind, Runner
from armnn_deploy.model.graph import Graph, Operator, Values
from armnn_deploy.model.litert import Reference, RefusedError
from armnn_deploy.model.model import Candidate

_TENSOR_LIMIT_MB = 1024
_VERDICTS = {
    FaultKind.REFUSAL: Verdict.UNSUPPORTED,
    FaultKind.CRASH: Verdict.CRASH,
    FaultKind.HANG: Verdict.CRASH,
    FaultKind.WRONG_RESULT: Verdict.MISMATCH,
}


def refused(candidate: Candidate) -> CheckResult:
    """The result for a model that its file alone rules out."""
    assert candidate.verdict
    operators = tuple(OperatorResult(op.index, op.name) for op in candidate.all_operators)
    whole = Reproducer((), candidate.content)
    return CheckResult(candidate.name, candidate.verdict, candidate.findings, operators, whole)


def check(
    candidate: Candidate,
    runner: Runner,
    board_memory: int,
    own_samples: Values | None = None,
    timeout: float | None = None,
) -> CheckResult:
    graph = candidate.graph
    refuse_if_too_large(graph, own_samples)
    with Reference() as reference:
        known, objections = _reference_values(graph, own_samples, reference)
        examiner = Examiner(runner, reference, known, timeout)
        mender = Mender(examiner, graph)
        final = mender.mend()
        operators = tuple(_operator_result(op, final, mender) for op in candidate.all_operators)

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
        *(explain.fault(graph, fault, runner.backends) for fault in mender.faults),
        *objections,
        *explain.fallbacks(graph, fallbacks, runner.backends[0]),
        *explain.memory(peak_memory, board_memory),
        *candidate.findings,
        *explain.rounding(final),
    )
    names = frozenset(op.name for op in graph.operators)
    return CheckResult(
        name=candidate.name,
        verdict=verdict,
        findings=findings,
        operators=operators,
        whole=reproducer_of(final, mender.placement, examiner),
        backends=tuple(runner.backends),
        device=runner.device.description,
        placement=by_position(graph, mender.placement),
        inputs=tuple(known[number].tobytes() for number in graph.inputs),
        samples=examiner.sample_count,
        output_errors=tuple((graph.tensors[n].name, final.drifts[n]) for n in final.outputs),
        peak_memory=peak_memory,
        board_memory=board_memory,
        needs=Needs(names, final.run.parsed_layers, final.run.layers) if final.run.layers else None,
        reproducers=tuple(reproducer_of(f.evidence, f.placement, examiner) for f in mender.faults),
        log="\n".join(examiner.log),
        timed_out=examiner.timed_out,
    )


def _reference_values(
    graph: Graph, own_samples: Values | None, reference: Reference
) -> tuple[Values, list[Finding]]:
    own = [own_samples] if own_samples else []
    try:
        inputs = samples.seeded(graph, reference)
        batches = [inputs | reference.run(graph.tapped(), inputs)]
    except RefusedError as refusal:
        return samples.joined([*own, samples.drawn(graph)]), [explain.no_reference(str(refusal))]
    try:
        batches[:0] = [inputs | reference.run(graph.tapped(), inputs) for inputs in own]
    except RefusedError as refusal:
        raise InputError(
            f"LiteRT runs the model, but not on the given input: {refusal}",
            "Check its values: an index may be out of range.",
        ) from refusal
    known = tolerance.without_padding(graph, samples.joined(batches))
    objections = [
        explain.no_reference(f"output '{graph.tensors[n].name}' is never a finite number")
        for n in graph.outputs
        if not np.isfinite(known[n]).any()
    ]
    return known, objections


def refuse_if_too_large(graph: Graph, own_samples: Values | None) -> None:
    """Every tensor of every sample is kept for the comparison."""
    count = samples.seeded_count(graph) + len(next(iter((own_samples or {}).values()), ()))
    tensors = [tensor for number, tensor in graph.used.items() if number not in graph.constants]
    size = count * sum(tensor.size * np.dtype(tensor.dtype).itemsize for tensor in tensors)
    if size > _TENSOR_LIMIT_MB << 20:
        raise InputError(
            f"the model's tensors come to {size >> 20:,} MB for {count} sample{'s' * (count > 1)}; "
            f"the limit is {_TENSOR_LIMIT_MB:,} MB",
            "Give fewer samples, or a smaller --input-shape.",
        )


def _operator_result(op: Operator, final: Examination, mender: Mender) -> OperatorResult:
    graph, backends = final.graph, mender.examiner.runner.backends
    drifts = [final.drifts[tensor] for tensor in op.outputs if tensor in final.drifts]
    result = OperatorResult(
        op.index,
        op.name,
        output=", ".join(str(graph.tensors[tensor]) for tensor in op.outputs),
        own_error=final.own_errors.get(op),
        drift=max(drifts, key=lambda error: error.amount, default=None),
    )
    if not final.run.layers:
        return result
    layers = layers_by_operator(graph, final.run.layers).get(op, [])
    unplaced = mender.placement.get(op, backends[0])
    backend = max((layer.backend for layer in layers), key=backends.index, default=unplaced)
    if backend == backends[0]:
        return replace(result, backend=backend)
    for fault in mender.faults:
        if op in fault.cure:
            reason = f"moved there, to mend a {fault.failure.kind.replace('-', ' ')}"
            return replace(result, backend=backend, reason=reason)
    reasons = refusals(layers, final.run.messages)
    if len(reasons) > 1:  # the messages name only the type of layer, so ask about this one alone
        alone = mender.examiner.run(mender.examiner.part(graph, (op,)), {})
        reasons = refusals(layers, alone.messages) or reasons
    return replace(result, backend=backend, reason="; ".join(sorted(reasons)))
