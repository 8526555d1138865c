"""Ordering a graph's operators so that those for Arm NN form few and long stretches."""

from collections.abc import Callable, Hashable, Iterator

from armnn_deploy.model.graph import Graph, Operator

Stretch = tuple[Operator, ...]


def in_stretches(
    graph: Graph, is_for_armnn: Callable[[Operator], bool]
) -> Iterator[Operator | Stretch]:
    """The working operators in an order that can run: TFLite's one by one, Arm NN's together."""
    waits_for = _dependencies(graph)

    def take_ready(*, for_armnn: bool) -> Iterator[Operator]:
        for op, earlier in list(waits_for.items()):  # the file's order is one that can run
            if is_for_armnn(op) == for_armnn and waits_for.keys().isdisjoint(earlier):
                del waits_for[op]
                yield op

    while waits_for:
        yield from take_ready(for_armnn=False)
        if stretch := tuple(take_ready(for_armnn=True)):
            yield stretch


def _dependencies(graph: Graph) -> dict[Operator, set[Operator]]:
    """Beside the flow of tensors, what works on one variable keeps its order."""
    waits_for: dict[Operator, set[Operator]] = {}
    last_user: dict[Hashable, Operator] = {}
    for op in graph.working_operators:
        earlier = {graph.producers[n] for n in op.inputs if n in graph.producers} & waits_for.keys()
        if op in graph.stateful_operators or op.custom:
            variable = _variable_of(graph, op)
            earlier |= {
                it for key, it in last_user.items() if variable is None or key in (variable, None)
            }
            last_user[variable] = op
        waits_for[op] = earlier
    return waits_for


def _variable_of(graph: Graph, op: Operator) -> Hashable:
    """None where it may be any."""
    is_access = op.name in ("READ_VARIABLE", "ASSIGN_VARIABLE")
    handle = graph.producers.get(op.inputs[0]) if is_access else op
    if handle and handle.name == "VAR_HANDLE":
        return handle.options.get("container", b""), handle.options.get("shared_name", b"")
    return None
