"""Reductions, running sums and the search for extremes."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from armnn_deploy.model.onnx_conversion.calls import Call, Family
from armnn_deploy.model.onnx_conversion.elementwise import (
    absolute,
    add,
    cast,
    clip,
    mul,
    sub,
    unary,
)
from armnn_deploy.model.onnx_conversion.layouts import Frame, squeeze
from armnn_deploy.model.onnx_conversion.moves import resized, reverse
from armnn_deploy.model.onnx_conversion.reductions import position_of_extreme, ready_to_sum, reduced
from armnn_deploy.model.onnx_conversion.steps import Slot, Step, integers
from armnn_deploy.model.onnx_conversion.values import (
    Value,
    constant,
    limits,
    stored_as,
    working_type,
)

family = Family("Reductions")
_LARGEST = float(np.finfo(np.float32).max)


def _in_float(name: str, x: Value) -> Value:
    return cast(unary(name, cast(x, "float32")), x.dtype)


def _log_sum_exp(x: Value, axes: list[int]) -> Value:
    real = cast(x, "float32")
    largest = clip(reduced("REDUCE_MAX", real, axes), -_LARGEST, _LARGEST)
    total = reduced("SUM", unary("EXP", sub(real, largest)), axes)
    return cast(add(unary("LOG", total), largest), x.dtype)


_REDUCTIONS: dict[str, Callable[[Value, list[int]], Value]] = {
    "ReduceSum": lambda x, axes: reduced("SUM", x, axes),
    "ReduceMean": lambda x, axes: reduced("MEAN", x, axes),
    "ReduceMax": lambda x, axes: reduced("REDUCE_MAX", x, axes),
    "ReduceMin": lambda x, axes: reduced("REDUCE_MIN", x, axes),
    "ReduceProd": lambda x, axes: reduced("REDUCE_PROD", x, axes),
    "ReduceL1": lambda x, axes: reduced("SUM", absolute(x), axes),
    "ReduceL2": lambda x, axes: _in_float("SQRT", reduced("SUM", mul(x, x), axes)),
    "ReduceSumSquare": lambda x, axes: reduced("SUM", mul(x, x), axes),
    "ReduceLogSum": lambda x, axes: _in_float("LOG", reduced("SUM", x, axes)),
    "ReduceLogSumExp": _log_sum_exp,
}


@family.converts(*_REDUCTIONS, limits="constant axes")
def reduction(call: Call) -> Value:
    everything = [] if call.get("noop_with_empty_axes") else list(range(call.x.rank))
    axes = call.numbers(1, "axes") or everything
    result = _REDUCTIONS[call.node.op_type](call.x, axes)
    return result if call["keepdims"] else squeeze(result, axes)


@family.converts("ArgMax", "ArgMin")
def arg_extreme(call: Call) -> Value:
    x, axis = call.x, call.x.axis(call["axis"])
    name = "ARG_MAX" if call.node.op_type == "ArgMax" else "ARG_MIN"
    if call.get("select_last_index"):
        position = sub(x.shape[axis] - 1, position_of_extreme(name, reverse(x, axis), axis))
    else:
        position = position_of_extreme(name, x, axis)
    return position if call["keepdims"] else squeeze(position, [axis])


@family.converts("CumSum", limits="constant axis")
def cumulative_sum(call: Call) -> Value:
    axis = call.x.axis(call.number(1))
    x = ready_to_sum(call.x, call.x.shape[axis]) if call.x.is_integer else call.x
    frame = Frame(x.layout, [axis])
    options = {name: bool(call[name]) for name in ("exclusive", "reverse")}
    return frame.result("CUMSUM", x, [integers(frame.position(axis))], x.shape, **options)


@family.converts("TopK", limits="constant k")
def top_k(call: Call) -> list[Value]:
    def ranked(x: Value) -> Value:
        """Its own inverse. Integers are mirrored within their type, so none overflows."""
        if call.get("largest", 1):
            return x
        return sub(sum(limits(x.dtype)), x) if x.is_integer else mul(x, -1)

    x, axis, count = ranked(call.x), call.x.axis(call["axis"]), call.number(1, "k")
    x = stored_as(x, working_type(x))
    frame, shape = Frame(x.layout_ending_in(axis), [axis]), resized(x.shape, {axis: count})
    if not math.prod(shape):
        return [constant(np.empty(shape, dtype)) for dtype in (x.dtype, "int64")]
    values, indices = (Slot(dtype, frame.shape(shape)) for dtype in (x.slot.dtype, "int32"))
    Step("TOPK_V2", [frame.slot(x), integers(count)], [values, indices])
    return [
        ranked(replace(x, slot=values, shape=shape, layout=frame.layout)),
        Value(indices, shape, "int64", frame.layout, (0, x.shape[axis] - 1)),
    ]
