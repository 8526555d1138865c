"""Branches, loops and sequences, which dissolve into the graph wherever they can."""

from collections.abc import Sequence

from armnn_deploy.model.onnx_conversion.calls import Call, Family, Held
from armnn_deploy.model.onnx_conversion.elementwise import add, binary, cast, compare, where
from armnn_deploy.model.onnx_conversion.layouts import reshape
from armnn_deploy.model.onnx_conversion.looping import repeated
from armnn_deploy.model.onnx_conversion.moves import concatenate, split, stack, unstack
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.values import Value, constant

family = Family("Control flow and sequences")
_MOST_TURNS = 2048


def _either(condition: Value, chosen: Held, otherwise: Held) -> Value:
    a, b = _tensor(chosen), _tensor(otherwise)
    if a.shape != b.shape:
        raise CannotConvertError("the shape of its result depends on the data")
    return where(reshape(condition, ()), a, b)


def _tensor(held: Held) -> Value:
    if isinstance(held, tuple):
        raise CannotConvertError("a sequence in it depends on the data")
    return held


@family.converts(
    "If", limits="on data, both branches run, and must give equal shapes", takes_anything=True
)
def branch(call: Call) -> Sequence[Held]:
    if call.x.is_constant:
        return call.run(call["then_branch" if call.x.array.item() else "else_branch"], [])
    branches = (call.run(call[name], []) for name in ("then_branch", "else_branch"))
    return [_either(call.x, *pair) for pair in zip(*branches, strict=True)]


@family.converts(
    "Loop",
    limits=f"unrolled if constants end it within {_MOST_TURNS} turns; else without scan outputs",
    takes_anything=True,
)
def loop(call: Call) -> Sequence[Held]:
    limit, goes_on = call.optional(0), call.optional(1) or constant(True)
    carried = [each for each in call.arguments[2:] if each is not None]
    turns: list[list[Held]] = []
    while (goes_on := _within(limit, constant(len(turns), "int64"), goes_on)).bounds[1]:
        if not goes_on.is_constant or len(turns) == _MOST_TURNS:
            return _at_run_time(call, goes_on, len(turns), [*map(_tensor, carried)])
        goes_on, results = _turn(call, constant(len(turns), "int64"), carried)
        turns.append(results[len(carried) :])
        carried = results[: len(carried)]
    return [*carried, *(stack([*map(_tensor, each)], 0) for each in zip(*turns, strict=True))]


def _within(limit: Value | None, number: Value, goes_on: Value) -> Value:
    """Whether the turn of that number takes place."""
    if limit and goes_on.bounds[1]:
        goes_on = binary("LOGICAL_AND", goes_on, compare("LESS", number, limit))
    return reshape(goes_on, ())


def _turn(call: Call, number: Value, carried: Sequence[Held]) -> tuple[Value, list[Held]]:
    verdict, *results = call.run(call["body"], [number, constant(True), *carried])
    return _tensor(verdict) if call.optional(1) else constant(True), results


def _at_run_time(call: Call, goes_on: Value, done: int, carried: list[Value]) -> list[Value]:
    def turn(state: list[Value]) -> list[Value]:
        _, number, *before = state
        verdict, results = _turn(call, cast(number, "int64"), before)
        following = add(number, 1)
        again = _within(call.optional(0), cast(following, "int64"), verdict)
        return [again, following, *map(_tensor, results[: len(before)])]

    if any(call.node.output[len(carried) :]):
        raise CannotConvertError(f"it has scan outputs, but no fixed length up to {_MOST_TURNS}")
    return repeated([goes_on, constant(done, "int32"), *carried], turn)[2:]


@family.converts("Scan", limits="unrolled", takes_anything=True)
def scan(call: Call) -> Sequence[Held]:
    def setting(name: str, number: int) -> int:
        return int(call[name][number]) if call.get(name) else 0

    def in_order(items: Sequence[Value], side: str, number: int) -> Sequence[Value]:
        return items[::-1] if setting(f"scan_{side}_directions", number) else items

    count = len(call.inputs) - call["num_scan_inputs"]
    state: Sequence[Held] = call.inputs[:count]
    streams = [
        in_order(unstack(x, x.axis(setting("scan_input_axes", number))), "input", number)
        for number, x in enumerate(call.inputs[count:])
    ]
    turns = []
    for elements in zip(*streams, strict=True):
        results = call.run(call["body"], [*state, *elements])
        state = results[:count]
        turns.append([*map(_tensor, results[count:])])
    scanned = (
        stack(in_order(each, "output", number), setting("scan_output_axes", number))
        for number, each in enumerate(zip(*turns, strict=True))
    )
    return [*state, *scanned]


@family.converts("SequenceConstruct", "SequenceEmpty", takes_anything=True)
def new_sequence(call: Call) -> list[Held]:
    return [tuple(call.inputs)]


@family.converts("SequenceInsert", limits="constant position", takes_anything=True)
def sequence_insert(call: Call) -> list[Held]:
    items = call.sequence()
    position = call.number(2, default=len(items))
    return [(*items[:position], call.input(1), *items[position:])]


@family.converts("SequenceErase", limits="constant position", takes_anything=True)
def sequence_erase(call: Call) -> list[Held]:
    items = list(call.sequence())
    del items[call.number(1, default=-1)]
    return [tuple(items)]


@family.converts("SequenceAt", limits="constant position", takes_anything=True)
def sequence_at(call: Call) -> Value:
    return call.sequence()[int(call.number(1))]


@family.converts("SequenceLength", takes_anything=True)
def sequence_length(call: Call) -> Value:
    return constant(len(call.sequence()), "int64")


@family.converts("SplitToSequence", limits="constant sizes", takes_anything=True)
def split_to_sequence(call: Call) -> list[Held]:
    x, axis, sizes = call.x, call.x.axis(call["axis"]), call.fixed(1)
    if sizes is None and not call["keepdims"]:
        return [tuple(unstack(x, axis))]
    if sizes is not None and sizes.ndim:
        return [tuple(split(x, sizes.tolist(), axis))]
    each, length = call.number(1, default=1), x.shape[axis]
    return [tuple(split(x, [min(each, length - it) for it in range(0, length, each)], axis))]


@family.converts("ConcatFromSequence", takes_anything=True)
def concat_from_sequence(call: Call) -> Value:
    items, axis = call.sequence(), call["axis"]
    return stack(items, axis) if call["new_axis"] else concatenate(items, items[0].axis(axis))
