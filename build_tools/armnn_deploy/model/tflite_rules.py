"""What can be said against a TFLite model without running it."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.libraries.pinned.parser import parser_support
from armnn_deploy.model import tflite
from armnn_deploy.model.dimensions import loose_dimensions, shape_option
from armnn_deploy.model.graph import Graph, Operator, Tensor, some

MODEL_AT_FAULT = ("bad-dimension", "broken-graph")
_ACCELERATORS = {"edgetpu-custom-op": "an Edge TPU", "ethos-u": "an Ethos-U NPU"}
# For these the parser makes a missing parameter up, which samples may happen to agree with.
_GUESSING = ("PAD", "PADV2", "SLICE", "TRANSPOSE_CONV")
_REWRITE = "Express it with other operators and export again, or cut the model before it."
_STATE = "Export the state as ordinary inputs and outputs, and carry it in the application."
_LOOPS = "Export without control flow; for a Keras RNN set unroll=True or a fixed batch size."
_NEWER = "Later releases of Arm NN parse it."
_ADVICE = {
    "BROADCAST_TO": f"{_NEWER} Or leave the broadcast to the operator that follows.",
    "GELU": f"{_NEWER} Or write it out with TANH, MUL and ADD before the export.",
    "DENSIFY": "Export without the sparsity optimisation.",
    "LSTM": "Export it as UNIDIRECTIONAL_SEQUENCE_LSTM, or unrolled.",
    "SVDF": "Export it as the FULLY_CONNECTED and DEPTHWISE_CONV_2D that it stands for.",
    **dict.fromkeys(("WHILE", "IF"), _LOOPS),
    **dict.fromkeys(("CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"), _STATE),
}


def review(graph: Graph) -> list[Finding]:
    rules = (
        _wiring,
        loose_dimensions,
        _subgraphs,
        _operators,
        _parameters,
        _types,
        _storage,
        _state,
    )
    findings = (finding for rule in rules for finding in rule(graph))
    return sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR)


def _error(
    rule: str, message: str, fix: str, op: Operator | None = None, tensor: Tensor | None = None
) -> Finding:
    index, name = op.index if op else None, tensor.name if tensor else None
    return Finding(rule, Severity.ERROR, message, fix, index, name)


def _wiring(graph: Graph) -> Iterator[Finding]:
    fix = "The exporter or an editing tool broke the graph. Export it again."
    if not graph.outputs:
        yield _error("broken-graph", "The model has no outputs.", fix)
    for number, count in Counter(graph.outputs).items():
        if count > 1:
            tensor, source = graph.tensors[number], graph.producers.get(number)
            named = f"'{tensor.name}'" + (f", from {source}," if source else "")
            message = f"{named} is {count} of the outputs; Arm NN takes a tensor once."
            yield _error("repeated-output", message, "Export it as one output.", tensor=tensor)
    ready = {*graph.inputs}
    for op in (*graph.operators, None):
        for number in op.inputs if op else graph.outputs:
            tensor = graph.tensors[number]
            if number not in ready and tensor.data is None and not tensor.variable and tensor.size:
                reader = op or "the model's output"
                message = f"Nothing computes tensor '{tensor.name}' before {reader} reads it."
                yield _error("broken-graph", message, fix, op, tensor)
        ready.update(op.outputs if op else ())


def _subgraphs(graph: Graph) -> Iterator[Finding]:
    if graph.others:
        yield _error(
            "several-subgraphs",
            f"The model has {len(graph.others) + 1} subgraphs, and Arm NN takes one.",
            f"They come from control flow, state or several signatures. {_LOOPS} {_STATE}",
        )


def _operators(graph: Graph) -> Iterator[Finding]:
    support = parser_support()
    for position, subgraph in enumerate((graph, *graph.others)):
        lacking = defaultdict(list)
        for op in subgraph.operators:
            if op.name not in (support.custom_operators if op.custom else support.operators):
                lacking[op.name].append(op)
        for ops in lacking.values():
            where = f"operator{'s' * (len(ops) > 1)} {some([op.index for op in ops])}"
            where += f" of subgraph {position}" if position else ""
            rule, message, fix = _lacking(subgraph, ops[0], where)
            yield _error(rule, message, fix, None if position else ops[0])


def _lacking(graph: Graph, op: Operator, where: str) -> tuple[str, str, str]:
    if op.name in _ACCELERATORS:
        return (
            "compiled-for-accelerator",
            f"The model is already compiled for {_ACCELERATORS[op.name]}: {op.name}, {where}.",
            "Use the .tflite file from before that compiler ran.",
        )
    if op.custom and op.name.startswith("Flex"):
        return (
            "flex-operator",
            f"{op.name} ({where}) is a Flex operator, which needs TensorFlow itself.",
            "Export without SELECT_TF_OPS, and do that step in the application.",
        )
    if op.custom:
        message = f"{op.name} ({where}) is a custom operator that Arm NN lacks."
        return "custom-operator", message, _REWRITE
    fix = _ADVICE.get(op.name, _REWRITE)
    if op in graph.shape_arithmetic:
        fix = "It only computes sizes. With --input-shape it is worked out ahead and removed."
    message = f"Arm NN {parser_support().release} lacks {op.name} ({where})."
    return "unsupported-operator", message, fix


def _parameters(graph: Graph) -> Iterator[Finding]:
    support = parser_support()
    for op in graph.operators:
        activation = op.options.get("fused_activation_function", "NONE")
        if op.name in support.operators and activation not in support.fused_activations:
            yield _error(
                "unsupported-activation",
                f"Arm NN lacks the activation {activation}, which is fused into {op}.",
                f"Use one of {some(support.fused_activations)}.",
                op,
            )
        depths = [size for tensor in op.inputs[:2] for size in graph.tensors[tensor].shape[3:]]
        if op.name == "CONV_2D" and len(depths) == 2 and depths[0] > depths[1]:
            yield _error(
                "grouped-convolution",
                f"Arm NN lacks grouped convolutions, and {op} is one.",
                "Export it as a SPLIT, one CONV_2D for each group, and a CONCATENATION.",
                op,
            )
        for position in support.constant_operands.get(op.name, ()):
            if position < len(op.inputs) and graph.tensors[op.inputs[position]].data is None:
                tensor = graph.tensors[op.inputs[position]]
                is_guessed = op.name in _GUESSING and _follows_inputs(graph, op.inputs[position])
                yield Finding(
                    "computed-parameter",
                    Severity.ERROR if is_guessed else Severity.WARNING,
                    f"Arm NN reads '{tensor.name}' for {op} while it parses, but the model "
                    "computes it only as it runs.",
                    "If it depends on sizes alone, --input-shape turns it into a constant.",
                    op.index,
                    tensor.name,
                )


def _follows_inputs(graph: Graph, tensor: int) -> bool:
    is_size = graph.producers.get(tensor) in graph.shape_arithmetic
    return not is_size and tensor not in graph.constants


def _types(graph: Graph) -> Iterator[Finding]:
    support = parser_support()
    lacking, deep = defaultdict(list), []
    for tensor in graph.used.values():
        if tensor.dtype not in support.tensor_types:
            lacking[tensor.dtype].append(tensor)
        if len(tensor.shape) > support.max_dimensions:
            deep.append(tensor)
    for dtype, tensors in lacking.items():
        yield _error(
            "unsupported-type",
            f"Arm NN lacks the type {dtype}, of {some([repr(t.name) for t in tensors], 3)}.",
            f"Export with types from: {', '.join(support.tensor_types)}.",
            tensor=tensors[0],
        )
    if deep:
        yield _error(
            "too-many-dimensions",
            f"Arm NN takes at most {support.max_dimensions} dimensions, fewer than has "
            f"{some([f'{t.name!r} {t}' for t in deep], 3)}.",
            "Merge neighbouring axes before the export.",
            tensor=deep[0],
        )


def _storage(graph: Graph) -> Iterator[Finding]:
    if graph.original and tflite.keeps_weights_outside(graph.original):
        options = " ".join(shape_option(graph.tensors[number]) for number in graph.inputs)
        yield _error(
            "external-weights",
            "The weights are stored after the FlatBuffer, where Arm NN does not look.",
            f"Pass {options}: that writes the model anew, with its weights inside.",
        )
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


def _state(graph: Graph) -> Iterator[Finding]:
    for op in graph.operators:
        if op.name in parser_support().operators and any(
            graph.tensors[tensor].variable for tensor in op.inputs
        ):
            yield Finding(
                "state-not-kept",
                Severity.WARNING,
                f"LiteRT carries the state of {op} from one inference to the next; Arm NN does "
                "not. Each inference is checked as a first one.",
                f"Nothing, if every input is a whole sequence. Otherwise: {_STATE}",
                op.index,
            )
