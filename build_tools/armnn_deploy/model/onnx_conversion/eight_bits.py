"""Float steps between a DEQUANTIZE and a QUANTIZE become the 8-bit steps that they stand for.

Each leaves a DEQUANTIZE of its result behind, which goes unused once its readers have followed.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armnn_deploy.model.onnx_conversion.fusing import CHANNEL_AXIS
from armnn_deploy.model.onnx_conversion.steps import (
    UINT8_OFFSET,
    Grid,
    Slot,
    Step,
    attribute,
    emit,
    sole_readers,
    steps_behind,
    stored,
)

# Each element of the result is one of the first input, or padding.
_SELECTING = {
    *("RESHAPE", "TRANSPOSE", "SLICE", "STRIDED_SLICE", "GATHER", "PAD", "PADV2", "MIRROR_PAD"),
    *("MAX_POOL_2D", "RESIZE_NEAREST_NEIGHBOR", "REDUCE_MAX", "REDUCE_MIN"),
}
_RESCALING = {
    *("ADD", "SUB", "MUL", "BATCH_MATMUL", "MEAN", "RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH"),
    *("PRELU", "GELU"),
}
_AVERAGING = {"AVERAGE_POOL_2D", "RESIZE_BILINEAR"}
_FIXED_GRIDS = {
    "LOGISTIC": Grid((1 / 256,), (-128,)),
    "SOFTMAX": Grid((1 / 256,), (-128,)),
    "TANH": Grid((1 / 128,), (0,)),
}


def use_eight_bits(outputs: Sequence[Slot]) -> None:
    readers = sole_readers(outputs)
    for step in steps_behind(outputs):
        result = step.outputs[0]
        if step.name == "QUANTIZE":
            step.inputs = [_levels(step.inputs[0]) or step.inputs[0]]
        elif step.name == "DEQUANTIZE":
            step.inputs[0].holds = result.holds or step.inputs[0].holds
        elif result.dtype == "float32" and (levels := _in_integers(step, _due(result, readers))):
            emit("DEQUANTIZE", [levels], result)
            attribute([result], step.origin)
    _skip_idle_conversions(outputs)


def _due(slot: Slot, readers: dict[Slot, Step]) -> Grid | None:
    """The grid that these values are rounded to before anything is computed from them."""
    while (reader := readers.get(slot)) and reader.name in {*_SELECTING, "RELU", "RELU6"}:
        slot = reader.outputs[0]
    return reader.outputs[0].grid if reader and reader.name == "QUANTIZE" else None


def _levels(slot: Slot) -> Slot | None:
    """The int8 slot that a float one is unpacked from."""
    if slot.data is not None and slot.grid and slot.grid.is_per_tensor:
        return _packed(slot, slot.grid)
    step = slot.made_by("DEQUANTIZE")
    return step.inputs[0] if step and step.inputs[0].dtype == "int8" else None


def _packed(slot: Slot, grid: Grid, dtype: str = "int8") -> Slot:
    assert slot.data is not None
    scales, zero_points = grid.spread(slot.shape)
    levels = np.clip(np.rint(slot.data / scales.astype(np.float64)) + zero_points, -128, 127)
    return stored(np.asarray(levels + UINT8_OFFSET * (dtype == "uint8"), dtype), grid)


def _on(grid: Grid | None, slot: Slot, dtype: str = "int8") -> Slot:
    if (slot.grid, slot.dtype) == (grid, dtype):
        return slot
    return emit("QUANTIZE", [slot], Slot(dtype, slot.shape, grid))


def _again(step: Step, inputs: Sequence[Slot], grid: Grid | None, dtype: str = "int8") -> Slot:
    return emit(step.name, inputs, Slot(dtype, step.outputs[0].shape, grid), **step.options)


def _in_integers(step: Step, due: Grid | None) -> Slot | None:
    if step.name in CHANNEL_AXIS:
        return _layer(step, due) if due else None
    if step.name in _SELECTING:
        return _selection(step)
    floats = [slot for slot in step.inputs if slot.dtype == "float32"]
    levels = [each for each in map(_levels, floats) if each]
    if not due or not levels or len(levels) < len(floats):
        return None
    if step.name == "CONCATENATION":
        return _again(step, [_on(due, each) for each in levels], due)
    operands = [*levels, *step.inputs[len(levels) :]]
    if step.name in _RESCALING:
        return _again(step, operands, due)
    forced = levels[0].grid if step.name in _AVERAGING else _FIXED_GRIDS.get(step.name)
    # Rounding twice stays within a step, unless the first grid is the coarser.
    if forced and forced.scales[0] <= due.scales[0]:
        return _again(step, operands, forced)
    return None


def _selection(step: Step) -> Slot | None:
    x, parameters = _levels(step.inputs[0]), step.inputs[1:]
    if not x or not x.grid:
        return None
    if step.name == "PADV2":  # only the filling of a maximum pool is sure to lose nothing
        if parameters[1].data != np.finfo(np.float32).min:
            return None
        parameters = [parameters[0], _packed(parameters[1], x.grid)]
    return _again(step, [x, *parameters], x.grid)


def _layer(step: Step, due: Grid) -> Slot | None:
    *shape, x = (
        (step.inputs[0], step.inputs[2]) if step.name == "TRANSPOSE_CONV" else step.inputs[:1]
    )
    weights, bias, levels = step.inputs[1], step.inputs[-1], _levels(x)
    grid, axis = weights.grid, CHANNEL_AXIS[step.name]
    if not levels or not levels.grid or not grid or weights.data is None or bias.data is None:
        return None
    is_symmetric = not any(grid.zero_points)
    if not grid.is_per_tensor and (grid.axis != axis or not is_symmetric):
        return None
    scales = np.float32(levels.grid.scales[0]) * np.array(grid.scales, np.float32)
    sums = np.rint(bias.data / scales.astype(np.float64))
    if np.abs(sums).max() > np.iinfo(np.int32).max:
        return None
    # Only TFLite's uint8 kernels take weights with a zero point.
    dtype = "int8" if is_symmetric else "uint8"
    x, weights = _on(levels.grid, levels, dtype), _packed(weights, replace(grid, axis=axis), dtype)
    bias = stored(sums.astype(np.int32), Grid(tuple(scales.tolist()), (0,) * len(scales)))
    operands = [*shape, weights, x, bias] if shape else [x, weights, bias]
    return _on(due, _again(step, operands, due, dtype))


def _skip_idle_conversions(outputs: Sequence[Slot]) -> None:
    for step in steps_behind(outputs):
        step.inputs = [_earliest_equal(slot) for slot in step.inputs]


def _earliest_equal(slot: Slot) -> Slot:
    earliest = current = slot
    while (step := current.made_by("QUANTIZE")) and step.inputs[0].grid == slot.grid:
        current = step.inputs[0]
        earliest = current if current.dtype == slot.dtype else earliest
    earliest.holds = slot.holds or earliest.holds
    return earliest
