"""What a model that is right on its samples must still pass: edge values, and other threads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from armnn_deploy.check import samples
from armnn_deploy.check.comparison import Comparer, Comparison
from armnn_deploy.check.edge_values import edge_values
from armnn_deploy.check.layers import absent_tensors, in_armnn, layers_by_operator
from armnn_deploy.check.tracing import Tracer
from armnn_deploy.libraries.pinned.parser import parser_support
from armnn_deploy.link.runner import Run
from armnn_deploy.model.deployment import TFLITE
from armnn_deploy.model.graph import Graph, Operator, Tensor, Values, side_by_side
from armnn_deploy.model.litert import RefusedError

_FEW_VALUES = 128
_ENOUGH_VALUES = 256
_MOST_SAMPLES = 36


def settle(tracer: Tracer) -> tuple[Comparison, dict[int, Run]]:
    """The model under the moves that all trials need, and its runs on one thread and on several.

    A pruned program must repeat those runs exactly. There are none if one of them fails.
    """
    while True:
        final = tracer.trace()
        placement = dict(tracer.placement)
        if not final.failure:
            final = _on_edge_values(tracer, final)
        if tracer.placement != placement and not final.failure:
            continue
        runs = _runs(tracer, final)
        if not final.failure:
            final = _on_other_threads(tracer, final, runs)
        if final.failure or tracer.placement == placement:
            return final, {} if any(run.failure for run in runs.values()) else runs


def settle_subgraphs(tracer: Tracer) -> None:
    """Arm NN's share of each loop and branch, as a model of its own: no sample may reach it."""
    for number in tracer.graph.called_by(tracer.graph.operators):
        graph = tracer.graph.subgraph(number)
        share = [
            op for op in graph.working_operators if not op.callees and op not in tracer.placement
        ]
        if not share:
            continue
        part = graph.part(share)
        known, objections = samples.reference_values(part, None, tracer.comparer.reference)
        inner = Tracer(replace(tracer.comparer, known=known), part)
        if objections or settle(inner)[0].failure:
            tracer.placement |= dict.fromkeys(share, TFLITE)
        else:
            tracer.placement |= inner.placement
            tracer.faults += inner.faults


def _runs(tracer: Tracer, final: Comparison) -> dict[int, Run]:
    comparer, runs = tracer.comparer, {}
    for threads in (1, max(2, comparer.runner.threads)) if not final.run.failure else ():
        is_known = threads == comparer.runner.threads and not final.failure
        runs[threads] = (
            final.run if is_known else comparer.run(final.graph, tracer.placement, threads)
        )
    return runs


def _on_other_threads(tracer: Tracer, final: Comparison, runs: Mapping[int, Run]) -> Comparison:
    for threads, run in runs.items():
        if run.failure or run.outputs != final.run.outputs:
            runner = replace(tracer.comparer.runner, threads=threads)
            comparer = replace(tracer.comparer, runner=runner)
            when = f"on {threads} thread{'s' * (threads > 1)}"
            if failure := tracer.trace_variant(comparer, final.graph, run, when).failure:
                return replace(final, failure=failure)
    return final


def _on_edge_values(tracer: Tracer, final: Comparison) -> Comparison:
    if not final.outputs:
        return final
    few: list[Graph] = []
    many: list[Graph] = []
    for unit in _units(tracer.comparer, final):
        (few if _size(unit) <= _FEW_VALUES else many).append(unit)
    for units in filter(None, (few, many)):
        alone = _side_by_side(tracer, units, _sample_count(final.graph, units))
        if alone and alone.failure:
            wrong = {op.index: it for op, it in alone.own_errors.items() if it.of_allowance > 1}
            errors = {op: wrong.get(op.index, it) for op, it in final.own_errors.items()}
            return replace(final, failure=alone.failure, own_errors=errors)
    return final


def _size(unit: Graph) -> int:
    return max(unit.tensors[number].size for number in unit.inputs)


def _sample_count(graph: Graph, units: Sequence[Graph]) -> int:
    """Enough for the smallest of the units; and no more, if they are most of the model's work."""
    needed = min(-(-_ENOUGH_VALUES // min(map(_size, units))), _MOST_SAMPLES)
    is_cheap = 2 * sum(unit.total_work for unit in units) < graph.total_work
    return max(needed, samples.seeded_count(graph) if is_cheap else 1)


def _units(comparer: Comparer, final: Comparison) -> Iterator[Graph]:
    """The operators, or fused groups of them, that other inputs can take down other paths."""
    graph = final.graph
    hidden = absent_tensors(graph, final.run.layers)
    running = layers_by_operator(graph, final.run.layers).keys() - graph.shape_arithmetic
    armnns = layers_by_operator(graph, in_armnn(final.run.layers))
    for op in graph.working_operators:
        if op in running and hidden.isdisjoint(op.outputs):
            group = (op, *graph.ancestors(op.inputs, hidden))
            unit = replace(comparer.part(graph, group), outputs=op.outputs)
            tensors = (unit.tensors[number] for number in (*unit.inputs, *unit.outputs))
            is_plain = unit.inputs and all(map(_has_extremes, tensors))
            if is_plain and all(
                _has_edges(graph, it, op in armnns) for it in unit.working_operators
            ):
                yield unit


def _has_extremes(tensor: Tensor) -> bool:
    return tensor.is_array and tensor.size > 0 and tensor.dtype in parser_support().tensor_types


def _has_edges(graph: Graph, op: Operator, is_in_armnn: bool) -> bool:
    """The domains of TFLite's further operators are not known here."""
    is_known = is_in_armnn or op.name in parser_support().operators
    return is_known and not (op.custom or op.is_weighted or op in graph.stateful_operators)


def _with_edge_values(
    comparer: Comparer, units: Sequence[Graph], count: int
) -> tuple[Graph, Values]:
    """One model of the `units`, and its tensors as LiteRT computes them from edge values."""
    graph = side_by_side(units)
    drawn = (
        edge_values(unit, comparer.inputs_of(unit), count, seed).values()
        for seed, unit in enumerate(units)
    )
    inputs = dict(zip(graph.inputs, (values for each in drawn for values in each), strict=True))
    return graph, inputs | comparer.reference.run(graph.tapped(), inputs)


def _side_by_side(tracer: Tracer, units: Sequence[Graph], count: int) -> Comparison | None:
    if not units:
        return None
    try:
        graph, known = _with_edge_values(tracer.comparer, units, count)
    except RefusedError:
        if len(units) == 1:  # LiteRT defines less than the operator's domain suggests
            return None
        halves = (units[: len(units) // 2], units[len(units) // 2 :])
        found = (_side_by_side(tracer, half, count) for half in halves)
        return next((it for it in found if it and it.failure), None)
    comparer = replace(tracer.comparer, known=known)
    run = comparer.run(graph, tracer.placement_in(graph))
    if run.failure:
        # What fails on its usual inputs too does so only because it was cut out of the model.
        sound = [it for it in units if not tracer.comparer.run(it, tracer.placement).failure]
        if len(sound) < len(units):
            return _side_by_side(tracer, sound, count)
    when = "on extreme inputs that the samples did not reach"
    return tracer.trace_variant(comparer, graph, run, when)
