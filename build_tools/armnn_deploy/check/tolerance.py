"""How far one operator may be from the reference through rounding alone.

The allowances follow from the number formats and from the reference's own behaviour, never from a
model. `docs/check.md` gives the reasons.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from armnn_deploy.check.checked_model import Deviation
from armnn_deploy.model.graph import DETECTION, Array, Graph, Tensor, Values
from armnn_deploy.model.litert import LiteRt, RefusedError, in_floats

# These only move or pick values, or give whole numbers, so they have nothing to round.
_EXACT = re.compile(
    "BATCH_TO_SPACE_ND|CONCATENATION|DEPTH_TO_SPACE|EXPAND_DIMS|GATHER(_ND)?|MAXIMUM|MINIMUM|"
    "(MIRROR_)?PAD(V2)?|(UN)?PACK|RESHAPE|RESIZE_NEAREST_NEIGHBOR|REVERSE_V2|(STRIDED_)?SLICE|"
    "SPACE_TO_BATCH_ND|SPACE_TO_DEPTH|SPLIT(_V)?|SQUEEZE|TILE|TRANSPOSE|CEIL|FLOOR_DIV"
)
_NUDGES = 4
_NUDGE = 128
"""In units of the format's precision: what a sum of 128**2 terms gathers by chance."""


def _parts(values: Array) -> Array:
    """A complex number counts as two floats."""
    return np.stack([values.real, values.imag], -1) if values.dtype.kind == "c" else values


def _typical(values: Array) -> float:
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if sizes.size else 0.0


def _allowance(tensor: Tensor, expected: Array) -> Array:
    """One step, or half of the significant bits."""
    if expected.dtype.kind != "f":
        return np.full(expected.shape, float(tensor.quantized))
    precision = np.finfo(expected.dtype)
    sizes = np.abs(np.nan_to_num(expected.astype(np.float64))), _typical(expected)
    rounding = sum(np.sqrt(float(precision.eps)) * size for size in sizes)
    # NEON on 32-bit Arm flushes subnormal numbers to zero.
    return np.asarray(rounding + float(precision.smallest_normal))


def _distance(actual: Array, expected: Array) -> Array:
    distance = np.abs(actual.astype(np.float64) - expected)
    if expected.dtype in (np.int64, np.uint64):  # neighbours above 2**53 are the same float
        distance = np.maximum(distance, actual != expected)
    distance = np.nan_to_num(distance, nan=np.inf, posinf=np.inf)
    # Where the reference gives no number, the input lay outside the operator's domain.
    return np.asarray(np.where(np.isfinite(expected), distance, 0))


def _share(distance: Array, allowance: Array) -> Array:
    """Above 1 is too far. With no allowance, a distance of one step counts as 2."""
    share = distance / np.where(allowance > 0, allowance, 1)
    return np.where(allowance > 0, share, np.ceil(distance) * 2)


def _error(actual: Array, expected: Array, shares: Array) -> Deviation:
    in_steps = expected.dtype.kind != "f"
    distance = _distance(actual, expected)
    if not in_steps:
        distance = distance / (np.abs(np.nan_to_num(expected)) + (_typical(expected) or 1.0))
        distance = np.nan_to_num(distance, nan=np.inf)  # both may overflow
    # JSON has no infinity.
    amount, share = (min(float(each.max(initial=0)), 1e30) for each in (distance, shares))
    bias = float(np.mean(actual.astype(np.float64) - expected)) if in_steps and actual.size else 0.0
    return Deviation(
        amount, in_steps, share, bias, int(np.count_nonzero(distance)) / max(distance.size, 1)
    )


@np.errstate(invalid="ignore", over="ignore")
def difference(tensor: Tensor, actual: Array, expected: Array) -> Deviation:
    actual, expected = _parts(actual), _parts(expected)
    shares = _share(_distance(actual, expected), _allowance(tensor, expected))
    return _error(actual, expected, shares)


def without_padding(graph: Graph, values: Values) -> Values:
    """Zero the rows past the count of detections, which LiteRT leaves undefined."""
    cleaned = dict(values)
    for op in graph.operators:
        if op.name == DETECTION and op.outputs[-1] in values:
            for tensor in values.keys() & op.outputs[:-1]:
                cleaned[tensor] = values[tensor].copy()
                for sample, count in zip(cleaned[tensor], values[op.outputs[-1]], strict=True):
                    sample[:, int(np.nan_to_num(count.item())) :] = 0
    return cleaned


def _only_moves(unit: Graph) -> bool:
    working = [op for op in unit.operators if op not in unit.shape_arithmetic]
    tensors = (unit.tensors[number] for op in working for number in (*op.inputs, *op.outputs))
    formats = {(t.scales, t.zero_points) for t in tensors if t.dtype not in ("int32", "int64")}
    return len(formats) == 1 and all(
        _EXACT.fullmatch(op.name) and op.options.get("fused_activation_function") != "TANH"
        for op in working
    )


