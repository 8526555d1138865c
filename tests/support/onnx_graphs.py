"""Small ONNX models from text, converted and held to ONNX Runtime."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from armnn_deploy.model import tflite
from armnn_deploy.model.graph import Graph
from armnn_deploy.model.onnx_conversion.converting import Conversion, convert
from support.onnx_node_cases import run_converted


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(np.float32)


def model_of(nodes, feeds, outputs="y", opset=17, functions="", **stored):
    """`nodes` are in ONNX's text format. The feeds give the inputs their types and shapes."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "own": 1]>'
    model = onnx.parser.parse_model(f"{header} test () => () {{ {nodes} }} {functions}")
    for name, array in feeds.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, array.shape))
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, outputs.split()))
    for name, values in stored.items():
        array = np.asarray(values, np.float32 if np.asarray(values).dtype == float else None)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def converted(model, feeds):
    return convert(model, {name: array.shape for name, array in feeds.items()})


def in_onnx_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


@dataclass(frozen=True)
class Proven:
    conversion: Conversion
    graph: Graph

    @property
    def names(self):
        return Counter(op.name for op in self.graph.operators)

    def types_of(self, name):
        ops = (op for op in self.graph.operators if op.name == name)
        return {self.graph.tensors[op.outputs[0]].dtype for op in ops}


def proven(litert, model, feeds, step=0):
    """Asserts that the outputs agree: to rounding, or within one `step` of their quantisation."""
    conversion = converted(model, feeds)
    results = run_converted(litert, conversion.content, feeds)
    for got, wanted in zip(results, in_onnx_runtime(model, feeds), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind != "f" and not step:
            np.testing.assert_array_equal(got, wanted)
            continue
        largest = np.abs(wanted[np.isfinite(wanted)].astype(float)).max()
        np.testing.assert_allclose(got.astype(float), wanted, 0, step + 1e-4 * largest)
    return Proven(conversion, tflite.parse(conversion.content, "the conversion"))
