"""Which operators of a model go to TFLite's kernels from the start, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from armnn_deploy.check.layers import attributed, layers_by_operator
from armnn_deploy.libraries.pinned.optimised import refusals
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.deployment import adapted
from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.handover import better_on_tflite
from armnn_deploy.model.outlook import left_to_tflite

_NOT_WORTH_IT = "handing it to Arm NN would cost more than it gains"


def first_placement(model: Graph, runner: Runner) -> dict[Operator, str]:
    """Empty where the first backend takes the whole model, once it is rewritten."""
    graphs = [model, *map(model.subgraph, model.called_by(model.operators))]
    reasons: dict[Operator, str] = {}
    for graph in graphs:
        reasons |= left_to_tflite(graph)
        reasons |= _passed_over(
            graph, [op for op in graph.working_operators if op not in reasons], runner
        )
    for graph in graphs if reasons else ():
        reasons |= dict.fromkeys(better_on_tflite(graph, reasons.keys()), _NOT_WORTH_IT)
    return reasons


def _passed_over(
    graph: Graph, operators: Sequence[Operator], runner: Runner
) -> Iterator[tuple[Operator, str]]:
    """Those that Arm NN refuses to load, or gives to another backend than the first."""
    if not operators:
        return
    first, part = runner.backends[0], graph.part(operators)
    deployment = adapted(part, {})
    asked = replace(runner, backends=tuple(dict.fromkeys((first, "CpuRef"))))
    run = asked.run(deployment.content, (), timeout=120, load_only=True)
    if run.failure and len(operators) > 1:
        middle = len(operators) // 2
        for half in (operators[:middle], operators[middle:]):
            yield from _passed_over(graph, half, runner)
    elif run.failure:
        yield operators[0], f"Arm NN {run.failure.message.splitlines()[0]}"
    else:
        placed = layers_by_operator(part, attributed(run.layers, deployment.layout))
        for op in operators:
            if slow := [layer for layer in placed.get(op, ()) if layer.backend != first]:
                said = sorted(refusals(slow, run.messages))
                yield op, said[0] if len(said) == 1 else f"not supported on {first}"
