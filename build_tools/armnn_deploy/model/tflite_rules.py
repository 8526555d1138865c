"""What keeps a TFLite model from shipping, as far as its file shows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model.dimensions import loose_dimensions
from armnn_deploy.model.graph import NUMERIC_TYPES, Graph, Operator, Tensor, some
from armnn_deploy.model.litert import foreign_operators
from armnn_deploy.model.outlook import first_index, listed

MODEL_AT_FAULT = ("bad-dimension", "broken-graph")
_ACCELERATORS = {"edgetpu-custom-op": "an Edge TPU", "ethos-u": "an Ethos-U NPU"}
_REWRITE = "Express it with other operators and export again, or cut the model before it."


def review(graph: Graph, own_operators: Collection[str]) -> list[Finding]:
    """`graph` has been folded, where that is needed and possible."""
    findings = (
        *faults_of_the_file(graph, own_operators),
        *loose_dimensions(graph),
        *_newer_operators(graph),
        *_newer_types(graph),
        *_quantization(graph),
    )
    return sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR)


def faults_of_the_file(graph: Graph, own_operators: Collection[str]) -> list[Finding]:
    """The errors that no folding can mend."""
    return [*_wiring(graph), *_custom_operators(graph, own_operators), *_interface(graph)]


def _error(
    rule: str, message: str, fix: str, op: Operator | None = None, tensor: Tensor | None = None
) -> Finding:
    index, name = op.number if op else None, tensor.name if tensor else None
    return Finding(rule, Severity.ERROR, message, fix, index, name)


def _wiring(graph: Graph) -> Iterator[Finding]:
    fix = "The exporter or an editing tool broke the graph. Export it again."
    if not graph.outputs:
        yield _error("broken-graph", "The model has no outputs.", fix)
    ready = {*graph.inputs}
    for op in (*graph.operators, None):
        for number in op.inputs if op else graph.outputs:
            tensor = graph.tensors[number]
            if number not in ready and tensor.data is None and not tensor.variable and tensor.size:
                reader = op or "the model's output"
                message = f"Nothing computes tensor '{tensor.name}' before {reader} reads it."
                yield _error("broken-graph", message, fix, op, tensor)
        ready.update(op.outputs if op else ())


def _by_name(operators: Iterable[Operator]) -> Iterable[list[Operator]]:
    grouped = defaultdict(list)
    for op in operators:
        grouped[op.name].append(op)
    return grouped.values()


def _custom_operators(graph: Graph, own_operators: Collection[str]) -> Iterator[Finding]:
    foreign = (op for each in graph.subgraphs for op in foreign_operators(each))
    for ops in _by_name(op for op in foreign if op.name not in own_operators):
        rule, message, fix = _lacking(ops[0].name, listed(ops))
        yield Finding(rule, Severity.ERROR, message, fix, first_index(ops))


def _lacking(name: str, operators: str) -> tuple[str, str, str]:
    if name in _ACCELERATORS:
        return (
            "compiled-for-accelerator",
            f"The model is already compiled for {_ACCELERATORS[name]}: {operators}.",
            "Use the .tflite file from before that compiler ran.",
        )
    if name == "ArmNN":
        return (
            "already-deployed",
            f"armnn-deploy wrote this file, and has folded parts of it into {operators}.",
            "Use the .tflite file that it was made from.",
        )
    if name.startswith("Flex"):
        return (
            "flex-operator",
            f"{operators} is a Flex operator, which needs TensorFlow itself.",
            "Export without SELECT_TF_OPS, and do that step in the application.",
        )
    return (
        "custom-operator",
        f"{operators} is a custom operator that neither Arm NN nor TFLite has.",
        f"If you have its kernel, name that under `own_operators` in a project. {_REWRITE}",
    )


def _interface(graph: Graph) -> Iterator[Finding]:
    for tensor in (graph.tensors[number] for number in (*graph.inputs, *graph.outputs)):
        if tensor.dtype not in NUMERIC_TYPES:
            yield _error(
                "unsupported-type",
                f"'{tensor.name}' has the type {tensor.dtype}; inputs and outputs must be numbers.",
                "Cut the model there, and do that step in the application.",
                tensor=tensor,
            )


def _newer_operators(graph: Graph) -> Iterator[Finding]:
    support = interpreter_support()
    everywhere = (op for each in graph.subgraphs for op in each.operators)
    for ops in _by_name(
        op for op in everywhere if not op.custom and op.name not in support.kernels
    ):
        message = f"Neither Arm NN nor TFLite {support.release} has {listed(ops)}."
        yield Finding("unsupported-operator", Severity.ERROR, message, _REWRITE, first_index(ops))


def _newer_types(graph: Graph) -> Iterator[Finding]:
    support, lacking = interpreter_support(), defaultdict(list)
    for each in graph.subgraphs:
        for number, tensor in each.used.items():
            is_port = each is graph and number in (*graph.inputs, *graph.outputs)
            if tensor.dtype not in support.tensor_types and not is_port:
                lacking[tensor.dtype].append(tensor)
    for dtype, tensors in lacking.items():
        yield _error(
            "unsupported-type",
            f"Neither Arm NN nor TFLite {support.release} has the type {dtype}, of "
            f"{some([repr(t.name) for t in tensors], 3)}.",
            "Export with float32, float16 or integers of 4, 8 or 16 bits.",
            tensor=tensors[0],
        )


def _quantization(graph: Graph) -> Iterator[Finding]:
    astray = [
        tensor
        for tensor in graph.used.values()
        if len(tensor.scales) > 1
        and tensor.shape[tensor.quantized_axis :][:1] != (len(tensor.scales),)
    ]
    if astray:
        yield Finding(
            "bad-quantization",
            Severity.WARNING,
            f"The scales of {some([repr(t.name) for t in astray], 2)} do not fit the axis that "
            "they are said to run along. LiteRT refuses such a file.",
            "Export it again with a current converter.",
            tensor=astray[0].name,
        )
