"""A tiny model for each operator that Arm NN parses, in the forms that exporters write."""

import flatbuffers.flexbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from support.models import Net, options

IMAGE = (1, 6, 5, 20)  # more channels than a vector holds, and some left over


def _unary(name, shape=IMAGE):
    return lambda net: net.unary(name, net.input(*shape))


def _binary(name, first=IMAGE, second=IMAGE, constant=False):
    def build(net):
        a = net.input(*first)
        b = net.constant(*second) if constant else net.input(*second)
        return net.binary(name, a, b)

    return build


def _alike(name, output_type=None):
    """Of two inputs that are quantised alike."""

    def build(net):
        a = net.input(*IMAGE)
        b = net.input(*IMAGE, quantization=a.quantization)
        return net.op(name, [a, b], net.tensor(IMAGE, output_type) if output_type else net.like(a))

    return build


def _moving(name, shape, result, *parameters, settings=None):
    def build(net):
        x = net.input(*shape)
        return net.op(name, [x, *map(net.integers, parameters)], net.like(x, result), settings)

    return build


def _reduce(name, axes, keep, shape=IMAGE, own_scale=False):
    def build(net):
        x = net.input(*shape)
        result = np.zeros(shape).sum(tuple(np.atleast_1d(axes)), keepdims=keep).shape
        output = net.tensor(result) if own_scale else net.like(x, result)
        return net.op(name, [x, net.integers(axes)], output, options("Reducer", keepDims=keep))

    return build


def _strided(shape, result, begin, end, strides=None, **masks):
    settings = options("StridedSlice", **masks)
    strides = strides or [1] * len(begin)
    return _moving("STRIDED_SLICE", shape, result, begin, end, strides, settings=settings)


def _pack(axis):
    def build(net):
        a = net.input(2, 3, 4)
        b = net.input(2, 3, 4, quantization=a.quantization)
        output = net.like(a, np.stack([np.zeros(a.shape)] * 2, axis).shape)
        return net.op("PACK", [a, b], output, options("Pack", valuesCount=2, axis=axis))

    return build


def _unpack(axis, shape=(2, 3, 4)):
    def build(net):
        x = net.input(*shape)
        parts = [net.like(x, np.zeros(shape).sum(axis).shape) for _ in range(shape[axis])]
        return net.op("UNPACK", [x], parts, options("Unpack", num=shape[axis], axis=axis))

    return build


def _concat(axis, rescaled=False):
    def build(net):
        a = net.input(*IMAGE)
        return net.concat(
            [a, net.input(*IMAGE, quantization=not rescaled and a.quantization)], axis
        )

    return build


def _split_v(net):
    x = net.input(*IMAGE)
    parts = [net.like(x, (*IMAGE[:3], size)) for size in (3, 17)]
    inputs = [x, net.integers([3, -1]), net.integers(-1)]
    return net.op("SPLIT_V", inputs, parts, options("SplitV", numSplits=2))


def _matmul(a, b, result, **adjoints):
    return lambda net: net.op(
        "BATCH_MATMUL",
        [net.input(*a), net.input(*b)],
        net.tensor(result, None, net.quantization(0.2)),
        options("BatchMatMul", **adjoints),
    )


def _dense_over_time(signature=None):
    def build(net):
        x = net.input(1, 5, 8, shapeSignature=signature and [-1, 5, 8])
        weights = net.weights(x, (6, 8), 0, per_channel=False)
        output = net.tensor((1, 5, 6), shapeSignature=signature and [-1, 5, 6])
        settings = options("FullyConnected", keepNumDims=True)
        return net.op("FULLY_CONNECTED", [x, *weights], output, settings)

    return build


def _dense_by_channel(net):
    x = net.input(2, 24)
    inputs = [x, *net.weights(x, (6, 24), 0)]
    return net.op("FULLY_CONNECTED", inputs, net.tensor((2, 6)), options("FullyConnected"))


def _hybrid(name, shape, axis, result, settings):
    def build(net):
        scales = net.random.uniform(0.002, 0.004, shape[axis])
        data = net.random.integers(-127, 128, shape)
        weights = net.tensor(shape, "int8", (scales, 0), data=data, axis=axis)
        inputs = [net.input(*IMAGE), weights, net.constant(shape[axis])]
        return net.op(name, inputs, net.tensor(result), settings)

    return build


