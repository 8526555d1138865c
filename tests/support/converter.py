"""Finishes a `Net` as TensorFlow's converter would write it."""

from ai_edge_litert import schema_py_generated as schema

OPERATOR_NAMES = {
    code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()
}

_QUANTIZED = {
    **dict.fromkeys(("AVERAGE_POOL_2D", "CONCATENATION", "DEQUANTIZE", "LOGISTIC"), 2),
    **dict.fromkeys(("MAX_POOL_2D", "SOFTMAX", "STRIDED_SLICE"), 2),
    **dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D"), 3),
    "FULLY_CONNECTED": 4,
}
# By the type of the first input, for the forms that go through `converted`. The rest are version 1.
_VERSIONS = {
    schema.TensorType.FLOAT32: {"BROADCAST_TO": 2, "FLOOR_DIV": 2},
    schema.TensorType.INT32: {"TRANSPOSE_CONV": 3},
    schema.TensorType.STRING: {"EQUAL": 3},
    schema.TensorType.INT8: _QUANTIZED,
    schema.TensorType.INT16: _QUANTIZED,  # the converter's 16x8 files keep the versions of int8
}


class _AlignedBuffer(schema.BufferT):
    def Pack(self, builder):
        builder.Prep(16, len(self.data))
        return super().Pack(builder)


def _version(code, graph, operator):
    first = graph.tensors[operator.inputs[0]].type if operator.inputs else None
    return _VERSIONS.get(first, {}).get(OPERATOR_NAMES[code.builtinCode], 1)


def converted(net, *outputs):
    """Operators have versions and share their codes, ranks are known, and data is aligned."""
    numbers, codes = {}, []
    for graph in net.model.subgraphs:
        for tensor in graph.tensors:
            tensor.hasRank = True
        for operator in graph.operators:
            code = net.model.operatorCodes[operator.opcodeIndex]
            code.version = _version(code, graph, operator)
            if code.customCode:  # only its kernel knows these shapes
                for index in operator.outputs:
                    graph.tensors[index].hasRank = False
            key = code.builtinCode, code.customCode, code.version
            if key not in numbers:
                numbers[key] = len(codes)
                codes.append(code)
            operator.opcodeIndex = numbers[key]
    net.model.operatorCodes = codes
    net.model.buffers[1:] = [_AlignedBuffer(buffer.data) for buffer in net.model.buffers[1:]]
    return net.finish(*outputs)
