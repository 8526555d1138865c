"""Where a stretch for Arm NN gains less than it costs, in a model that needs TFLite anyway.

The figures are rough estimates of instructions, and serve both architectures.
"""

import re
from collections.abc import Collection, Iterator

from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.stretches import Stretch, in_stretches

_COST_OF_A_STRETCH = 4_000
_COST_OF_A_LAYER_IN_ACL = 5_000
"""What ACL spends on a light layer, whatever its size, beyond what TFLite does."""
_GAIN_OF_A_TUNED_LAYER = 400
_GAIN_OF_A_HEAVY_LAYER = 2_000
_GAIN_PER_STEP = {"DEPTHWISE_CONV_2D": 3.0, "AVERAGE_POOL_2D": 6.0, "MAX_POOL_2D": 3.0}
_GAIN_PER_MULTIPLICATION = 0.7
_GAIN_PER_VALUE = {"SOFTMAX": 20, "LOGISTIC": 4, "TANH": 4, "GATHER": -2}
_GAIN_PER_QUANTIZED_VALUE = {"SUB": 90, "RSQRT": 300, "SQUARED_DIFFERENCE": 90, "LOGISTIC": 0}
_TUNED_TYPES = ("float32", "int8", "uint8", "int16")
_TUNED = re.compile(
    "ABS|ADD|CONCATENATION|DEPTH_TO_SPACE|(DE)?QUANTIZE|DIV|HARD_SWISH|(LEAKY_|P)?RELU6?|LOGISTIC|"
    "M(AX|IN)IMUM|MEAN|MUL|NEG|(UN)?PACK|PAD(V2)?|RESIZE_.*|R?SQRT|(STRIDED_)?SLICE|SOFTMAX|"
    "SPACE_TO_DEPTH|SPLIT(_V)?|SQUARE(D_DIFFERENCE)?|SUB|SUM|TANH|TRANSPOSE"
)


def better_on_tflite(graph: Graph, already: Collection[Operator]) -> Iterator[Operator]:
    """Beside those that are `already` there."""
    for step in in_stretches(graph, lambda op: op not in already):
        if not isinstance(step, Operator):
            kept = _most_gainful(graph, step)
            yield from (op for op in step if op not in kept)


def _gain(graph: Graph, op: Operator) -> float:
    if op.is_weighted or op.name in _GAIN_PER_STEP:
        per_step = _GAIN_PER_STEP.get(op.name, _GAIN_PER_MULTIPLICATION)
        return _GAIN_OF_A_HEAVY_LAYER + per_step * graph.work(op)
    if op.name == "RESHAPE":  # inside a stretch it is often dropped, and at an end it is a copy
        return -1
    result = graph.tensors[op.outputs[0]]
    per_value = _GAIN_PER_VALUE | (_GAIN_PER_QUANTIZED_VALUE if result.quantized else {})
    is_tuned = result.dtype in _TUNED_TYPES and _TUNED.fullmatch(op.name)
    fixed = _GAIN_OF_A_TUNED_LAYER if is_tuned else -_COST_OF_A_LAYER_IN_ACL
    return per_value.get(op.name, 0) * result.size + fixed


def _most_gainful(graph: Graph, stretch: Stretch) -> Stretch:
    """The runs of operators whose gains, less the cost of each run, add up to the most."""
    # The best choice so far that ends inside a run, and the best that ends outside one.
    inside: tuple[float, Stretch] = (-_COST_OF_A_STRETCH, ())
    outside: tuple[float, Stretch] = (0, ())
    for op in stretch:
        if outside[0] - _COST_OF_A_STRETCH > inside[0]:
            inside = (outside[0] - _COST_OF_A_STRETCH, outside[1])
        inside = (inside[0] + _gain(graph, op), (*inside[1], op))
        if inside[0] >= outside[0]:
            outside = inside
    return outside[1]