def _half_weights(name, shapes, result, settings=None):
    def build(net):
        stored = [net.tensor(s, "float16", data=net.random.normal(0, 0.3, s)) for s in shapes]
        weights = [net.op("DEQUANTIZE", [each], net.tensor(each.shape)) for each in stored]
        return net.op(name, [net.input(*IMAGE), *weights], net.tensor(result), settings)

    return build


def _grouped_conv(net):
    x = net.input(*IMAGE)
    inputs = [x, *net.weights(x, (8, 3, 3, 5), 0)]
    return net.op("CONV_2D", inputs, net.tensor((1, 6, 5, 8)), options("Conv2D", **_ONE))


def _transpose_conv(result, kernel, padding, **more):
    def build(net):
        x = net.input(*IMAGE)
        filters, bias = net.weights(x, (result[3], kernel, kernel, 20), 0)
        settings = options("TransposeConv", padding=padding, strideW=2, strideH=2, **more)
        inputs = [net.integers(result), filters, x, bias]
        return net.op("TRANSPOSE_CONV", inputs, net.tensor(result), settings)

    return build


def lstm(net, batch=1, time_major=False):
    steps, depth, units = 5, 6, 8
    x = net.input(*((steps, batch) if time_major else (batch, steps)), depth)
    quantized = net.dtype == "int8"
    hidden = net.quantization(1 / 128, 0)
    state = net.tensor((batch, units), None, hidden, isVariable=True)
    cell_type = ("int16", (2**-12, 0)) if quantized else ()
    cell = net.tensor((batch, units), *cell_type, isVariable=True)
    gates = [net.weights(x, (units, depth), 0, per_channel=False) for _ in range(4)]
    loops = [net.weights(state, (units, units), 0, per_channel=False)[0] for _ in range(4)]
    inputs = [x, *(gate[0] for gate in gates), *loops, *[None] * 3, *(gate[1] for gate in gates)]
    inputs += [None, None, state, cell, *[None] * 4]
    settings = options(
        "UnidirectionalSequenceLSTM",
        fusedActivationFunction=schema.ActivationFunctionType.TANH,
        cellClip=10.0,
        timeMajor=time_major,
    )
    output = net.tensor((*x.shape[:2], units), None, hidden)
    net.op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, output, settings)
    if quantized:
        between = [net.tensor((0,), "float32") for _ in range(4)] + [net.tensor((0,), None, hidden)]
        net.graph.operators[-1].intermediates = [tensor.index for tensor in between]
    return output


def detection(net, regular=False):
    boxes, classes = 200, 3
    centres, sizes = net.random.uniform(0, 1, (boxes, 2)), net.random.uniform(0.1, 0.3, (boxes, 2))
    anchors = np.hstack([centres, sizes]) * (1 if net.dtype == "float32" else 255)
    inputs = [
        net.input(1, boxes, 4),
        net.input(1, boxes, classes + 1, quantization=net.quantization(1 / 256, -128)),
        net.tensor((boxes, 4), None, net.quantization(1 / 255, -128), data=anchors),
    ]
    outputs = [net.tensor((), "float32") for _ in range(4)]
    net.op("CUSTOM", inputs, outputs, custom="TFLite_Detection_PostProcess")
    settings = {"max_detections": 30, "max_classes_per_detection": 1, "num_classes": classes}
    settings |= {"nms_score_threshold": 0.3, "nms_iou_threshold": 0.5, "use_regular_nms": regular}
    settings |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    net.graph.operators[-1].customOptions = list(flatbuffers.flexbuffers.Dumps(settings))
    return outputs


def _converting(name, source, target, settings=None):
    def build(net):
        def made(make, dtype):
            foreign = name != "CAST" and dtype in ("int8", "uint8") and (0.04, 3)
            return make(dtype=dtype or net.dtype, quantization=foreign or None)

        x = made(lambda **how: net.input(*IMAGE, **how), source)
        return net.op(name, [x], made(lambda **how: net.tensor(IMAGE, **how), target), settings)

    return build


def _with_output(name, scale, zero, settings=None):
    return lambda net: net.op(
        name, [net.input(3, 20)], net.tensor((3, 20), None, net.quantization(scale, zero)), settings
    )


