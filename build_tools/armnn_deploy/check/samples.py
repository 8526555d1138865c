"""Seeded inputs, chosen so that the model's outputs have something to say."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from armnn_deploy.model.graph import Array, Graph, Tensor, Values
from armnn_deploy.model.litert import Reference, RefusedError

_Pattern = Callable[[np.random.Generator, tuple[int, ...]], Array]


def _noise(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return random.uniform(-1, 1, shape)


def _patches(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Coarse structure survives the pooling that averages plain noise away."""
    grid = [min(size, 5) for size in shape]
    cells = [np.arange(size) * count // size for size, count in zip(shape, grid, strict=True)]
    return np.asarray(
        0.8 * _noise(random, tuple(grid))[np.ix_(*cells)] + 0.2 * _noise(random, shape)
    )


# A pattern in [-1, 1]; its range as floats; its share of a quantised range; the highest index.
# The file does not say what its inputs look like, so these span what is usual.
_STYLES: Sequence[tuple[_Pattern, tuple[float, float], float, int]] = (
    (_noise, (-1, 1), 1, 1),
    (_patches, (0, 1), 1, 7),
    (_patches, (-3, 3), 1 / 4, 0),
    (_noise, (-0.1, 0.1), 1 / 16, 63),
    (_patches, (0, 255), 1 / 2, 3),
    (_noise, (0.5, 10), 1 / 64, 1),
)


def _draw(tensor: Tensor, style: int, seed: int) -> Array:
    pattern, (low, high), share, highest_index = _STYLES[style]
    unit = (pattern(np.random.default_rng([style, seed]), tensor.shape) + 1) / 2
    if tensor.dtype.startswith("float"):
        values = low + unit * (high - low)
    elif tensor.quantized or tensor.dtype.endswith("int8"):
        limits = np.iinfo(tensor.dtype)
        zero = min(max((*tensor.zero_points, 0)[0], limits.min), limits.max)
        values = np.round(zero + share * (limits.min + unit * (limits.max - limits.min) - zero))
    else:
        values = np.floor(unit * (2 if tensor.dtype == "bool" else highest_index + 1))
    return np.asarray(values).astype(tensor.dtype)[np.newaxis]


def drawn(graph: Graph, style: int = 0) -> Values:
    """One sample for each input."""
    return {n: _draw(graph.tensors[n], style, seed) for seed, n in enumerate(graph.inputs)}


def joined(batches: Sequence[Values]) -> Values:
    return {tensor: np.concatenate([batch[tensor] for batch in batches]) for tensor in batches[0]}


def _liveliness(values: Array) -> float:
    """From 0, if all are alike or at the end of their range, to 1."""
    if values.dtype.kind == "f":
        alive = values[np.isfinite(values) & (np.abs(values) > 1e-6) & (np.abs(values) != 1)]
    elif values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype)
        alive = values[(values > limits.min) & (values < limits.max)]
    else:
        alive = values
    most = min(values.size, 256)
    return math.log1p(min(len(np.unique(alive)), most)) / math.log1p(most or 1)


def seeded_count(graph: Graph) -> int:
    """Emulation is slow; and a large model offers many values to compare in one sample."""
    return 3 if graph.total_work < 50_000_000 else 2 if graph.total_work < 200_000_000 else 1


def seeded(graph: Graph, reference: Reference) -> Values:
    """The liveliest of the styles. Raises RefusedError if the reference runs none of them."""
    scored, refusals = [], []
    for style in range(len(_STYLES)):
        sample = drawn(graph, style)
        try:
            outputs = reference.run(graph, sample)
        except RefusedError as refusal:  # perhaps only an index out of range
            refusals.append(refusal)
            continue
        undefined = any(v.dtype.kind == "f" and not np.isfinite(v).all() for v in outputs.values())
        scored.append((undefined, -sum(map(_liveliness, outputs.values())), style, sample))
    if not scored:
        raise refusals[0]
    return joined([sample for *_, sample in sorted(scored)[: seeded_count(graph)]])
