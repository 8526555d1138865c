"""Small ONNX models, written as text, and ONNX Runtime as a user would call it."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime

from armnn_deploy.model.onnx_conversion.nodes.catalogue import ENTRIES

ODD_NAME = 'stem "*/ <b>\n\x1b[2J'


def model_of(text, **weights):
    """`text` is a graph in ONNX's own syntax. Each node is named after what it writes."""
    head = '<ir_version: 8, opset_import: ["": 17, "vendor": 1]>'
    model = onnx.parser.parse_model(f"{head} graph {text}")
    for node in model.graph.node:
        node.name = f"to_{node.output[0]}"
    arrays = (onnx.numpy_helper.from_array(np.asarray(it), name) for name, it in weights.items())
    model.graph.initializer.extend(arrays)
    return model


def weights(*shape, scale=0.3):
    return np.random.default_rng(shape).normal(0, scale, shape).astype(np.float32)


def small_cnn():
    model = model_of(
        """(float[N,3,8,6] image) => (float[N,5] scores, float[N,4,4,3] features) {
            c = Conv<pads = [1,1,1,1]>(image, w, b)
            t = Tanh(c)
            features = MaxPool<kernel_shape = [2,2], strides = [2,2]>(t)
            flat = Flatten(features)
            logits = Gemm(flat, dense)
            scores = Softmax(logits)
        }""",
        w=weights(4, 3, 3, 3),
        b=weights(4),
        dense=weights(48, 5),
    )
    model.graph.node[0].name = ODD_NAME
    return model


def save(model, path, data=None):
    """`data` names a file for the weights, from the model's folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if data:
        (path.parent / data).parent.mkdir(exist_ok=True)
        (path.parent / data).unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=bool(data), location=data, size_threshold=0)
    return path


def break_tanh(monkeypatch):
    monkeypatch.setitem(ENTRIES, "Tanh", ENTRIES["Softsign"])


def in_onnx_runtime(path, inputs):
    return onnxruntime.InferenceSession(path).run(None, inputs)
