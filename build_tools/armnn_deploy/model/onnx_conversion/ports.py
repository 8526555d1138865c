"""A model's inputs and outputs, which keep ONNX's types, shapes and layout."""

from collections.abc import Collection

import numpy as np
import onnx

from armnn_deploy.model.graph import Shape
from armnn_deploy.model.onnx_conversion.calls import Held, type_name
from armnn_deploy.model.onnx_conversion.infinities import with_infinities
from armnn_deploy.model.onnx_conversion.layouts import placed
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import Slot, copied, emit
from armnn_deploy.model.onnx_conversion.values import TYPES, Value, constant, stored_as, whole


def input_slot(declared: onnx.ValueInfoProto, shape: Shape) -> Slot:
    if not declared.type.tensor_type.elem_type:
        raise CannotConvertError(f"the model's input '{declared.name}' is no tensor")
    return Slot(
        type_name(declared.type.tensor_type.elem_type), tuple(map(int, shape)), is_unread_input=True
    )


def input_value(slot: Slot) -> Value:
    return whole(slot) if slot.size else constant(np.empty(slot.shape, slot.dtype))


def output_slot(name: str, held: Held, taken: Collection[Slot]) -> Slot:
    """A slot of its own, which a step fills."""
    if isinstance(held, tuple):
        raise CannotConvertError(f"the model's output '{name}' is a sequence")
    if held.dtype not in TYPES:
        raise CannotConvertError(f"the type {held.dtype} is not supported")
    if not held.size:
        raise CannotConvertError(f"the model's output '{name}' is empty")
    held = with_infinities(held)
    is_quantized = held.is_integer and held.slot.grid
    slot = placed(held if is_quantized else stored_as(held, held.dtype), shape=held.shape)
    if slot.dtype != held.dtype:
        return emit("QUANTIZE", [slot], Slot(held.dtype, slot.shape, slot.grid))
    return slot if slot.step and slot not in taken else copied(slot, slot.shape)
