"""What the file alone shows that Arm NN cannot run."""

from armnn_deploy.libraries.pinned.parser import parser_support
from armnn_deploy.model import tflite
from armnn_deploy.model.graph import Graph, Operator


def takes_as_it_is(graph: Graph) -> bool:
    """Whether it is worth trying this very file. An LSTM then starts anew at each inference."""
    is_outside = graph.original is not None and tflite.keeps_weights_outside(graph.original)
    if graph.others or is_outside or len({*graph.outputs}) < len(graph.outputs):
        return False
    computed = (graph.tensors[number] for number in graph.producers)
    if any(min(tensor.shape, default=1) < 1 for tensor in computed):
        return False
    return not any(obstacle(graph, op) for op in graph.operators)


def obstacle(graph: Graph, op: Operator) -> str:
    """Why Arm NN's parser cannot take `op`, as it stands; empty if nothing shows that."""
    support = parser_support()
    if op.name not in (support.custom_operators if op.custom else support.operators):
        return f"Arm NN {support.release} lacks it"
    activation = op.options.get("fused_activation_function", "NONE")
    if activation not in support.fused_activations:
        return f"Arm NN lacks the fused activation {activation}"
    depths = [size for tensor in op.inputs[:2] for size in graph.tensors[tensor].shape[3:]]
    if op.name == "CONV_2D" and len(depths) == 2 and depths[0] > depths[1]:
        return "Arm NN lacks grouped convolutions"
    for position in support.constant_operands.get(op.name, ()):
        if position < len(op.inputs) and _follows_inputs(graph, op.inputs[position]):
            return "Arm NN needs its parameters as constants"
    for tensor in (graph.tensors[number] for number in (*op.inputs, *op.outputs)):
        if tensor.dtype not in support.tensor_types:
            return f"Arm NN lacks the type {tensor.dtype}"
        if len(tensor.shape) > support.max_dimensions:
            return f"Arm NN takes at most {support.max_dimensions} dimensions"
        if tensor.source.sparsity:
            return "Arm NN lacks sparse tensors"
        if tensor.varies:
            return "a size is known only at run time"
    return ""


def _follows_inputs(graph: Graph, tensor: int) -> bool:
    is_size = graph.producers.get(tensor) in graph.shape_arithmetic
    return not is_size and tensor not in graph.constants
