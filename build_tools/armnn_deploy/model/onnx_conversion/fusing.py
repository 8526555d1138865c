"""Joining steps: activations from their formulas, and what a layer can do in passing."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Array
from armnn_deploy.model.onnx_conversion.steps import (
    Slot,
    Step,
    attribute,
    copied,
    sole_readers,
    steps_behind,
    stored,
)

# For each layer, the axis of its weights that counts the output channels.
CHANNEL_AXIS = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": 3, "FULLY_CONNECTED": 0, "TRANSPOSE_CONV": 0}
_ACTIVATION = "fusedActivationFunction"
_TAKE_AN_ACTIVATION = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "ADD", "MUL")
_MOST_FACTORS = 3


def fuse(outputs: Sequence[Slot]) -> None:
    for step in steps_behind(outputs):
        _recognise_gated(step)
    readers = sole_readers(outputs)
    for step in steps_behind(outputs):
        computed = [slot for slot in step.inputs if slot.data is None]
        if len(computed) != 1 or computed[0] not in readers:
            continue
        layer = computed[0].step
        if not layer or _ACTIVATION in layer.options or computed[0].dtype != "float32":
            continue
        if _absorb_activation(layer, step) or _absorb_arithmetic(layer, step):
            layer.outputs = step.outputs
            layer.outputs[0].step = layer


def absorb_transposes(outputs: Sequence[Slot]) -> None:
    """A layer that reads a flattened image has its weights reordered instead of the image."""
    for step in steps_behind(outputs):
        if step.name != "FULLY_CONNECTED":
            continue
        x, weights, _ = step.inputs
        source = x
        while reshaping := source.made_by("RESHAPE"):
            source = reshaping.inputs[0]
        if not (transposing := source.made_by("TRANSPOSE")) or weights.data is None:
            continue
        image, order = transposing.inputs
        numbers = np.arange(x.size).reshape(image.shape).transpose(order.data).reshape(x.shape)
        columns = numbers - np.arange(0, x.size, x.shape[1])[:, np.newaxis]
        if (columns == columns[0]).all():
            reordered = stored(weights.data[:, np.argsort(columns[0])], weights.grid)
            step.inputs[:2] = copied(image, x.shape), reordered
            attribute(step.inputs, step.origin)


def _absorb_activation(layer: Step, step: Step) -> bool:
    if step.name not in ("RELU", "RELU6") or layer.name not in _TAKE_AN_ACTIVATION:
        return False
    layer.options[_ACTIVATION] = getattr(schema.ActivationFunctionType, step.name)
    return True


def _absorb_arithmetic(layer: Step, step: Step) -> bool:
    if layer.name not in CHANNEL_AXIS or (operand := _per_channel(layer, step)) is None:
        return False
    weights, bias = layer.inputs[1], layer.inputs[-1]
    if weights.data is None or bias.data is None:
        return False
    if step.name in ("ADD", "SUB"):
        layer.inputs[-1] = stored(bias.data + (operand if step.name == "ADD" else -operand))
        return True
    if weights.grid or (step.name == "DIV" and not operand.all()):
        return False
    factors = operand if step.name == "MUL" else 1 / operand
    later_axes = [1] * (weights.data.ndim - 1 - CHANNEL_AXIS[layer.name])
    layer.inputs[1] = stored(weights.data * factors.reshape(-1, *later_axes))
    layer.inputs[-1] = stored(bias.data * factors)
    return True


def _per_channel(layer: Step, step: Step) -> Array | None:
    """The constant by which `step` shifts or scales each channel of the layer's result."""
    result = layer.outputs[0]
    if step.name not in ("ADD", "SUB", "MUL", "DIV") or step.outputs[0].shape != result.shape:
        return None
    first, second = step.inputs
    operand = first.data if second is result and step.name in ("ADD", "MUL") else second.data
    if operand is None or operand.size != operand.shape[-1] or not np.isfinite(operand).all():
        return None
    return operand.ravel()


def _recognise_gated(step: Step) -> None:
    """x (1 + erf(x / sqrt 2)) / 2 and x relu6(x + 3) / 6, with their factors in any order."""
    if step.name not in ("MUL", "DIV"):
        return
    formulas = (("GELU", 1 / 2, _is_gelu_gate), ("HARD_SWISH", 1 / 6, _is_hard_gate))
    for (name, wanted, is_gate), depth in itertools.product(formulas, range(1, _MOST_FACTORS)):
        coefficient, factors = _factors(step.outputs[0], depth)
        if len(factors) != 2 or not math.isclose(coefficient, wanted, rel_tol=1e-6):
            continue
        for x, gate in (factors, factors[::-1]):
            if is_gate(gate, x) and x.shape == step.outputs[0].shape:
                step.name, step.inputs = name, [x]
                return


def _is_gelu_gate(gate: Slot, x: Slot) -> bool:
    erf = _less(gate, 1)
    if not erf or not erf.erf_of:
        return False
    coefficient, factors = _factors(erf.erf_of, 1)
    return factors == [x] and math.isclose(coefficient, math.sqrt(0.5), rel_tol=1e-6)


def _is_hard_gate(gate: Slot, x: Slot) -> bool:
    clip = gate.made_by("RELU6")
    return clip is not None and _less(clip.inputs[0], 3) is x


def _less(total: Slot, number: float) -> Slot | None:
    """What that number was added to."""
    addition = total.made_by("ADD")
    others = [each for each in addition.inputs if _number(each) != number] if addition else []
    return others[0] if len(others) == 1 else None


def _factors(slot: Slot, depth: int) -> tuple[float, list[Slot]]:
    if (number := _number(slot)) is not None:
        return number, []
    step = slot.made_by("MUL", "DIV") if depth else None
    if not step or (step.name == "DIV" and not _number(step.inputs[1])):
        return 1, [slot]
    (a, first), (b, second) = (_factors(each, depth - 1) for each in step.inputs)
    return a * b if step.name == "MUL" else a / b, first + second


def _number(slot: Slot) -> float | None:
    return float(slot.data.item()) if slot.data is not None and slot.size == 1 else None
