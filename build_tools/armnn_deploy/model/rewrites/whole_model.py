"""Rewrites of a model's outputs and subgraphs."""

import copy
from collections.abc import Mapping
from dataclasses import replace

from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.rewrites.draft import Draft
from armnn_deploy.model.rewrites.editor import Editor, with_options

_NO_PRODUCER = Operator(-1, "", False, (), (), {}, None, None)
_ORDERED_TYPES = ("float32", "int8", "uint8", "int16", "int32", "int64")
_CALLS = ("SubgraphIndex", "SubgraphIndices", "subgraph", "calledComputations")


def with_distinct_outputs(graph: Graph) -> Graph:
    """Every output is a tensor of its own, which an operator computes."""
    editor = Editor(graph)
    operators = list(graph.operators)
    outputs: list[int] = []
    for number in graph.outputs:
        is_given = number in graph.inputs or graph.tensors[number].data is not None
        if is_given or number in outputs:
            draft = Draft(editor, graph.producers.get(number, _NO_PRODUCER))
            outputs.append(_copy(draft, number))
            operators += draft.operators
        else:
            outputs.append(number)
    if tuple(outputs) == graph.outputs:
        return graph
    return replace(editor.finished(operators), outputs=tuple(outputs))


def _copy(draft: Draft, number: int) -> int:
    editor, original = draft.editor, draft[number]
    twin = editor.tensor(original)
    source = copy.copy(draft[twin].source)
    source.name = original.source.name
    editor.tensors[twin] = replace(draft[twin], name=original.name, source=source)
    if not original.shape and original.dtype in _ORDERED_TYPES:  # Arm NN reshapes to no scalar
        return draft.elementwise("MAXIMUM", number, number, into=twin)
    if original.signature.count(-1) > 1:
        sizes = replace(original, dtype="int32", scales=(), zero_points=())
        shape = editor.tensor(sizes, (len(original.shape),))
        draft.add("SHAPE", [number], shape, schema.ShapeOptionsT(schema.TensorType.INT32))
        return draft.add("RESHAPE", [number, shape], twin)
    return draft.reshape(number, twin, original.signature)


def without_idle_subgraphs(graph: Graph) -> Graph:
    """Only the subgraphs that running the first can reach."""
    subgraphs = (graph, *graph.others)
    reached = [0]
    for position in reached:
        calls = (each for op in subgraphs[position].operators for each in _calls(op).values())
        called = {number for numbers in calls for number in numbers}
        reached += called.intersection(range(len(subgraphs))).difference(reached)
    if len(reached) == len(subgraphs):
        return graph
    numbers = {old: new for new, old in enumerate(sorted(reached))}
    main, *others = (
        replace(each, operators=tuple(_renumbered(op, numbers) for op in each.operators))
        for each in (subgraphs[old] for old in numbers)
    )
    return replace(main, others=tuple(others))


def _calls(op: Operator) -> dict[str, list[int]]:
    """The subgraphs that `op` calls, by the field of its options that names them."""
    options = op.source.builtinOptions or op.source.builtinOptions2
    return {
        field: [value] if isinstance(value, int) else list(map(int, value))
        for field, value in (vars(options) if options else {}).items()
        if field.endswith(_CALLS) and value is not None
    }


def _renumbered(op: Operator, numbers: Mapping[int, int]) -> Operator:
    for field, called in _calls(op).items():
        new = [numbers.get(old, old) for old in called]
        op = with_options(op, **{field: new if field.endswith("s") else new[0]})
    return op
