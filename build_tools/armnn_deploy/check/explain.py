"""The findings of a check, in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.check.checked_model import OperatorResult
from armnn_deploy.check.comparison import Comparison
from armnn_deploy.check.tracing import Fault
from armnn_deploy.link.runner import FaultKind
from armnn_deploy.model.deployment import TFLITE
from armnn_deploy.model.graph import DETECTION, Graph, Operator, some
from armnn_deploy.model.litert import is_hybrid
from armnn_deploy.model.outlook import by_reason, first_index, listed

FALLBACK = "fallback"
_NEGLIGIBLE_SHARE = 0.0005  # of the arithmetic: 100 times as long is still 5% of the time
_FAIR_BIAS = 0.25  # steps: half way between rounding to nearest and truncating


def fault(graph: Graph, found: Fault, backends: Sequence[str]) -> Finding:
    operators, failure = found.operators, found.failure
    subject = "This operator is enough" if len(operators) == 1 else "These together are enough"
    when = found.when and f", {found.when}"
    is_tflites = all(op.callees or found.placement.get(op) == TFLITE for op in operators)
    culprit = "TFLite" if operators and is_tflites else "Arm NN"
    lines = [f"{culprit} {failure.message}", f"{subject} to show it{when}:"]
    if len(operators) == len(graph.working_operators) > 1:
        lines[1] = f"No smaller part of the model shows it{when}:"
    lines += [f"  {found.evidence.graph.describe(op)}" for op in operators[:12]]
    if found.workaround:
        moves = some([f"{op} to {backend}" for op, backend in found.workaround.items()])
        lines.append(f"Moving {moves} mends it.")
        fix = "`build --model` applies the move. In your own application, call "
        fix += (
            "armnn_deploy::Model."
            if TFLITE in found.workaround.values()
            else "armnn_deploy::ApplyPlacement."
        )
    else:
        lines.append(f"No placement on {' or '.join(backends)} mends it.")
        fix = "Express this step with other operators, types or shapes, and export again. "
        fix += "--bundle FILE.zip packs what a bug report needs."
        if "CpuRef" not in backends:
            fix = f"Try --backends {','.join(backends)},CpuRef. {fix}"
        if failure.kind is FaultKind.HANG:
            fix = f"If it is only slow, raise --timeout. {fix}"
    return Finding(
        rule=failure.kind.value,
        severity=Severity.WARNING if found.workaround else Severity.ERROR,
        message="\n".join(lines),
        fix=fix,
        operator=first_index((*found.workaround, *operators)),
    )


def on_tflite(reasons: Mapping[Operator, str]) -> Iterator[Finding]:
    for reason, operators in by_reason({op: [why] for op, why in reasons.items()}).items():
        message = f"TFLite's own kernels run {listed(operators)}: {reason}."
        yield Finding(FALLBACK, Severity.NOTE, message, "", first_index(operators))


def not_compared(operators: Sequence[Operator]) -> Iterator[Finding]:
    if operators:
        yield Finding(
            "not-compared",
            Severity.WARNING,
            f"LiteRT has no kernel for {listed(operators)}, so nothing shows that yours is right. "
            "It ran, and the other operators were judged on what it gave.",
            "Test that kernel yourself.",
            first_index(operators),
        )


def fallbacks(graph: Graph, slow: Sequence[OperatorResult], first: str) -> Iterator[Finding]:
    work = {op.index: graph.work(op) for op in graph.operators}
    alike = defaultdict(list)
    for op in slow:
        alike[op.op, op.backend, op.reason].append(op.index)
    for (name, backend, reason), indexes in alike.items():
        operators = [graph.numbered[index][0] for index in indexes]
        share = sum(work[index] for index in indexes) / max(graph.total_work, 1)
        can_gain = share >= _NEGLIGIBLE_SHARE and name != DETECTION  # that has no other form
        fix = f"If it costs too much, use a type, shape or operator that {first} takes."
        yield Finding(
            FALLBACK,
            Severity.WARNING if can_gain else Severity.NOTE,
            f"{listed(operators)} runs on {backend}: {reason}\n"
            f"That is about {share:.1%} of the arithmetic, and may take 100 times as long there.",
            fix if can_gain else "",
            operators[0].number,
        )


def memory(peak: int | None, on_board: int) -> Iterator[Finding]:
    if peak and peak > on_board / 2:
        yield Finding(
            "memory",
            Severity.ERROR if peak > on_board else Severity.WARNING,
            f"The model needs {peak / 2**20:.1f} MB at its peak; the board has {on_board >> 20} MB "
            "for everything.",
            "Quantise the model, or give it a smaller input.",
        )


def rounding(final: Comparison) -> Iterator[Finding]:
    graph = final.graph
    if final.failure or not final.outputs:
        return
    if hybrids := [op for op in graph.operators if is_hybrid(graph, op)]:
        subject = "Node" if hybrids[0].origin else "Operator"
        yield Finding(
            "hybrid-weights",
            Severity.NOTE,
            f"{subject} {some([op.number for op in hybrids])}: "
            "the quantised weights are unpacked and the sums are in "
            "float, as in the reference. LiteRT on its own also rounds the activations, so "
            "its results differ a little.",
            "For speed and memory, quantise the whole model to int8.",
            hybrids[0].number,
        )
    worst = max(final.outputs, key=lambda tensor: final.drifts[tensor].of_allowance)
    if final.drifts[worst].of_allowance > 1:
        yield _drift(final, worst)


def _drift(final: Comparison, output: int) -> Finding:
    name, errors = final.graph.tensors[output].name, final.own_errors
    first = next((op for op, error in errors.items() if error.amount), None)
    message = (
        f"Output '{name}' is {final.drifts[output].in_words}. Every operator is within "
        "rounding on the inputs that it got, and the network amplifies those differences."
    )
    if first:
        message += f" They begin at {first}."
    leaning = [
        f"{op} by {error.bias:+.1f}" for op, error in errors.items() if abs(error.bias) > _FAIR_BIAS
    ]
    if leaning:
        message += f" Some rounding leans one way, in steps: {some(leaning, 4)}."
    return Finding(
        "rounding-drift",
        Severity.NOTE,
        message,
        "Nothing, unless decisions hang on such differences. Try your own data with --input.",
        first.number if first else None,
        name,
    )