@np.errstate(invalid="ignore", over="ignore")
def judge(unit: Graph, seen: Values, reference: LiteRt) -> Deviation:
    """The error of `unit`, an operator or a fused few, given the tensors `seen` in Arm NN."""
    expected = without_padding(unit, reference.run(unit, seen))
    only_moves = _only_moves(unit)
    errors = []
    for number in unit.outputs:
        actual, wanted = _parts(seen[number]), _parts(expected[number])
        if actual.shape != wanted.shape:
            raise RefusedError("the shape of the output depends on the values")
        allowance = _allowance(unit.tensors[number], wanted) * (not only_moves)
        shares = _share(_distance(actual, wanted), allowance)
        if shares.max(initial=0) > 1 and not only_moves:
            with suppress(RefusedError):
                for centre, radius in _second_opinions(unit, number, seen, wanted, reference):
                    shares = np.minimum(shares, _share(_distance(actual, centre), radius))
        errors.append(_error(actual, wanted, shares))
    return max(errors, key=lambda error: error.of_allowance)


def _second_opinions(
    unit: Graph, output: int, seen: Values, expected: Array, reference: LiteRt
) -> Iterator[tuple[Array, Array]]:
    """Other results that are just as right as the reference's, each with its allowance."""
    tensor = unit.tensors[output]
    if any(op.callees for op in unit.operators):
        # A loop or a branch is a whole network, which amplifies rounding in the reference too.
        spread = _sensitivity(unit, output, seen, expected, reference).max(initial=0)
        yield expected, _allowance(tensor, expected) + spread
    elif tensor.quantized:
        exact = _unrounded(unit, output, seen, reference)
        allowance = np.ones(exact.shape)
        if any("SEQUENCE" in op.name for op in unit.operators):
            # A recurrence feeds its rounding back, in the reference just as much.
            allowance += _distance(expected, exact).max(initial=0)
        yield exact, allowance
    elif tensor.dtype == "bool" and any(it.quantized for it in unit.used.values()):
        # LiteRT compares in fixed point, where neighbours less than 1/256 apart may be equal.
        yield _in_real_numbers(unit, output, seen, reference), np.zeros(expected.shape)
    elif expected.dtype.kind == "f":
        allowance = _allowance(tensor, expected)
        yield expected, allowance + _sensitivity(unit, output, seen, expected, reference)
        if any(op.name == "LOCAL_RESPONSE_NORMALIZATION" for op in unit.operators):
            # LiteRT's reference kernel, unlike its usual one, leaves a channel out of the window.
            yield reference.run(unit, seen, optimized=True)[output], allowance


def _in_real_numbers(unit: Graph, output: int, seen: Values, reference: LiteRt) -> Array:
    quantized = {number: tensor for number, tensor in unit.used.items() if tensor.quantized}
    twin = unit.with_tensors({number: in_floats(tensor) for number, tensor in quantized.items()})
    inputs = {n: quantized[n].real(seen[n]) if n in quantized else seen[n] for n in unit.inputs}
    return reference.run(replace(twin, outputs=(output,)), inputs)[output]


def _unrounded(unit: Graph, output: int, seen: Values, reference: LiteRt) -> Array:
    """The result in real arithmetic, counted in steps of the output."""
    real, tensor = _in_real_numbers(unit, output, seen, reference), unit.tensors[output]
    limits = np.iinfo(tensor.dtype)
    steps = real.astype(np.float64) / tensor.scales[0] + (*tensor.zero_points, 0)[0]
    # The last bits are float32's own rounding, which must not put a whole number just past a step.
    return np.clip(steps.round(3), limits.min, limits.max)


def _sensitivity(
    unit: Graph, output: int, seen: Values, expected: Array, reference: LiteRt
) -> Array:
    """How far the reference itself moves when its inputs change in their last bits."""
    random = np.random.default_rng(0)
    is_network = any(op.callees for op in unit.operators)

    def nudged(number: int) -> Array:
        values = seen[number]
        if is_network and unit.tensors[number].quantized:
            limits, steps = np.iinfo(values.dtype), random.choice((-1, 1), values.shape)
            return np.asarray(np.clip(values + steps, limits.min, limits.max), values.dtype)
        if values.dtype.kind not in "fc":
            return values
        nudges = random.choice((-_NUDGE, _NUDGE), values.shape) * np.finfo(values.dtype).eps
        return np.asarray(values * (1 + nudges), values.dtype)

    moved = np.zeros(expected.shape)
    for _ in range(_NUDGES):
        result = reference.run(unit, {number: nudged(number) for number in unit.inputs})
        distance = _distance(_parts(result[output]), expected)
        moved = np.maximum(moved, np.nan_to_num(distance, posinf=0))
    return moved
