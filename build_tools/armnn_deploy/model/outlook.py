"""What the file alone shows of where each operator will run, and in what form."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.model.armnn_limits import obstacle
from armnn_deploy.model.graph import Graph, Operator, node_label, some
from armnn_deploy.model.rewrites.editor import Editor
from armnn_deploy.model.rewrites.table import for_armnn, for_tflite


def left_to_tflite(graph: Graph) -> dict[Operator, str]:
    """The working operators that Arm NN cannot take, even rewritten, each with the reason."""
    editor, reasons = Editor(graph), {}
    for op in graph.working_operators:
        tensors = [graph.tensors[number] for number in (*op.inputs, *op.outputs)]
        if op.callees:
            reasons[op] = "Arm NN has no control flow"
        elif op in graph.stateful_operators:
            reasons[op] = "Arm NN keeps no state from one inference to the next"
        elif any(tensor.varies for tensor in tensors):
            reasons[op] = "a size is known only at run time"
        elif any(not it.size and it.data is None for it in tensors[-len(op.outputs) :]):
            reasons[op] = "Arm NN has no empty tensors"
        else:
            part = graph.part([op])
            made = [new for each in part.operators for new in for_armnn(editor, each).operators]
            alone = Graph(tuple(editor.tensors), tuple(made), part.inputs, part.outputs)
            reasons[op] = next(filter(None, (obstacle(alone, new) for new in made)), "")
    return {op: reason for op, reason in reasons.items() if reason}


def outlook(model: Graph) -> Iterator[Finding]:
    """For `inspect`. Whether a backend takes the types and sizes shows only in `check`."""
    rewrites, left = {}, dict[Operator, str]()
    for graph in map(model.subgraph, range(len(model.subgraphs))):
        editor = Editor(graph)
        left |= left_to_tflite(graph)
        for op in graph.operators:
            rewrites[op] = (for_tflite if op in left else for_armnn)(editor, op).reasons
    yield from rewrite_findings(rewrites)
    for reason, operators in by_reason({op: [why] for op, why in left.items()}).items():
        message = f"TFLite's own kernels will run {listed(operators)}: {reason}."
        yield Finding("tflite-kernel", Severity.NOTE, message, "", first_index(operators))


def rewrite_findings(rewrites: Mapping[Operator, Sequence[str]]) -> Iterator[Finding]:
    for reason, operators in by_reason(rewrites).items():
        message = f"{listed(operators)}: {reason}"
        yield Finding("operator-rewritten", Severity.NOTE, message, "", first_index(operators))


def listed(operators: Sequence[Operator]) -> str:
    """`ADD (operator 1, 4), GELU (operator 2 of subgraph 1)`, or `ADD for Sum (node 3 'skip')`"""
    alike = defaultdict(list)
    for op in operators:
        if op.origin:
            alike[f"{op.name} for {op.origin.op_type} (node", ""].append(node_label(op.origin))
        else:
            where = f" of subgraph {op.subgraph}" if op.subgraph else ""
            alike[f"{op.name} (operator", where].append(str(op.index))
    return ", ".join(f"{head} {some(it)}{where})" for (head, where), it in alike.items())


def first_index(operators: Sequence[Operator]) -> int | None:
    """A finding's `operator` is one of the main graph."""
    return next((op.number for op in operators if op.origin or not op.subgraph), None)


def by_reason(reasons: Mapping[Operator, Sequence[str]]) -> dict[str, list[Operator]]:
    grouped = defaultdict(list)
    for op, each in reasons.items():
        for reason in each:
            grouped[reason].append(op)
    return grouped
