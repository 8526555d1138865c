"""Inputs at the edges of one operator's types and domain, on which its result is still defined."""

from collections.abc import Callable

import numpy as np

from armnn_deploy.model.graph import Array, Graph, Operator, Tensor, Values

_Random = np.random.Generator

# The result in real numbers, where it can be no number, or too large for its type.
_RESULTS: dict[str, Callable[..., Array]] = {
    "ABS": np.abs,
    "ADD": np.add,
    "CAST": np.trunc,
    "DIV": np.divide,
    "EXP": np.exp,
    "FLOOR_DIV": np.divide,
    "LOG": np.log,
    "MUL": np.multiply,
    "NEG": np.negative,
    "POW": np.power,
    "PRELU": np.multiply,
    "QUANTIZE": np.positive,
    "RSQRT": lambda x: x**-0.5,
    "SQRT": np.sqrt,
    "SQUARE": np.square,
    "SQUARED_DIFFERENCE": lambda a, b: (a - b) ** 2,
    "SUB": np.subtract,
}
_TOTALS: dict[str, Callable[..., Array]] = {"MEAN": np.sum, "REDUCE_PROD": np.prod, "SUM": np.sum}
# Where terms of very different sizes meet, the order of the arithmetic decides a float's value.
_BLENDING = {*_TOTALS, "AVERAGE_POOL_2D", "L2_NORMALIZATION", "LOCAL_RESPONSE_NORMALIZATION"}
_BLENDING |= {"RESIZE_BILINEAR"}
_IGNORING_SCALES = ("CAST", "FLOOR_DIV")
_PAIRED = {"ADD", "DIV", "FLOOR_DIV", "MAXIMUM", "MINIMUM", "MUL", "SQUARED_DIFFERENCE", "SUB"}
_PAIRED |= {"EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "NOT_EQUAL"}
_ALL_DATA = {*_PAIRED, "BATCH_MATMUL", "CONCATENATION", "PACK", "POW", "PRELU"}
_DATA_POSITIONS = {"SPLIT": 1, "TRANSPOSE_CONV": 2}
# Each sample is of one kind: everything mixed (0), or all at the low (-1) or the high (1) end.
_ENDS = (0, -1, 1, 0, 0, 0)


def edge_values(unit: Graph, usual: Values, count: int, seed: int) -> Values:
    """`count` samples for an operator or a fused few. Sizes and axes keep their `usual` values."""
    op = unit.working_operators[0]
    random = np.random.default_rng(seed)
    ordinary = {n: np.resize(usual[n], (count, *usual[n].shape[1:])) for n in unit.inputs}
    samples = []
    for sample in range(count):
        values = {n: ordinary[n][sample] for n in unit.inputs}
        with np.errstate(all="ignore"):
            drawn = _drawn(unit, op, _ENDS[sample % len(_ENDS)], random)
            samples.append(values | _within_range(unit, op, drawn, values))
    return {n: np.stack([sample[n] for sample in samples]) for n in unit.inputs}


def _mixture(random: _Random, shape: tuple[int, ...], *kinds: Array | int) -> Array:
    return np.asarray(np.choose(random.integers(len(kinds), size=shape), [*map(np.asarray, kinds)]))


def _floats(tensor: Tensor, end: int, random: _Random, *, alike: bool) -> Array:
    shape = tensor.shape
    noise = np.asarray(random.normal(0, 3, shape))
    halves = np.asarray(random.integers(-16, 17, shape) / 2)
    if end:
        return np.asarray(end * (np.abs(_mixture(random, shape, noise, halves)) + 0.5))
    if alike:
        return _mixture(random, shape, noise, noise, halves, 0)
    decades = 20 if tensor.dtype == "float32" else 4
    any_size = np.sign(noise) * 10 ** random.uniform(-decades, decades, shape)
    return _mixture(random, shape, noise, noise, noise * 30, halves, np.trunc(halves), any_size, 0)


def _integers(tensor: Tensor, end: int, random: _Random) -> Array:
    limits, shape = np.iinfo(tensor.dtype), tensor.shape
    near = np.asarray(random.integers(0, 4, shape))
    low, high = limits.min + near, limits.max - near
    if end:
        return np.asarray(low if end < 0 else high)
    anywhere = np.asarray(random.integers(limits.min, limits.max, shape, endpoint=True))
    small = (*tensor.zero_points, 0)[0] + random.integers(-9, 10, shape)
    kinds = [low, high, anywhere, anywhere >> random.integers(0, limits.bits, shape), small, small]
    if limits.bits > 16:  # a float has 24 bits, and cannot tell these apart
        kinds.append(random.choice((-1, 1), shape) * ((1 << 24) + near))
    return np.asarray(np.clip(_mixture(random, shape, *kinds), limits.min, limits.max))


def _indices(unit: Graph, op: Operator, random: _Random) -> Array:
    source, indices = (unit.tensors[number] for number in op.inputs[:2])
    axis = op.options.get("axis", 0)
    assert isinstance(axis, int)
    lengths = source.shape[axis] if op.name == "GATHER" else source.shape[: indices.shape[-1]]
    anywhere = np.asarray(random.integers(0, lengths, indices.shape))
    return _mixture(random, indices.shape, anywhere, anywhere, np.subtract(lengths, 1), 0)


def _stored(tensor: Tensor) -> Array | None:
    if tensor.data is None:
        return None
    return np.frombuffer(tensor.data, tensor.dtype, tensor.size).reshape(tensor.shape)


def _drawn(unit: Graph, op: Operator, end: int, random: _Random) -> Values:
    """Values for the operands that are data or indices."""
    values: Values = {}
    for position, number in enumerate(op.operands):
        is_data = op.name in _ALL_DATA or position == _DATA_POSITIONS.get(op.name, 0)
        if number not in unit.inputs or number in values:
            continue
        tensor = unit.tensors[number]
        if op.name.startswith("GATHER") and position == 1:
            drawn = _indices(unit, op, random)
        elif not is_data and (op.name, position) != ("PADV2", 2):
            continue
        elif tensor.dtype == "bool":
            drawn = np.asarray(random.integers(0, 2, tensor.shape))
        elif tensor.dtype.startswith("float"):
            alike = any(it.name in _BLENDING or it.is_weighted for it in unit.operators)
            drawn = _floats(tensor, end, random, alike=alike)
        else:
            drawn = _integers(tensor, end, random)
        values[number] = drawn.astype(tensor.dtype)
    if op.name in _PAIRED:
        values |= _with_ties(unit, op, values, random)
    return values | _within_domain(unit, op, values, random)


def _with_ties(unit: Graph, op: Operator, values: Values, random: _Random) -> Values:
    """Some values of the larger operand are those of the other, or next to them."""
    if not values:
        return {}
    number = max(values, key=lambda n: values[n].size)
    other = op.inputs[op.inputs[0] == number]
    own, theirs = values[number], values.get(other, _stored(unit.tensors[other]))
    if theirs is None or theirs.dtype != own.dtype or own.dtype == bool:
        return {}
    fits = np.prod(np.broadcast_shapes(own.shape, theirs.shape)) == own.size
    tied = np.broadcast_arrays(own, theirs)[1].reshape(own.shape) if fits else theirs.flat[0]
    beside = tied * 3 if own.dtype.kind == "f" else tied ^ 1
    return {number: _mixture(random, own.shape, own, own, own, own, tied, beside).astype(own.dtype)}


def _within_domain(unit: Graph, op: Operator, values: Values, random: _Random) -> Values:
    number = op.inputs[-1]
    tensor = unit.tensors[number]
    if op.name == "POW":
        return _powers(unit, op, values, random)
    has_limits = op.name in ("DIV", "FLOOR_DIV", "LOG", "RSQRT", "SQRT") and tensor.dtype != "bool"
    if number not in values or not has_limits:
        return {}
    zero = 0 if op.name in _IGNORING_SCALES else (*tensor.zero_points, 0)[0]
    own = values[number]
    highest = 7 if own.dtype.kind == "f" else np.iinfo(own.dtype).max
    if "DIV" not in op.name:
        own = np.minimum(zero + np.abs(own.astype(np.float64) - zero), max(highest, own.max()))
    if op.name != "SQRT":
        own = np.where(own == zero, zero + 1 if zero < highest else zero - 1, own)
    return {number: np.asarray(own).astype(tensor.dtype)}


def _powers(unit: Graph, op: Operator, values: Values, random: _Random) -> Values:
    """Mostly whole exponents, since only those take a negative base."""
    base, exponent = op.inputs
    tensor, changed = unit.tensors[exponent], {}
    if exponent in values:
        is_float = values[exponent].dtype.kind == "f"
        whole = np.asarray(random.integers(-4 * is_float, 8, tensor.shape))
        mixed = _mixture(random, tensor.shape, whole, whole, whole / 2)
        changed[exponent] = mixed.astype(tensor.dtype)
    exponents = changed.get(exponent, _stored(tensor))
    if base in values and base != exponent and exponents is not None:
        own = values[base]
        no_number = _touching(np.isnan(np.power(own.astype(np.float64), exponents)), own)
        changed[base] = np.where(no_number, np.abs(own), own)
    return changed


def _touching(results: Array, operand: Array) -> Array:
    """Which values of `operand` go into the marked `results`, with broadcasting."""
    shape = np.broadcast_shapes(results.shape, operand.shape)
    padded = (1,) * (len(shape) - operand.ndim) + operand.shape
    spread = tuple(axis for axis, length in enumerate(padded) if length == 1)
    return np.asarray(np.broadcast_to(results, shape).any(spread)).reshape(operand.shape)


def _undefined(unit: Graph, op: Operator, values: Values) -> Array:
    """Marks the results that are no numbers, or that overflow."""
    operands = []
    for number in op.inputs:
        tensor = unit.tensors[number]
        stored = values.get(number, _stored(tensor))
        if stored is None:  # unpacked weights, of no extreme size
            stored = np.ones(())
        elif tensor.quantized and op.name not in _IGNORING_SCALES:
            stored = tensor.real(stored)
        operands.append(np.asarray(stored, np.float64))
    if op.name in _TOTALS:
        # Whatever the order, no partial result is larger than this.
        sizes = np.maximum(np.abs(operands[0]), 1)
        axes = {int(axis) % max(sizes.ndim, 1) for axis in operands[1].flat if sizes.ndim}
        result = _TOTALS[op.name](sizes, tuple(axes), keepdims=True)
    else:
        result = _RESULTS[op.name](*operands)
    low, high = _range_of(unit, op)
    return np.asarray(~((result >= low) & (result <= high)))


def _range_of(unit: Graph, op: Operator) -> tuple[float, float]:
    source, output = unit.tensors[op.inputs[0]], unit.tensors[op.outputs[0]]
    if output.dtype == "bool" or (op.name == "CAST" and not source.dtype.startswith("float")):
        return -np.inf, np.inf  # an integer wraps around
    if output.quantized and op.name not in _IGNORING_SCALES:
        largest = output.scales[0] * 2**30  # it saturates, after a step through 32 bits
    elif output.dtype.startswith("float"):
        largest = float(np.finfo(output.dtype).max) / 4
    elif output.dtype == "int64":
        largest = 2.0**62  # the estimate in floats is not exact
    else:
        return np.iinfo(output.dtype).min, np.iinfo(output.dtype).max
    return -largest, largest


def _within_range(unit: Graph, op: Operator, drawn: Values, usual: Values) -> Values:
    """Shrinks the values whose result is undefined. If that does not help, none are used."""
    if op.name not in _RESULTS and op.name not in _TOTALS:
        return drawn
    for divisor in (2, 4, *[16] * 18, None):
        undefined = _undefined(unit, op, usual | drawn)
        if not undefined.any():
            return drawn
        for number, own in drawn.items():
            zero = (*unit.tensors[number].zero_points, 0)[0]
            distance = own.astype(np.float64) - zero
            smaller = distance / divisor if divisor else np.ones(())
            if own.dtype.kind != "f":  # never to zero, which may be outside the domain
                smaller = np.sign(smaller) * np.ceil(np.abs(smaller))
            shrunk = np.asarray(smaller + zero).astype(own.dtype)
            drawn[number] = np.where(_touching(undefined, own), shrunk, own)
    return {} if _undefined(unit, op, usual | drawn).any() else drawn
