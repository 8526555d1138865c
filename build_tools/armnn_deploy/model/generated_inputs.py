"""Seeded inputs for a model, in several styles."""

from collections.abc import Callable, Sequence

import numpy as np

from armnn_deploy.model.graph import Array, Graph, Tensor, Values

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


# A pattern in [-1, 1]; its range as floats; its share of a quantised range; its range as integers.
# The file does not say what its inputs look like, so these span what is usual.
STYLES: Sequence[tuple[_Pattern, tuple[float, float], float, tuple[int, int]]] = (
    (_noise, (-1, 1), 1, (0, 1)),
    (_patches, (0, 1), 1, (0, 7)),
    (_patches, (-3, 3), 1 / 4, (0, 0)),
    (_noise, (-0.1, 0.1), 1 / 16, (0, 63)),
    (_patches, (0, 255), 1 / 2, (0, 3)),
    (_noise, (0.5, 10), 1 / 64, (1, 1)),  # a divisor, and an index too
)


def _draw(tensor: Tensor, style: int, seed: int) -> Array:
    pattern, (low, high), share, (least, most) = STYLES[style]
    unit = (pattern(np.random.default_rng([style, seed]), tensor.shape) + 1) / 2
    if tensor.dtype.startswith("float"):
        values = low + unit * (high - low)
    elif tensor.dtype.startswith("complex"):
        values = (low + unit * (high - low)) * np.exp(40j * unit)
    elif tensor.quantized or tensor.dtype.endswith("int8"):
        limits = np.iinfo(tensor.dtype)
        zero = min(max((*tensor.zero_points, 0)[0], limits.min), limits.max)
        values = np.round(zero + share * (limits.min + unit * (limits.max - limits.min) - zero))
    else:
        least, most = (0, 1) if tensor.dtype == "bool" else (least, most)
        values = least + np.floor(unit * (most - least + 1))
    return np.asarray(values).astype(tensor.dtype)[np.newaxis]


def drawn(graph: Graph, style: int = 0) -> Values:
    """One sample for each input."""
    return {n: _draw(graph.tensors[n], style, seed) for seed, n in enumerate(graph.inputs)}
