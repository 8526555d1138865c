"""From steps and slots to the records of a TFLite graph."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model.graph import Graph, Operator, Tensor
from armnn_deploy.model.onnx_conversion.steps import UINT8_OFFSET, Routine, Slot, Step, steps_behind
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
    steps: Sequence[Step], main: Routine, names: Mapping[Slot, str]
) -> tuple[Graph, dict[Slot, int]]:
    """The graph, and the number that each computed slot has there and in the file."""
    called = list(_routines(steps))
    graph, numbers = _subgraph(steps, main, names, called)
    others = (_subgraph(steps_behind(each.outputs), each, {}, called)[0] for each in called)
    return replace(graph, others=tuple(others)), numbers


def _routines(steps: Sequence[Step]) -> Iterator[Routine]:
    for routine in (each for step in steps for each in step.routines.values()):
        yield routine
        yield from _routines(steps_behind(routine.outputs))


def _subgraph(
    steps: Sequence[Step], ports: Routine, names: Mapping[Slot, str], called: list[Routine]
) -> tuple[Graph, dict[Slot, int]]:
    editor = Editor(Graph((), (), (), ()))
    flowing = (slot for step in steps for slot in (*step.inputs, *step.outputs))
    numbers = {slot: _add_tensor(editor, slot) for slot in dict.fromkeys([*ports.inputs, *flowing])}
    computed = {slot: number for slot, number in numbers.items() if slot.data is None}
    held = {slot.holds.name: slot for slot in computed if slot.holds}
    inner = {slot: name for name, slot in held.items() if name not in names.values()}
    _rename(editor, {numbers[slot]: name for slot, name in {**inner, **names}.items()})
    operators = [
        editor.operator(
            _BLANK,
            step.name,
            [numbers[slot] for slot in step.inputs],
            [numbers[slot] for slot in step.outputs],
            _options(step, called),
            interpreter_support().kernels[step.name].oldest_version,
        )
        for step in steps
    ]
    inputs, outputs = (tuple(map(numbers.__getitem__, it)) for it in (ports.inputs, ports.outputs))
    return replace(editor.finished(operators), inputs=inputs, outputs=outputs), computed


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


def _options(step: Step, called: list[Routine]) -> Any:
    name = _OPTIONS.get(step.name, step.name.title().replace("_", ""))
    table = getattr(schema, f"{name}OptionsT", None)
    assert table or not step.options
    callees = {option: called.index(it) + 1 for option, it in step.routines.items()}
    return table(**step.options, **callees) if table else None
