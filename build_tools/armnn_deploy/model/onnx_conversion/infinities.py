"""TFLite's arithmetic turns an infinity into the largest float. That serves a masked softmax just
as well, so the infinities that a model stores are put back only where they can be seen."""

import numpy as np

from armnn_deploy.model.onnx_conversion.elementwise import compare, where
from armnn_deploy.model.onnx_conversion.steps import Slot
from armnn_deploy.model.onnx_conversion.values import Value

_LARGEST = float(np.finfo(np.float32).max)
_SATURATING = ("ADD", "SUB", "REDUCE_MAX", "REDUCE_MIN")
_PASSING = (
    *_SATURATING,
    "RESHAPE",
    "TRANSPOSE",
    "SLICE",
    "CONCATENATION",
    "TILE",
    "SELECT_V2",
    "PADV2",
)


def with_infinities(x: Value) -> Value:
    for infinity in sorted(_lost_before(x.slot)):
        test = "GREATER_EQUAL" if infinity > 0 else "LESS_EQUAL"
        x = where(compare(test, x, float(np.copysign(_LARGEST, infinity))), infinity, x)
    return x


def _lost_before(result: Slot) -> set[float]:
    lost: set[float] = set()
    seen, pending = set(), [(result, 1, False)]
    while pending:
        slot, sign, is_saturated = visit = pending.pop()
        if slot.dtype != "float32" or visit in seen:
            continue
        seen.add(visit)
        if slot.data is not None and is_saturated:
            lost.update((sign * np.unique(slot.data[np.isinf(slot.data)])).tolist())
        elif step := slot.made_by(*_PASSING):
            for position, each in enumerate(step.inputs):
                its_sign = -sign if (step.name, position) == ("SUB", 1) else sign
                pending.append((each, its_sign, is_saturated or step.name in _SATURATING))
    return lost
