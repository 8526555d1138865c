"""Operands of unequal shape or number, in the forms that Arm NN runs fast."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Shape
from armnn_deploy.model.rewrites.draft import Draft, stored_values

_COMPARISONS = ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")
_FAST_TYPES = ("float32", "int8", "uint8")
_MOST_TILED_AXES = 4


def comparison_ranks(draft: Draft) -> None:
    # Arm NN evens out the ranks for arithmetic by itself. To it, a scalar has one axis.
    if draft.op.name in _COMPARISONS:
        ranks = {max(1, len(draft[x].shape)) for x in draft.op.inputs}
        if len(ranks) > 1:
            shapes = [(x, _of_rank(draft[x].shape, max(ranks))) for x in draft.op.inputs]
            draft.again([draft.in_shape(x, shape) for x, shape in shapes])


def product_with_weights(draft: Draft) -> None:
    if draft.op.name != "BATCH_MATMUL":
        return
    x, right = draft.op.inputs
    weights, output = draft[right], draft[draft.output]
    if weights.data is None or math.prod(weights.shape[:-2]) != 1:
        return
    if output.dtype not in _FAST_TYPES or weights.dtype not in _FAST_TYPES:
        return
    is_transposed = bool(draft.op.options.get("adj_y"))
    if len(weights.scales) > 1 and weights.quantized_axis != len(weights.shape) - 1 - is_transposed:
        return
    matrix = stored_values(weights).reshape(weights.shape[-2:])
    matrix = matrix if is_transposed else matrix.T
    rows = draft.in_shape(_left_operand(draft, x), (*output.shape[:-1], matrix.shape[1]))
    filters = draft.editor.constant(matrix, replace(weights, quantized_axis=0))
    options = schema.FullyConnectedOptionsT(keepNumDims=True)
    draft.add("FULLY_CONNECTED", [rows, filters], draft.output, options)


def _left_operand(draft: Draft, x: int) -> int:
    if not draft.op.options.get("adj_x"):
        return x
    *batch, rows, columns = range(len(draft[x].shape))
    order = (*batch, columns, rows)
    turned = draft.editor.tensor(draft[x], tuple(draft[x].shape[axis] for axis in order))
    return draft.add("TRANSPOSE", [x, draft.integers(order)], turned, schema.TransposeOptionsT())


def product_batches(draft: Draft) -> None:
    if draft.op.name != "BATCH_MATMUL":
        return
    left, right = (draft[x] for x in draft.op.inputs)
    if left.shape[:-2] == right.shape[:-2] or left.dtype != right.dtype:
        return
    *batch, rows, columns = draft[draft.output].shape
    if math.prod(right.shape[:-2]) == 1 and not draft.op.options.get("adj_x"):
        rows *= math.prod(batch)
        shapes = zip(draft.op.inputs, [(rows, left.shape[-1]), right.shape[-2:]], strict=True)
        operands = [draft.in_shape(x, shape) for x, shape in shapes]
        result = draft.stand_in(draft.output, (rows, columns))
        draft.again(operands, result)
        draft.settle(result, draft.output)
    else:
        draft.again([_spread(draft, x, (*batch, *draft[x].shape[-2:])) for x in draft.op.inputs])


def _spread(draft: Draft, x: int, shape: Shape) -> int:
    if draft[x].size == math.prod(shape):
        return draft.in_shape(x, shape)
    result = draft.editor.tensor(draft[x], shape)
    _repeat(draft, x, result)
    return result


def broadcast_to(draft: Draft) -> None:
    if draft.op.name != "BROADCAST_TO":
        return
    x, shape = draft.op.inputs
    output = draft[draft.output]
    if draft[shape].data is None or not output.size:
        return
    if draft[x].size == output.size:
        draft.reshape(x, draft.output)
    elif len(_runs(draft[x].shape, output.shape)[0]) <= _MOST_TILED_AXES:
        _repeat(draft, x, draft.output)


def _repeat(draft: Draft, x: int, into: int) -> None:
    sizes, repeats = _runs(draft[x].shape, draft[into].shape)
    x = draft.in_shape(x, sizes)
    result = draft.stand_in(into, tuple(map(max, sizes, repeats)))
    dtype, is_quantized = draft[x].dtype, draft[x].quantized
    if repeats[-1] > 1 and dtype in _FAST_TYPES and is_quantized == (dtype != "float32"):
        # TILE copies row by row, and these rows would have one value each.
        unit = replace(draft[x], scales=(1.0,) * is_quantized, zero_points=(0,) * is_quantized)
        ones = draft.editor.constant(np.ones(_of_rank(repeats[-1:], len(sizes)), dtype), unit)
        if math.prod(repeats[:-1]) > 1:
            x = _spread(draft, x, (*draft[result].shape[:-1], 1))
        draft.elementwise("MUL", x, ones, into=result)
    else:
        draft.add("TILE", [x, draft.integers(repeats)], result, schema.TileOptionsT())
    draft.settle(result, into)


def _runs(shape: Shape, target: Shape) -> tuple[Shape, Shape]:
    """Sizes and repeats, once neighbouring axes that are kept or repeated alike are merged."""
    pairs = zip(_of_rank(shape, len(target)), target, strict=True)
    axes = [(old == new, new) for old, new in pairs if new != 1]
    runs = [
        (is_kept, math.prod(size for _, size in run))
        for is_kept, run in groupby(axes, lambda axis: axis[0])
    ]
    sizes = tuple(size if is_kept else 1 for is_kept, size in runs)
    return sizes, tuple(1 if is_kept else size for is_kept, size in runs)


def _of_rank(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def add_n(draft: Draft) -> None:
    if draft.op.name == "ADD_N" and len(draft.op.inputs) > 1:
        total, *middle, last = draft.op.inputs
        for term in middle:
            total = draft.elementwise("ADD", total, term)
        draft.elementwise("ADD", total, last, into=draft.output)