def _on_image(layer, *arguments, shape=IMAGE, **how):
    return lambda net: getattr(net, layer)(net.input(*shape), *arguments, **how)


def _prelu(net):
    return net.op("PRELU", [net.input(*IMAGE), net.constant(1, 1, 20)], net.tensor(IMAGE))


def _pad_with_value(net):
    x = net.input(3, 4)
    value = net.tensor((), None, x.quantization, data=7)
    return net.op("PADV2", [x, net.integers([[1, 0], [2, 1]]), value], net.like(x, (4, 7)))


_AROUND = [[0, 0], [1, 2], [2, 1], [0, 0]]
_NOTHING = [[0, 0], [0, 0]]
_ONE = {"strideW": 1, "strideH": 1}

# For float32, int8 and uint8. LiteRT itself lacks some of these combinations.
OPERATORS = {
    **{name.lower(): _unary(name) for name in ("ABS", "CEIL", "ELU", "EXP", "HARD_SWISH", "LOG")},
    **{name.lower(): _unary(name) for name in ("LEAKY_RELU", "LOGISTIC", "NEG", "RELU", "RELU6")},
    **{name.lower(): _unary(name) for name in ("RSQRT", "SIN", "SQRT", "SQUARE", "TANH")},
    **{name.lower(): _binary(name) for name in ("ADD", "SUB", "MUL", "DIV")},
    **{
        f"{name.lower()}_row": _binary(name, second=(20,), constant=True) for name in ("ADD", "MUL")
    },
    "mul_scalar": _binary("MUL", second=(), constant=True),
    "sub_from_column": _binary("SUB", (1, 6, 1, 1)),
    **{n.lower(): _alike(n) for n in ("MAXIMUM", "MINIMUM", "POW", "FLOOR_DIV")},
    "squared_difference": _alike("SQUARED_DIFFERENCE"),
    **{n.lower(): _alike(n, "bool") for n in ("EQUAL", "NOT_EQUAL", "LESS", "GREATER_EQUAL")},
    "prelu": _prelu,
    "conv": _on_image("conv", 7, activation="RELU6"),
    "conv_dilated": _on_image("conv", 4, dilation=2),
    "conv_strided": _on_image("conv", 4, (5, 2), (2, 1)),
    "depthwise": _on_image("depthwise", stride=2),
    "depthwise_multiplied": _on_image("depthwise", 2, dilation=2),
    "transpose_conv": _on_image("transpose_conv", 3),
    "transpose_conv_even": _on_image("transpose_conv", 3, 4),
    "transpose_conv_valid": _transpose_conv((1, 13, 11, 3), 3, schema.Padding.VALID),
    "transpose_conv_narrow": _transpose_conv((1, 12, 10, 3), 1, schema.Padding.SAME),
    "transpose_conv_relu": _transpose_conv((1, 12, 10, 3), 2, 0, fusedActivationFunction=1),
    "conv_grouped": _grouped_conv,
    "dense": _on_image("dense", 9),
    "dense_without_bias": _on_image("dense", 9, bias=False),
    "dense_over_time": _dense_over_time(),
    "dense_over_time_open_batch": _dense_over_time(True),
    "dense_by_channel": _dense_by_channel,
    "matmul": _matmul((2, 3, 8), (2, 8, 5), (2, 3, 5)),
    "matmul_adjoint": _matmul((1, 2, 3, 8), (1, 2, 5, 8), (1, 2, 3, 5), adjY=True),
    "matmul_broadcast": _matmul((1, 3, 8), (8, 5), (1, 3, 5)),
    "matmul_heads": _matmul((1, 2, 3, 8), (1, 2, 8, 5), (1, 2, 3, 5)),
    "max_pool_relu": _on_image("pool", "MAX", 2, 2, "VALID", "RELU"),
    "max_pool": _on_image("pool", "MAX", 3),
    "average_pool": _on_image("pool", "AVERAGE", 3),
    "average_pool_global": _on_image("pool", "AVERAGE", (6, 5), 1, "VALID"),
    "softmax": _on_image("softmax"),
    "log_softmax": _with_output("LOG_SOFTMAX", 16 / 256, 127),
    "l2_normalization": _with_output("L2_NORMALIZATION", 1 / 128, 0, options("L2Norm")),
    "local_response_normalization": _moving(
        "LOCAL_RESPONSE_NORMALIZATION",
        IMAGE,
        IMAGE,
        settings=options("LocalResponseNormalization", radius=2, bias=1.0, alpha=0.5, beta=0.75),
    ),
    "mean": _reduce("MEAN", [1, 2], False, own_scale=True),
    "mean_last": _reduce("MEAN", [-1], True),
    "mean_over_time": _reduce("MEAN", 1, False, (1, 7, 20)),
    "mean_of_features": _reduce("MEAN", [2], True, (1, 7, 20), own_scale=True),
    "sum_of_features": _reduce("SUM", [-1], True, (1, 7, 20)),
    "sum": _reduce("SUM", [1, 2], True, own_scale=True),
    "sum_last": _reduce("SUM", -1, False, (2, 3, 4)),
    "reduce_max": _reduce("REDUCE_MAX", [1], False),
    "reduce_max_image": _reduce("REDUCE_MAX", [1, 2], False),
    "reduce_min": _reduce("REDUCE_MIN", [3], True),
    "reduce_prod": _reduce("REDUCE_PROD", [1], False, (2, 3, 4)),
    "arg_max": _on_image("arg_max"),
    "arg_max_int64": _on_image("arg_max", "int64"),
    "bilinear": _on_image("resize"),
    "bilinear_half_pixel": _on_image("resize", halfPixelCenters=True),
    "bilinear_aligned": _on_image("resize", factor=3, alignCorners=True),
    "nearest": _on_image("resize", "NEAREST_NEIGHBOR"),
    "nearest_half_pixel": _on_image("resize", "NEAREST_NEIGHBOR", 3, halfPixelCenters=True),
    "nearest_aligned": _on_image("resize", "NEAREST_NEIGHBOR", 3, alignCorners=True),
    "concat": _concat(3),
    "concat_negative_axis": _concat(-2),
    "concat_rescaled": _concat(3, True),
    "split": _on_image("split", 2),
    "split_negative_axis": _on_image("split", 3, -3),
    "split_in_one": _on_image("split", 1),
    "split_v": _split_v,
    "pack": _pack(1),
    "pack_negative_axis": _pack(-1),
    "unpack": _unpack(1),
    "unpack_negative_axis": _unpack(-1),
    "unpack_one": _unpack(0, (1, 3, 4)),
    "pad": _moving("PAD", IMAGE, (1, 9, 8, 20), _AROUND),
    "pad_with_value": _pad_with_value,
    "mirror_pad": _moving(
        "MIRROR_PAD", IMAGE, (1, 9, 8, 20), _AROUND, settings=options("MirrorPad")
    ),
    "slice": _moving("SLICE", IMAGE, (1, 4, 2, 20), [0, 2, 1, 0], [1, -1, 2, -1]),
    "strided_slice": _strided(IMAGE, (1, 3, 4, 7), [0, 0, 1, 0], [1, 6, 5, 20], [1, 2, 1, 3]),
    "strided_slice_last": _strided(
        (2, 5, 4), (2, 4), [0, -1, 0], [0, 0, 0], beginMask=5, endMask=5, shrinkAxisMask=2
    ),
    "strided_slice_backwards": _strided(
        (4, 5), (4, 5), [0, 0], [0, 0], [1, -1], beginMask=3, endMask=3
    ),
    "strided_slice_ellipsis": _strided(IMAGE, (1, 6, 5, 2), [0, 1], [0, 3], ellipsisMask=1),
    "strided_slice_short": _strided(IMAGE, (1, 2, 5, 20), [0, 1], [1, 3]),
    "strided_slice_new_axis": _strided((3, 4), (2, 1, 4), [1, 0], [3, 0], newAxisMask=2),
    "transpose": _on_image("transpose", 0, 3, 1, 2),
    "transpose_5d": _on_image("transpose", 0, 1, 2, 4, 3, shape=(1, 3, 4, 2, 5)),
    "reshape_open": _moving("RESHAPE", IMAGE, (1, 30, 20), [-1, 30, 20]),
    "gather_scalar": _moving("GATHER", (1, 5, 4), (1, 4), 2, settings=options("Gather", axis=1)),
    "gather_last": _moving(
        "GATHER", (1, 5, 4), (1, 5, 2), [3, 0], settings=options("Gather", axis=-1)
    ),
    "squeeze": _moving(
        "SQUEEZE", (1, 3, 1, 4), (1, 3, 4), settings=options("Squeeze", squeezeDims=[-2])
    ),
    "expand_dims": _moving("EXPAND_DIMS", (3, 4), (3, 4, 1), -1),
    "tile": _moving("TILE", (2, 3), (4, 9), [2, 3]),
    "reverse": _moving("REVERSE_V2", IMAGE, IMAGE, [2]),
    "gather": _moving("GATHER", (4, 5), (4, 3), [4, 0, 2], settings=options("Gather", axis=1)),
    "gather_nd": _moving("GATHER_ND", (4, 5, 3), (2, 3), [[3, 1], [0, 4]]),
    "space_to_depth": _moving(
        "SPACE_TO_DEPTH", (1, 4, 6, 3), (1, 2, 3, 12), settings=options("SpaceToDepth", blockSize=2)
    ),
    "depth_to_space": _moving(
        "DEPTH_TO_SPACE", IMAGE, (1, 12, 10, 5), settings=options("DepthToSpace", blockSize=2)
    ),
    "space_to_batch": _moving("SPACE_TO_BATCH_ND", IMAGE, (4, 4, 3, 20), [2, 2], [[1, 1], [0, 1]]),
    "batch_to_space": _moving("BATCH_TO_SPACE_ND", (4, 3, 3, 2), (1, 6, 6, 2), [2, 2], _NOTHING),
    "batch_to_space_cropped": _moving(
        "BATCH_TO_SPACE_ND", (4, 3, 3, 2), (1, 5, 4, 2), [2, 2], [[0, 1], [1, 1]]
    ),
    "quantize": _converting("QUANTIZE", "float32", None),
    "requantize": _converting("QUANTIZE", "uint8", None),
    "dequantize": _converting("DEQUANTIZE", None, "float32"),
    "lstm": lstm,
    "lstm_batch": lambda net: lstm(net, 3),
    "lstm_time_major": lambda net: lstm(net, 2, True),
    "detection": detection,
    "detection_by_class": lambda net: detection(net, True),
}

