"""Reading ONNX files, and cutting parts from them."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import is_inside
from armnn_deploy.model.formats import SIZE_LIMIT_MB, corrupt
from armnn_deploy.model.graph import Shape, shape_text
from armnn_deploy.model.inspection_report import TensorSpec

try:
    import onnx
    from google.protobuf.message import DecodeError
except ImportError as missing:
    raise InputError(
        "reading ONNX files needs the onnx package", "pip install 'armnn-deploy[onnx]'"
    ) from missing


def load(path: Path) -> Any:
    """Without its external data."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise corrupt(path, "it does not decode as ONNX") from error
    # The operator sets come after the graph, so a file cut between two fields lacks them.
    if not model.graph.output or not model.opset_import:
        raise corrupt(path, "it holds no graph, or names no operator set")
    graph = model.graph
    names = [value.name for value in (*graph.input, *graph.output, *graph.value_info)]
    names += [text for n in graph.node for text in (n.op_type, n.domain, *n.input, *n.output)]
    names += [it.name for it in (*graph.node, *graph.initializer)]
    if not all(isinstance(name, str) for name in names):
        raise corrupt(path, "a name is not text")
    return model


def load_weights(model: Any, path: Path) -> tuple[Path, ...]:
    """Takes in its external data, and returns the files that hold it."""
    files: dict[Path, None] = {}
    total = path.stat().st_size
    for tensor in _tensors_in(model):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            continue
        file, start, end = _extent(tensor, path)
        if (total := total + end - start) > SIZE_LIMIT_MB << 20:
            raise InputError(
                f"{path} and its external data are over the limit of {SIZE_LIMIT_MB} MB",
                "Arm NN holds several copies of the weights while it loads. Quantise the model.",
            )
        with file.open("rb") as stream:
            stream.seek(start)
            tensor.raw_data = stream.read(end - start)
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
        files[file] = None
    return tuple(files)


def _tensors_in(message: Any) -> Iterator[Any]:
    """At any depth: in attributes, subgraphs and functions too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for described, value in message.ListFields():
        if described.message_type and not isinstance(message, onnx.ValueInfoProto):
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors_in(inner)


def _extent(tensor: Any, path: Path) -> tuple[Path, int, int]:
    """The file with the data of `tensor`, and where in it they start and end."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location, start, length = (entries.get(key, "") for key in ("location", "offset", "length"))
    is_sound = all(isinstance(it, str) for it in (location, start, length)) and "\0" not in location
    if not (is_sound and location and re.fullmatch("[0-9]{0,19} [0-9]{0,19}", f"{start} {length}")):
        raise corrupt(path, f"it does not say where the external data of '{tensor.name}' are")
    file = path.parent / location
    subject = f"cannot read the weights of {path}: its external data, {location},"
    folder = os.path.realpath(path.parent)
    if not is_inside(location) or not Path(os.path.realpath(file)).is_relative_to(folder):
        raise InputError(
            f"{subject} lies outside the model's folder",
            "Keep the data beside the model, as a file and not a link to one, or save the model "
            "again as a single file.",
        )
    if not file.is_file():
        raise InputError(f"{subject} is missing", "Keep its data files beside it.")
    size, first = file.stat().st_size, int(start or 0)
    end = first + int(length) if length else size
    if not first <= end <= size:
        raise corrupt(file, f"it ends before the external data of '{tensor.name}' do")
    return file, first, end


def real_inputs(model: Any) -> list[Any]:
    """Old files list their weights as inputs, too."""
    weights = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in weights]


def spec(value: Any) -> TensorSpec:
    tensor = value.type.tensor_type
    names = {number: name.lower() for name, number in onnx.TensorProto.DataType.items()}
    name = names.get(tensor.elem_type, "undefined")
    shape = tuple(
        dim.dim_value if dim.HasField("dim_value") else str(dim.dim_param) or "?"
        for dim in tensor.shape.dim
    )
    return TensorSpec(value.name, {"float": "float32", "double": "float64"}.get(name, name), shape)


