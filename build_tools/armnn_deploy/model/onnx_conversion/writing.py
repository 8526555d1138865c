"""From steps and slots to the records of a TFLite graph."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model.graph import Graph, Operator, Tensor
from armnn_deploy.model.onnx_conversion.steps import UINT8_OFFSET, Slot, Step
from armnn_deploy.model.rewrites.editor import Editor

_BLANK = Operator(0, "", False, (), (), {}, None, None)
# The others are named after their operator, or need none.
_OPTIONS = {
    name: table
    for table, names in {
        "BatchMatMul": "BATCH_MATMUL",
        "DepthwiseConv2D": "DEPTHWISE_CONV_2D",
        "MaximumMinimum": "MAXIMUM MINIMUM",
        "Pool2D": "AVERAGE_POOL_2D MAX_POOL_2D",
        "Reducer": "MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD",
    }.items()
    for name in names.split()
}


def written(
    steps: Sequence[Step],
    inputs: Sequence[tuple[str, Slot]],
    outputs: Sequence[tuple[str, Slot]],
) -> tuple[Graph, dict[Slot, int]]:
    """The graph, and the number that each computed slot has there and in the file."""
    editor = Editor(Graph((), (), (), ()))
    numbers: dict[Slot, int] = {}
    for slot in (
        *(it for _, it in inputs),
        *(it for step in steps for it in (*step.inputs, *step.outputs)),
    ):
        if slot not in numbers:
            numbers[slot] = _add_tensor(editor, slot)
    ports = {slot: name for name, slot in (*inputs, *outputs)}
    inner = {it.holds.name: it for it in numbers if it.holds and it.data is None}
    names = {slot: name for name, slot in inner.items() if name not in ports.values()} | ports
    _rename(editor, {numbers[slot]: name for slot, name in names.items()})
    operators = [
        editor.operator(
            _BLANK,
            step.name,
            [numbers[slot] for slot in step.inputs],
            [numbers[slot] for slot in step.outputs],
            _options(step),
            interpreter_support().kernels[step.name].oldest_version,
        )
        for step in steps
    ]
    first, last = (tuple(numbers[slot] for _, slot in side) for side in (inputs, outputs))
    graph = replace(editor.finished(operators), inputs=first, outputs=last)
    return graph, {slot: number for slot, number in numbers.items() if slot.data is None}


def _add_tensor(editor: Editor, slot: Slot) -> int:
    name = slot.step.name.lower() if slot.step else "constant"
    like = Tensor(name, slot.dtype, slot.shape, (), (), (), 0, None, False, None)
    if slot.grid and slot.dtype != "float32":
        offset = UINT8_OFFSET * (slot.dtype == "uint8")
        zero_points = tuple(each + offset for each in slot.grid.zero_points)
        axis = 0 if slot.grid.is_per_tensor else slot.grid.axis
        like = replace(like, scales=slot.grid.scales, zero_points=zero_points, quantized_axis=axis)
    return editor.tensor(like) if slot.data is None else editor.constant(slot.data, like)


def _rename(editor: Editor, names: Mapping[int, str]) -> None:
    for number, name in names.items():
        source = copy.copy(editor.tensors[number].source)
        source.name = name.encode()
        editor.tensors[number] = replace(editor.tensors[number], name=name, source=source)


def _options(step: Step) -> Any:
    name = _OPTIONS.get(step.name, step.name.title().replace("_", ""))
    table = getattr(schema, f"{name}OptionsT", None)
    assert table or not step.options
    return table(**step.options) if table else None
