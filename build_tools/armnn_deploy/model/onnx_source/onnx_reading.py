"""From an ONNX file to its conversion, or to all that keeps it from having one."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.model import onnx_file, tflite
from armnn_deploy.model.generated_inputs import STYLES
from armnn_deploy.model.graph import NUMERIC_TYPES, Graph, Shape, Tensor, node_label
from armnn_deploy.model.inspection_report import TensorSpec
from armnn_deploy.model.litert import RefusedError
from armnn_deploy.model.onnx_conversion import converting
from armnn_deploy.model.onnx_conversion.nodes.catalogue import ENTRIES
from armnn_deploy.model.onnx_conversion.provenance import Counterpart, Node, UnsupportedNodesError
from armnn_deploy.model.onnx_source import input_sizes
from armnn_deploy.model.onnx_source.integer_inputs import meanings_of
from armnn_deploy.model.onnx_source.onnx_runtime import OnnxRuntime
from armnn_deploy.model.onnx_source.source import Source, conversion_fault

# What ONNX Runtime says of a sound file that it has no kernel for, or that is newer than itself.
_LACKING = re.compile(
    "not a registered|No Op registered|not find an implementation|official support|model IR version"
)


def read_onnx(
    path: Path, input_shapes: Mapping[str, Shape], shared_shapes: Mapping[str, Shape]
) -> tuple[Source, Graph, list[Finding]]:
    """With any finding there is no conversion, and the graph has nothing but the inputs."""
    model = onnx_file.load(path)
    data_files = onnx_file.load_weights(model, path)
    values = onnx_file.real_inputs(model)
    stored = [onnx_file.spec(value) for value in values]
    given = {it.name: shared_shapes[it.name] for it in stored if it.name in shared_shapes}
    given |= input_shapes
    input_sizes.require_fit(stored, given)
    inputs = input_sizes.sized(stored, given)
    shapes = input_sizes.fixed_shapes(inputs)
    input_sizes.require_fit(inputs, shapes)  # the file's own sizes may be too large, too
    source = Source(
        content=b"",
        nodes=tuple(Node(n, it.name, it.op_type) for n, it in enumerate(model.graph.node)),
        inputs=tuple(it.name for it in inputs),
        outputs=tuple(value.name for value in model.graph.output),
        data_files=data_files,
        has_given_shapes=bool(given),
        meanings={},
    )
    bare = _inputs_alone(inputs, shapes)
    findings = [*_interface(model, values, given), *input_sizes.open_dimensions(stored, inputs)]
    if findings:
        return source, bare, findings

    try:
        sizes = {it.name: math.prod(shapes[it.name]) for it in inputs if "float" not in it.type}
        source = replace(source, meanings=dict(meanings_of(model.graph, sizes)))
        conversion = converting.convert(model, shapes)
    except Exception as error:
        nodes = error.nodes if isinstance(error, UnsupportedNodesError) else ()
        refusal = ""
        if all(node.op_type in ENTRIES for node, _ in nodes):
            # ONNX Runtime tells a file or a shape that is at fault from what is lacking here.
            refusal = _refusal(replace(source, content=_for_reference(model, shapes, [])), bare)
        if refusal and not _LACKING.search(refusal):
            raise _unusable(path, refusal, has_given_shapes=bool(given)) from error
        if not nodes:
            raise
        return source, bare, list(_unsupported(nodes))

    graph = _with_origins(tflite.parse(conversion.content, "the conversion"), conversion)
    if difference := _other_interface(graph, bare, source):
        return source, bare, [conversion_fault(difference)]
    counterparts = _counterparts(model, source, graph, conversion)
    content = _for_reference(model, shapes, [it.name for it in counterparts.values()])
    return replace(source, content=content, counterparts=counterparts), graph, []


def _unsupported(nodes: Sequence[tuple[Node, str]]) -> Iterator[Finding]:
    alike = defaultdict(list)
    for node, reason in nodes:
        alike[node.op_type, reason].append(node)
    for (op_type, reason), group in alike.items():
        listed = ", ".join(map(node_label, group))
        yield Finding(
            "unsupported-operator",
            Severity.ERROR,
            f"{op_type} (node {listed}) cannot be converted: {reason.removesuffix('.')}.",
            "Express it with other operators and export again, or cut the model before it.",
            group[0].index,
        )


def _inputs_alone(inputs: Sequence[TensorSpec], shapes: Mapping[str, Shape]) -> Graph:
    tensors = tuple(
        Tensor(it.name, it.type, shapes.get(it.name, ()), (), (), (), 0, None, False, None)
        for it in inputs
    )
    return Graph(tensors, (), tuple(range(len(tensors))), ())


def _interface(model: Any, inputs: Sequence[Any], given: Mapping[str, Shape]) -> Iterator[Finding]:
    typed_outputs = (it for it in model.graph.output if it.type.WhichOneof("value"))
    for value in (*inputs, *typed_outputs):
        kind = (value.type.WhichOneof("value") or "undefined").removesuffix("_type")
        kind = onnx_file.spec(value).type if kind == "tensor" else kind
        is_input = value in inputs
        if kind not in NUMERIC_TYPES and (is_input or kind != "undefined"):
            yield Finding(
                "unsupported-type",
                Severity.ERROR,
                f"'{value.name}' has the type {kind}; inputs and outputs must be numbers.",
                "Cut the model there, and do that step in the application.",
                tensor=value.name,
            )
        elif is_input and not value.type.tensor_type.HasField("shape") and value.name not in given:
            option = input_sizes.shape_option(TensorSpec(value.name, kind, (1, -1, -1)))
            yield Finding(
                "open-dimension",
                Severity.ERROR,
                f"Input '{value.name}' has no shape in the file. Arm NN needs sizes.",
                f"Pass {option} with as many sizes as it has axes, or export with fixed sizes.",
                tensor=value.name,
            )


def _for_reference(model: Any, shapes: Mapping[str, Shape], taps: Sequence[str]) -> bytes:
    """Alters `model`: nothing else reads it after this."""
    onnx_file.set_input_shapes(model, shapes)
    outputs = {value.name for value in model.graph.output}
    for name in dict.fromkeys(taps):
        if name not in outputs:
            model.graph.output.add(name=name)
    return bytes(model.SerializeToString())


def _refusal(source: Source, graph: Graph) -> str:
    """Why ONNX Runtime runs the model on none of the styles of input; empty if it does."""
    refusals = []
    with OnnxRuntime(source, graph) as reference:
        for style in range(len(STYLES)):
            try:
                reference.run(source.outputs, source.drawn(graph, style))
            except RefusedError as refusal:
                refusals.append(str(refusal))
            else:
                return ""
    return refusals[0]


def _unusable(path: Path, refusal: str, *, has_given_shapes: bool) -> InputError:
    hint = "The file is damaged, or its exporter is at fault. Export or download it again."
    if has_given_shapes:
        hint = "The model may need other input shapes, such as multiples of its stride. "
        hint += "If not, the file is damaged: export or download it again."
    return InputError(f"{path} cannot be converted, and ONNX Runtime refuses it: {refusal}", hint)


def _with_origins(graph: Graph, conversion: converting.Conversion) -> Graph:
    """All that a loop or a branch runs belongs to the node of its call."""
    pairs = zip(graph.operators, conversion.origins, strict=True)
    operators = tuple(replace(op, origin=node) for op, node in pairs)
    callers = {number: op.origin for op in operators for number in graph.called_by([op])}
    others = tuple(
        replace(it, operators=tuple(replace(op, origin=callers.get(n)) for op in it.operators))
        for n, it in enumerate(graph.others, start=1)
    )
    return replace(graph, operators=operators, others=others)


def _other_interface(graph: Graph, bare: Graph, source: Source) -> str:
    def ports(of: Graph) -> list[str]:
        return [f"'{of.tensors[number].name}' {of.tensors[number]}" for number in of.inputs]

    outputs = [graph.tensors[number].name for number in graph.outputs]
    if ports(graph) != ports(bare):
        return f"Its inputs are {', '.join(ports(graph))}, not {', '.join(ports(bare))}."
    if tuple(outputs) != source.outputs:
        return f"Its outputs are {', '.join(outputs)}, not {', '.join(source.outputs)}."
    return ""


def _counterparts(
    model: Any, source: Source, graph: Graph, conversion: converting.Conversion
) -> dict[int, Counterpart]:
    """Those that ONNX Runtime can give out, and each output whatever the converter says of it."""
    writers = {
        name: node
        for node, written in zip(source.nodes, model.graph.node, strict=True)
        for name in written.output
    }
    found = {n: it for n, it in conversion.counterparts.items() if it.name in writers}
    for number, name in zip(graph.outputs, source.outputs, strict=True):
        if name in writers:
            found[number] = Counterpart(name, writers[name], None)
    return found
