"""The smallest model, with which an SDK that was given none is tried."""

import struct

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

INPUT, OUTPUT = struct.pack("<2f", -1, 2), struct.pack("<2f", 0, 2)


def relu_model() -> bytes:
    relu = schema.BuiltinOperator.RELU
    tensors = [schema.TensorT(shape=[1, 2], name=name) for name in ("input", "output")]
    graph = schema.SubGraphT(tensors, [0], [1], [schema.OperatorT(inputs=[0], outputs=[1])])
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=relu, builtinCode=relu)],
        subgraphs=[graph],
        buffers=[schema.BufferT()],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
