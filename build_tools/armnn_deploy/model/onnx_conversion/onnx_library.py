"""What the onnx library does for the converter: upgrade, inline, evaluate and infer."""

import warnings
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import onnx
from onnx import helper, inliner, numpy_helper, shape_inference, version_converter
from onnx.reference import ReferenceEvaluator

from armnn_deploy.model.graph import Array
from armnn_deploy.model.onnx_conversion.calls import Call, type_name
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.steps import Slot
from armnn_deploy.model.onnx_conversion.values import Value, constant, whole

OLDEST_OPSET = 9
NEWEST_OPSET = 29
_LARGEST_PARAMETER = 64


def domain_of(item: onnx.NodeProto | onnx.OperatorSetIdProto) -> str:
    return "" if item.domain == "ai.onnx" else str(item.domain)


def opsets_of(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {domain_of(each): each.version for each in owner.opset_import}


def schema_of(node: onnx.NodeProto, opset: int) -> onnx.defs.OpSchema | None:
    try:
        return onnx.defs.get_schema(node.op_type, opset, domain_of(node))
    except onnx.defs.SchemaError:
        return None


def upgraded(model: onnx.ModelProto) -> onnx.ModelProto:
    """Tensors keep their names, but nodes may come and go."""
    if opsets_of(model).get("", OLDEST_OPSET) >= OLDEST_OPSET:
        return model
    if any(node.op_type == "Scan" for node in model.graph.node):
        raise CannotConvertError("upgrading its Scan from opset 8 would lose the batch axis")
    try:
        return version_converter.convert_version(model, OLDEST_OPSET)
    except (RuntimeError, version_converter.ConvertError, shape_inference.InferenceError) as error:
        raise CannotConvertError(
            f"onnx cannot bring it to opset {OLDEST_OPSET}: {error}"
        ) from error


def initializers(graph: onnx.GraphProto) -> Iterator[tuple[str, Value]]:
    for tensor in graph.initializer:
        yield tensor.name, constant(numpy_helper.to_array(tensor))
    for sparse in graph.sparse_initializer:
        yield sparse.values.name, constant(densified(sparse))


def densified(sparse: onnx.SparseTensorProto) -> Array:
    values, indices = map(numpy_helper.to_array, (sparse.values, sparse.indices))
    dense = np.zeros(tuple(sparse.dims), values.dtype)
    dense[tuple(indices.T) if indices.ndim > 1 else np.unravel_index(indices, dense.shape)] = values
    return dense


def evaluated(call: Call) -> list[Value]:
    """The outputs of a node whose inputs are all constant."""
    feeds = {name: value.array for name, value in _named_inputs(call).items()}
    inputs, outputs = (
        map(helper.make_empty_tensor_value_info, it)
        for it in (feeds, filter(None, call.node.output))
    )
    graph = helper.make_graph([call.node], "folded", list(inputs), list(outputs))
    try:
        with warnings.catch_warnings(action="ignore"):
            evaluator = ReferenceEvaluator(graph, opsets={call.node.domain: call.opset})
            results = iter(evaluator.run(None, feeds))
    except Exception as error:  # each of its operators fails in its own way
        raise CannotConvertError(f"onnx cannot work out its constant result: {error}") from error
    return [constant(next(results) if name else ()) for name in call.node.output]


def definition(call: Call, opset: int) -> onnx.FunctionProto:
    """The function by which ONNX defines the operator."""
    assert call.schema
    schema = call.schema
    dependent = schema.context_dependent_function_opset_versions  # type: ignore[attr-defined]
    versions = dependent or schema.function_opset_versions  # type: ignore[attr-defined]
    if not versions:
        raise CannotConvertError(f"onnx does not define it for opset {opset}")
    version = max((it for it in versions if it <= opset), default=min(versions))
    if dependent:
        known = _input_types(call)
        types = [known.get(name, onnx.TypeProto()).SerializeToString() for name in call.node.input]
        content = schema.get_context_dependent_function_with_opset_version(  # type: ignore[attr-defined]
            version, call.node.SerializeToString(), types
        )
    else:
        content = schema.get_function_with_opset_version(version)  # type: ignore[attr-defined]
    if not content:
        raise CannotConvertError("onnx does not define it for these inputs")
    function = onnx.FunctionProto()
    function.ParseFromString(content)
    return function


def inlined(call: Call, function: onnx.FunctionProto) -> onnx.GraphProto:
    """The body, with the node's attributes and names. The calls that it makes stay calls."""
    body, node = onnx.FunctionProto(), onnx.NodeProto()
    body.CopyFrom(function)
    node.CopyFrom(call.node)
    body.domain = node.domain = "inlined"
    body.name = node.op_type
    given = {each.name for each in node.attribute}
    declared = call.schema.attributes.values() if call.schema else ()
    defaults = (*function.attribute_proto, *(each.default_value for each in declared))
    node.attribute.extend(
        {it.name: it for it in defaults if it.type and it.name not in given}.values()
    )
    inputs, outputs = (
        [helper.make_empty_tensor_value_info(name) for name in dict.fromkeys(names) if name]
        for names in (node.input, node.output)
    )
    graph = helper.make_graph([node], "call", inputs, outputs)
    opsets = [*function.opset_import, helper.make_opsetid(body.domain, 1)]
    model = helper.make_model(graph, opset_imports=opsets, functions=[body])
    return inliner.inline_local_functions(model).graph


def inferred(call: Call) -> dict[str, Value]:
    """Stand-ins for the outputs whose shapes follow from the inputs."""
    if not call.schema or any(isinstance(each, tuple) for each in call.arguments):
        return {}
    parameters = {
        name: numpy_helper.from_array(value.array, name)
        for name, value in _named_inputs(call).items()
        if value.is_constant and value.size <= _LARGEST_PARAMETER
    }
    try:
        types = shape_inference.infer_node_outputs(
            call.schema, call.node, _input_types(call), parameters
        )
    except (shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
        return {}
    return dict(stand_ins(types))


def stand_ins(types: Mapping[str, onnx.TypeProto]) -> Iterator[tuple[str, Value]]:
    for name, each in types.items():
        tensor = each.tensor_type
        sizes: Sequence[int] = [dimension.dim_value for dimension in tensor.shape.dim]
        if tensor.elem_type and tensor.HasField("shape") and min(sizes, default=1) > 0:
            yield name, whole(Slot(type_name(tensor.elem_type), tuple(sizes)))


def _named_inputs(call: Call) -> dict[str, Value]:
    return {name: call.input(position) for position, name in enumerate(call.node.input) if name}


def _input_types(call: Call) -> dict[str, onnx.TypeProto]:
    return {
        name: helper.make_tensor_type_proto(
            helper.np_dtype_to_tensor_dtype(np.dtype(it.dtype)), it.shape
        )
        for name, it in _named_inputs(call).items()
    }