def set_input_shapes(model: Any, shapes: Mapping[str, Shape]) -> None:
    for value in real_inputs(model):
        if value.name in shapes:
            del value.type.tensor_type.shape.dim[:]
            for size in shapes[value.name]:
                value.type.tensor_type.shape.dim.add(dim_value=size)
    # What the file says of the other tensors held for the old sizes.
    del model.graph.value_info[:]
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")


def inferred(model: Any) -> tuple[dict[str, Any], list[str]]:
    """Each tensor's type and shape as far as they can be worked out, and the contradictions."""
    problems: list[str] = []
    for strict in (True, False):
        try:
            model = onnx.shape_inference.infer_shapes(model, strict_mode=strict, data_prop=True)
            break
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError) as e:
            problems = problems or str(e).strip().splitlines()
    graph = model.graph
    weights = [
        onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in graph.initializer
    ]
    values = (*weights, *graph.input, *graph.value_info, *graph.output)
    return {value.name: value for value in values}, problems


def reads(node: Any) -> Iterator[str]:
    """Its inputs, and what the bodies of a Loop or an If take from around them."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for body in (attribute.g, *attribute.graphs):
            yield from (name for inner in body.node for name in reads(inner))


class OnnxModel:
    """An ONNX model that parts can be cut from."""

    def __init__(self, file: Path | bytes) -> None:
        if isinstance(file, bytes):
            self._model = onnx.load_from_string(file)
        else:
            load_weights(model := load(file), file)
            self._model = model
        self._values, _ = inferred(self._model)
        self._nodes = list(self._model.graph.node)

    @property
    def operators(self) -> Sequence[int]:
        return [index for index, node in enumerate(self._nodes) if node.op_type != "Constant"]

    def describe(self, index: int) -> str:
        def typed(name: str) -> str:
            found = spec(self._value(name))
            return found.type + shape_text(found.shape)

        node = self._nodes[index]
        sides = (", ".join(map(typed, filter(None, side))) for side in (node.input, node.output))
        attributes = ", ".join(str(onnx.helper.printable_attribute(it)) for it in node.attribute)
        label = f"{node.op_type} '{node.name}'" if node.name else node.op_type
        return f"operator {index} ({label}): {' -> '.join(sides)}; {attributes}".rstrip("; ")

    def behind(self, tensor: str, given: Collection[str]) -> list[int]:
        """The nodes that compute `tensor` from the `given` ones."""
        wanted, found = {tensor}, []
        for index, node in reversed(list(enumerate(self._nodes))):
            if not wanted.isdisjoint(node.output):
                found.append(index)
                wanted.update(name for name in reads(node) if name not in given)
        return found[::-1]

    def _value(self, name: str) -> Any:
        # Nothing is known behind a custom operator; float is the likeliest.
        guess = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        return self._values.get(name, guess)

    def part(self, chosen: Sequence[int]) -> bytes:
        source, kept = self._model.graph, set(chosen)
        used = dict.fromkeys(name for index in chosen for name in reads(self._nodes[index]))
        nodes, wanted = [], {value.name for value in source.output}
        for index, node in enumerate(self._nodes):
            if index in kept or (node.op_type == "Constant" and used.keys() & node.output):
                nodes.append(node)
            else:
                wanted.update(reads(node))
        made = [name for node in nodes for name in node.output if name]
        supplied = {name for node in self._nodes for name in node.output} - {*made}
        supplied |= {value.name for value in source.input}
        results = [name for index in chosen for name in self._nodes[index].output if name]
        outputs = [name for name in results if name in wanted or name not in used]
        graph = onnx.helper.make_graph(
            nodes,
            source.name,
            [self._value(name) for name in used if name in supplied],
            [self._value(name) for name in outputs],
            [tensor for tensor in source.initializer if tensor.name in used],
            value_info=[v for v in source.value_info if v.name in made and v.name not in outputs],
            sparse_initializer=[t for t in source.sparse_initializer if t.values.name in used],
        )
        model = onnx.helper.make_model(
            graph,
            ir_version=self._model.ir_version,
            opset_imports=self._model.opset_import,
            functions=self._model.functions,
        )
        return bytes(model.SerializeToString())