FLOAT_OPERATORS = {
    "cast_to_int32": _converting("CAST", None, "int32"),
    "cast_from_uint8": _converting("CAST", "uint8", None),
    "cast_from_bool": _converting("CAST", "bool", None),
    "half_conv": _half_weights(
        "CONV_2D", [(4, 1, 1, 20), (4,)], (1, 6, 5, 4), options("Conv2D", **_ONE)
    ),
    "half_depthwise": _half_weights(
        "DEPTHWISE_CONV_2D",
        [(1, 3, 3, 20), (20,)],
        IMAGE,
        options("DepthwiseConv2D", depthMultiplier=1, **_ONE),
    ),
    "half_dense": _half_weights(
        "FULLY_CONNECTED", [(4, 600), (4,)], (1, 4), options("FullyConnected")
    ),
    "half_prelu": _half_weights("PRELU", [(1, 1, 20)], IMAGE),
    "half_add": _half_weights("ADD", [(20,)], IMAGE, options("Add")),
    "hybrid_conv": _hybrid("CONV_2D", (4, 3, 3, 20), 0, (1, 6, 5, 4), options("Conv2D", **_ONE)),
    "hybrid_depthwise": _hybrid(
        "DEPTHWISE_CONV_2D",
        (1, 3, 3, 20),
        3,
        IMAGE,
        options("DepthwiseConv2D", depthMultiplier=1, **_ONE),
    ),
    "hybrid_dense": _hybrid("FULLY_CONNECTED", (4, 600), 0, (1, 4), options("FullyConnected")),
}


def operator_model(name, dtype="float32", open_batch=False):
    """Keras leaves the batch open, and Arm NN then works out every shape for itself."""
    net = Net(dtype)
    outputs = (OPERATORS | FLOAT_OPERATORS)[name](net)
    for tensor in net.graph.tensors:
        if open_batch and tensor.shape[:1] == [1] and not tensor.buffer and not tensor.isVariable:
            tensor.shapeSignature = [-1, *tensor.shape[1:]]
    return net.finish(*(outputs if isinstance(outputs, list) else [outputs]))
