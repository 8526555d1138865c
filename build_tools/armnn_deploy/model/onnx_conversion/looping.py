"""TFLite's WHILE, for a loop whose length is known only at run time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from armnn_deploy.model.onnx_conversion.layouts import placed
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import Routine, Slot, Step, copied, steps_behind
from armnn_deploy.model.onnx_conversion.values import Value, plain_layout, stored_as


def repeated(state: Sequence[Value], turn: Callable[[list[Value]], list[Value]]) -> list[Value]:
    """The state after `turn` has changed it for as long as its first value is true."""
    initial = [_handed_over(each) for each in state]
    parameters = _like(initial)
    after = turn(_seen_as(state, parameters))
    if [each.shape for each in after] != [each.shape for each in state]:
        raise CannotConvertError("the shape of its result depends on the data")
    body, captured = _closed(parameters, [_handed_over(each) for each in after])
    inputs = [*initial, *captured]
    tested, outputs = _like(inputs), _like(inputs)
    test = Routine(tested, [copied(tested[0], (1,))])
    Step("WHILE", inputs, outputs, routines={"condSubgraphIndex": test, "bodySubgraphIndex": body})
    return _seen_as(state, outputs)


def _handed_over(x: Value) -> Slot:
    return placed(stored_as(x, x.dtype))


def _like(slots: Sequence[Slot]) -> list[Slot]:
    return [Slot(it.dtype, it.shape, None if it.dtype == "float32" else it.grid) for it in slots]


def _seen_as(state: Sequence[Value], slots: Sequence[Slot]) -> list[Value]:
    return [
        replace(x, slot=slot, layout=plain_layout(x.rank), known_bounds=None)
        for x, slot in zip(state, slots, strict=False)
    ]


def _closed(parameters: list[Slot], results: list[Slot]) -> tuple[Routine, list[Slot]]:
    """What does not change from turn to turn stays outside, and is passed in and on."""
    changing = set(parameters)
    captured: dict[Slot, Slot] = {}

    def inside(slot: Slot) -> Slot:
        if slot in changing or slot.data is not None:
            return slot
        return captured.setdefault(slot, *_like([slot]))

    for step in steps_behind(results, only_new=True):
        if not changing.isdisjoint(step.inputs):
            changing.update(step.outputs)
            step.inputs = [inside(slot) for slot in step.inputs]
    returned = [inside(slot) for slot in results]
    outputs = [copied(slot, slot.shape) for slot in (*returned, *captured.values())]
    return Routine([*parameters, *captured.values()], outputs), list(captured)
