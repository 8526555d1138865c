"""Working out ahead all that depends only on constants and fixed shapes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from armnn_deploy.model.generated_inputs import STYLES, drawn
from armnn_deploy.model.graph import NUMERIC_TYPES, Array, Graph, Operator, Tensor, Values
from armnn_deploy.model.litert import LiteRt, RefusedError, foreign_operators
from armnn_deploy.model.rewrites.draft import stored_values

# The positions of the operands whose values decide the shape of an operator's result.
_SIZED_BY: Mapping[str, Sequence[int]] = {
    name: positions
    for positions, names in {
        (0,): "FILL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM SPLIT TRANSPOSE_CONV UNIQUE WHERE "
        "CONV_3D_TRANSPOSE",
        (1,): "ARG_MAX ARG_MIN BROADCAST_TO EXPAND_DIMS MEAN MIRROR_PAD MULTINOMIAL ONE_HOT PAD "
        "PADV2 REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD RESHAPE RESIZE_BILINEAR "
        "RESIZE_NEAREST_NEIGHBOR RFFT2D SEGMENT_SUM SPARSE_TO_DENSE SUM TILE TOPK_V2 TRANSPOSE",
        (2,): "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND UNSORTED_SEGMENT_MAX "
        "UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM EMBEDDING_LOOKUP_SPARSE",
        (1, 2): "BATCH_TO_SPACE_ND SLICE SPACE_TO_BATCH_ND SPLIT_V",
        (0, 1, 2): "RANGE SKIP_GRAM",
        (1, 2, 3): "STRIDED_SLICE",
    }.items()
    for name in names.split()
}


def runnable(graph: Graph) -> Graph:
    """As LiteRT takes it: without negative sizes, and without the operators that it lacks."""
    placeholders = {
        number: replace(tensor, shape=tuple(max(size, 1) for size in tensor.shape))
        for number, tensor in graph.used.items()
        if number in graph.producers and min(tensor.shape, default=0) < 0
    }
    graph = graph.with_tensors(placeholders) if placeholders else graph
    return graph.without(foreign_operators(graph))


def folded(graph: Graph) -> Graph:
    """Every tensor has the shape that it has in LiteRT, or `varies`. Its number is unchanged.

    Raises RefusedError if LiteRT cannot run the model.
    """
    with LiteRt() as reference:
        return _Folder(graph, reference).whole()


class _Folder:
    def __init__(self, model: Graph, reference: LiteRt) -> None:
        self._model, self._reference = model, reference
        self._calls = Counter(
            n for it in model.subgraphs for op in it.operators for n in op.callees
        )
        self._has_open_batch = any(model.tensors[n].signature[:1] == (-1,) for n in model.inputs)
        self._folded: dict[int, Graph] = {}

    def whole(self) -> Graph:
        main = self._fold(self._model, self._first_result(runnable(self._model)))
        others = (
            self._folded.get(number) or _varying(graph)
            for number, graph in enumerate(self._model.others, start=1)
        )
        return replace(main, others=tuple(replace(graph, others=()) for graph in others))

    def _first_result(self, graph: Graph) -> Values:
        refusals = []
        for style in range(len(STYLES)):
            try:
                return self._all_values(graph, drawn(graph, style))
            except RefusedError as refusal:  # perhaps only an index out of range
                refusals.append(refusal)
        raise refusals[0]

    def _all_values(self, graph: Graph, inputs: Values) -> Values:
        unmarked = {n: replace(it, varies=False) for n, it in graph.used.items() if it.varies}
        graph = graph.with_tensors(unmarked)
        arrays = tuple(n for n in graph.producers if graph.tensors[n].is_array)
        return inputs | self._reference.run(replace(graph, outputs=arrays), inputs)

    def _fold(self, graph: Graph, values: Values) -> Graph:
        tensors, known = list(graph.tensors), {*graph.constants}
        foreign = foreign_operators(graph)
        for op in graph.operators:
            if op.name in ("SHAPE", "RANK"):
                is_known = not tensors[op.inputs[0]].varies
            else:
                is_pure = op not in graph.stateful_operators and op not in foreign
                is_known = is_pure and bool(op.inputs) and known.issuperset(op.inputs)
            known = known | {*op.outputs} if is_known else known - {*op.outputs}
            found = _varying_outputs(op, tensors, known, values, self._has_open_batch)
            varying = set() if is_known else {*found}
            for number in op.outputs:
                if number in varying:
                    tensors[number] = replace(tensors[number], varies=True)
                elif number in values:
                    shape = values[number].shape[1:]
                    tensors[number] = replace(tensors[number], shape=shape, signature=())
            if op.callees:
                self._fold_callees(op, tensors, values)

        gone = [op for op in graph.operators if _can_go(graph, op, known, values)]
        for number in (number for op in gone for number in op.outputs):
            tensors[number] = replace(tensors[number], data=memoryview(values[number].tobytes()))
        remaining = [op for op in graph.operators if op not in gone]
        read = {*graph.outputs, *(number for op in remaining for number in op.inputs)}
        remaining = [op for op in remaining if not _unpacks(graph, op) or op.outputs[0] in read]
        return replace(graph, tensors=tuple(tensors), operators=tuple(remaining))

    def _fold_callees(self, op: Operator, tensors: Sequence[Tensor], values: Values) -> None:
        """Each runs alone on what it is first given. One that cannot is left as it is."""
        operands = op.inputs[1:] if op.name == "IF" else op.inputs
        stored = {n: _stored(tensors[n]) for n in operands if n not in values}
        given = [(stored | values).get(n) for n in operands]
        for number in op.callees:
            graph = self._model.subgraph(number)
            if self._calls[number] > 1 or len(graph.inputs) != len(given):
                continue
            inputs = {n: it for n, it in zip(graph.inputs, given, strict=True) if it is not None}
            if len(inputs) < len(graph.inputs):
                continue
            # What a loop carries has a fixed shape only if it also ends with that.
            ends = op.outputs if op.name == "WHILE" else operands
            sized = {}
            for n, start, end in zip(graph.inputs, operands, ends, strict=True):
                first, last = tensors[start], tensors[end]
                varies = first.varies or last.varies or first.shape != last.shape
                signature = graph.tensors[n].signature if varies else ()
                sized[n] = replace(
                    graph.tensors[n], shape=inputs[n].shape[1:], signature=signature, varies=varies
                )
            graph = graph.with_tensors(sized)
            if not foreign_operators(graph):
                with suppress(RefusedError):
                    results = self._all_values(runnable(graph), inputs)
                    self._folded[number] = self._fold(graph, results)


def _sizing_operands(op: Operator) -> set[int]:
    return {op.operands[n] for n in _SIZED_BY.get(op.name, ()) if n < len(op.operands)} - {-1}


def _varying_outputs(
    op: Operator, tensors: Sequence[Tensor], known: set[int], values: Values, has_open_batch: bool
) -> Iterator[int]:
    """`has_open_batch` is of the model's inputs: such a batch is fixed, wherever it reaches."""
    by_values = not known.issuperset(_sizing_operands(op))
    by_inputs = [tensors[number] for number in op.inputs if tensors[number].varies]
    by_others = bool(op.callees) or op.name == "READ_VARIABLE"
    for number in op.outputs:
        tensor = tensors[number]
        as_stored = number in values and values[number].shape[1:] == tensor.shape
        is_open = -1 in tensor.signature[has_open_batch and not by_inputs :]
        # An exporter that marks what is open has also worked out where that ends.
        is_closed = as_stored and not is_open and all(-1 in it.signature for it in by_inputs)
        if by_values or ((by_inputs or by_others) and not is_closed):
            yield number


def _unpacks(graph: Graph, op: Operator) -> bool:
    """Both runtimes do that once, at the start, and the file stays small."""
    return op.name == "DEQUANTIZE" and op.inputs[0] in graph.constants


def _can_go(graph: Graph, op: Operator, known: set[int], values: Values) -> bool:
    has_values = all(n in known and n in values and values[n].size for n in op.outputs)
    stays = _unpacks(graph, op) or not {*op.outputs}.isdisjoint(graph.outputs)
    return bool(op.outputs) and has_values and not stays


def _stored(tensor: Tensor) -> Array | None:
    if tensor.data is None or tensor.dtype not in NUMERIC_TYPES or tensor.source.sparsity:
        return None
    return stored_values(tensor)[np.newaxis]


def _varying(graph: Graph) -> Graph:
    """A subgraph that could not be run alone: only what its exporter calls fixed is that."""
    is_open = any(-1 in tensor.signature for tensor in graph.used.values())
    loose = {*graph.inputs, *graph.producers} if is_open else set()
    for op in graph.operators:
        if not loose.isdisjoint(op.inputs) or not graph.constants >= _sizing_operands(op):
            loose.update(op.outputs)
    return graph.with_tensors({n: replace(graph.tensors[n], varies=True) for n in loose})
