"""The operators of a conversion, told as the nodes of the user's ONNX file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from armnn_deploy.check.checked_model import Deviation, OperatorResult
from armnn_deploy.check.fidelity import Fidelity
from armnn_deploy.model.model import Model


def by_node(
    model: Model, results: Sequence[OperatorResult], fidelity: Fidelity, first: str | None
) -> tuple[OperatorResult, ...]:
    """`results` are of the converted operators. What has none counts as on the `first` backend."""
    assert model.source
    parts, drifts = defaultdict(list), defaultdict(list)
    for op, result in zip(model.all_operators, results, strict=False):
        parts[op.number].append(result)
        # An operator that does the work of several nodes has the result of the last.
        for held in filter(None, map(model.source.counterparts.get, op.outputs)):
            drifts[held.node.index].append(result.drift)

    def merged(index: int, op_type: str, name: str) -> OperatorResult:
        own = parts[index]
        moved = next((it for it in own if it.backend not in (None, first)), None)
        reason = moved.reason if moved else ""
        return OperatorResult(
            index,
            op_type,
            backend=moved.backend if moved else next((it.backend for it in own), first),
            reason=f"its {moved.op}: {reason}" if moved and len(own) > 1 else reason,
            output=fidelity.outputs.get(index, ""),
            own_error=_worst([*(it.own_error for it in own), fidelity.errors.get(index)]),
            drift=_worst(drifts[index]),
            name=name,
        )

    return tuple(merged(it.index, it.op_type, it.name) for it in model.source.nodes)


def _worst(errors: Iterable[Deviation | None]) -> Deviation | None:
    return max(filter(None, errors), key=lambda error: error.of_allowance, default=None)
