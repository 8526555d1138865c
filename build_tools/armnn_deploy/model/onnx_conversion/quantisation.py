"""Between real numbers and ONNX's quantised integers.

One fixed scale for 8 bits makes a QUANTIZE or a DEQUANTIZE, which `eight_bits` then joins with the
steps between them. All else is spelled out in float.
"""

from dataclasses import dataclass, replace

import numpy as np

from armnn_deploy.model.onnx_conversion.elementwise import add, cast, clip, div, mul, sub, unary
from armnn_deploy.model.onnx_conversion.layouts import along, reshape
from armnn_deploy.model.onnx_conversion.moves import take
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import UINT8_OFFSET, Grid, Slot, emit, in_shape
from armnn_deploy.model.onnx_conversion.values import TYPES, Value, constant, dequantized, limits

_OFFSETS = {"int8": 0, "uint8": UINT8_OFFSET, "int4": 0, "uint4": 0}
"""For the types that int8 can hold, what to take off to get there."""


@dataclass(frozen=True)
class Scaling:
    scale: Value
    zero_point: Value | None
    axis: int = 1
    block_size: int = 0

    def against(self, x: Value) -> tuple[Value, Value]:
        """Both as floats that broadcast with `x`."""

        def spread(parameter: Value) -> Value:
            parameter = cast(parameter, "float32")
            if self.block_size:
                blocks = np.arange(x.shape[self.axis]) // self.block_size
                return take(parameter, constant(blocks), x.axis(self.axis))
            if parameter.size == 1:
                return reshape(parameter, ())
            return along(parameter, x.axis(self.axis), x.rank) if parameter.rank == 1 else parameter

        return spread(self.scale), spread(self.zero_point) if self.zero_point else constant(
            0, "float32"
        )

    def grid(self, dtype: str) -> Grid | None:
        """If it is one for a whole tensor of 8 bits."""
        scale, zero_point = self.scale, self.zero_point or constant(0)
        is_single = all(each.is_constant and each.size == 1 for each in (scale, zero_point))
        if dtype not in ("int8", "uint8") or not is_single or not scale.array.item() > 0:
            return None
        return Grid((scale.array.item(),), (zero_point.array.item() - _OFFSETS[dtype],))


def quantize(x: Value, scaling: Scaling, dtype: str) -> Value:
    if dtype not in TYPES:
        raise CannotConvertError(f"the type {dtype} is not supported")
    x = cast(x, "float32")
    if (grid := scaling.grid(dtype)) and not x.is_constant:
        source = in_shape(x.slot, x.slot.shape or (1,))
        return replace(
            x, slot=emit("QUANTIZE", [source], Slot("int8", source.shape, grid)), dtype=dtype
        )
    scale, zero_point = scaling.against(x)
    levels = clip(add(unary("ROUND", div(x, scale)), zero_point), *limits(dtype))
    return as_integers(levels, dtype)


def as_integers(x: Value, dtype: str) -> Value:
    """Floats that are whole and fit. They stay in their slot, as floats are computed from them."""
    return cast(x, dtype) if x.is_constant else replace(x, dtype=dtype)


def dequantize(x: Value, scaling: Scaling) -> Value:
    if scaling.scale.dtype != "float32":
        raise CannotConvertError(f"the type {scaling.scale.dtype} is not supported")
    grid = None if x.is_constant else scaling.grid(x.dtype)
    if grid and x.slot.is_unread_input:
        x.slot.grid = grid
    if grid and x.slot.grid == grid:
        return replace(x, slot=dequantized(_signed(x.slot)), dtype="float32", known_bounds=None)
    scale, zero_point = scaling.against(x)
    real = mul(sub(cast(x, "float32"), zero_point), scale)
    if real.is_constant and x.dtype in _OFFSETS:
        levels = zero_point.array.astype(np.int16) - _OFFSETS[x.dtype]
        _, scales, zero_points = np.broadcast_arrays(real.array, scale.array, levels)
        return constant(real.array, grid=Grid.fitting(scales, zero_points))
    return dequantize(quantize(real, scaling, x.dtype), scaling) if grid else real


def _signed(slot: Slot) -> Slot:
    if slot.dtype == "int8":
        return slot
    return slot.once(
        "signed", lambda: emit("QUANTIZE", [slot], Slot("int8", slot.shape, slot.grid))
    )
