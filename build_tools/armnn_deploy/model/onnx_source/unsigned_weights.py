"""Making ONNX Runtime's products of bytes exact on every host.

On x86 without VNNI it sums uint8 times int8 in 16 bits, which saturate. uint8 times uint8 is exact,
and the same product if the weights and their zero point are both raised by 128. Its own option for
that, `x64quantprecision`, passes over some nodes without a word.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import onnx
from onnx import TensorProto, helper, inliner

# The places among a node's inputs of the activations and of the weights, each with its zero point.
_OPERANDS = {
    **dict.fromkeys(("QLinearConv", "QLinearMatMul", "QGemm"), ((0, 2), (3, 5))),
    **dict.fromkeys(("ConvInteger", "MatMulInteger"), ((0, 2), (1, 3))),
}


def with_unsigned_weights(content: bytes) -> bytes:
    if not any(kind.encode() in content for kind in _OPERANDS):
        return content
    model = inferred = _with_products_inlined(onnx.load_from_string(content))
    with suppress(onnx.shape_inference.InferenceError):  # ONNX Runtime may run it all the same
        inferred = onnx.shape_inference.infer_shapes(model)
    _mend(model.graph, inferred.graph, {})
    return bytes(model.SerializeToString())


def _with_products_inlined(model: onnx.ModelProto) -> onnx.ModelProto:
    """The types inside a function are known only at each call."""
    inner = [node for function in model.functions for node in _within(function.node)]
    if not any(node.op_type in _OPERANDS for node in inner):
        return model
    # The inliner drops the attributes that a call leaves to their defaults.
    defaults = {(it.domain, it.name, it.overload): it.attribute_proto for it in model.functions}
    for node in (*_within(model.graph.node), *inner):
        given = {it.name for it in node.attribute}
        offered = defaults.get((node.domain, node.op_type, node.overload), ())
        node.attribute.extend(it for it in offered if it.name not in given)
    return inliner.inline_local_functions(model)


def _within(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from _within(attribute.g.node)


def _mend(graph: onnx.GraphProto, inferred: onnx.GraphProto, outer: Mapping[str, int]) -> None:
    values = (*inferred.input, *inferred.value_info, *inferred.output)
    types = {**outer, **{it.name: it.type.tensor_type.elem_type for it in values}}
    types |= {it.name: it.data_type for it in graph.initializer}
    nodes = []
    for node, typed in zip(graph.node, inferred.node, strict=True):
        for attribute, twin in zip(node.attribute, typed.attribute, strict=True):
            if attribute.HasField("g"):
                _mend(attribute.g, twin.g, types)
        if _would_saturate(node, types):
            node.input.extend([""] * (max(_OPERANDS[node.op_type][1]) + 1 - len(node.input)))
            for place in _OPERANDS[node.op_type][1]:
                raised = f"{node.output[0]}/unsigned input {place}"
                nodes += _raising(node.input[place], raised)
                node.input[place] = raised
        nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)


def _would_saturate(node: onnx.NodeProto, types: Mapping[str, int]) -> bool:
    if node.op_type not in _OPERANDS:
        return False
    activations, weights = (
        {types.get(name) for place, name in enumerate(node.input) if place in places}
        for places in _OPERANDS[node.op_type]
    )
    return TensorProto.UINT8 in activations and TensorProto.INT8 in weights


def _raising(signed: str, result: str) -> list[onnx.NodeProto]:
    """An absent zero point is 0."""
    offset, wide, total = (f"{result}/{it}" for it in ("offset", "wide", "total"))
    value = helper.make_tensor(offset, TensorProto.INT32, (), [128])
    nodes = [helper.make_node("Constant", [], [offset], value=value)]
    if signed:
        nodes.append(helper.make_node("Cast", [signed], [wide], to=TensorProto.INT32))
        nodes.append(helper.make_node("Add", [wide, offset], [total]))
    narrow = helper.make_node("Cast", [total if signed else offset], [result], to=TensorProto.UINT8)
    return [*nodes, narrow]
