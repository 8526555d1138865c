"""Further forms of the operators: broadcasts, scalars, axes, options and unusual scales."""

from itertools import product

import numpy as np

from support.models import options
from support.operators import IMAGE

COMPARISONS = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
CAST_TYPES = ("float32", "int8", "uint8", "int16", "int32", "int64", "bool")
_RESCALING = ("ADD", "SUB", "MUL", "DIV", "PRELU")
_ROWS = (3, 37)
_BLOCK = (2, 3, 4, 19)


def _pair(name, first, second, stored=None, scale=None, activation=0):
    """`stored` is the value of a constant second operand."""

    def build(net):
        a = net.input(*first)
        encoding = None if name in _RESCALING else a.quantization
        if stored is None:
            b = net.input(*second, quantization=encoding)
        else:
            b = net.tensor(second, None, encoding, data=np.full(second, stored))
        shape = np.broadcast_shapes(first, second)
        if name in COMPARISONS:
            return net.op(name, [a, b], net.tensor(shape, "bool"))
        rescaled = net.quantization(scale) if scale else encoding
        fused = activation and options(name.title(), fusedActivationFunction=activation)
        if name in _RESCALING[:4]:
            fused = fused or options(name.title())
        return net.op(name, [a, b], net.tensor(shape, None, rescaled), fused)

    return build


def _pairs():
    others = ("MAXIMUM", "MINIMUM", "POW", "FLOOR_DIV", "SQUARED_DIFFERENCE")
    for name in (*_RESCALING, *others, *COMPARISONS):
        label = name.lower()
        yield f"{label}_rows", _pair(name, _ROWS, _ROWS)
        yield f"{label}_by_scalar", _pair(name, _ROWS, ())
        yield f"{label}_by_three", _pair(name, _ROWS, (), stored=3)
        if name != "PRELU":
            yield f"{label}_of_scalar", _pair(name, (), _ROWS)
            yield f"{label}_crosswise", _pair(name, (2, 3, 1), (1, 21))
    for name in _RESCALING:
        yield f"{name.lower()}_fine", _pair(name, _ROWS, _ROWS, scale=0.002)
        yield f"{name.lower()}_coarse", _pair(name, _ROWS, (3, 1), scale=0.3)
    for name in _RESCALING[:4]:
        yield f"{name.lower()}_relu6", _pair(name, _ROWS, _ROWS, activation=3)
    yield "add_5d", _pair("ADD", (2, 1, 3, 2, 5), (2, 1, 1, 5))
    yield "mul_5d", _pair("MUL", (2, 1, 3, 2, 5), (2, 1, 1, 5))


def _single(name, shape=_ROWS, result=None, *more, settings=None, scales=(None, None), **how):
    """`more` are constant operands. `scales` are the input's and the output's, with zero points."""

    def build(net):
        own, theirs = (each and net.quantization(*each) for each in scales)
        x = net.input(*shape, quantization=own)
        stored = [net.tensor(np.shape(it), how.get("stored", "int32"), data=it) for it in more]
        dtype = how.get("dtype")
        encoding = None if dtype else theirs or x.quantization
        output = net.tensor(shape if result is None else result, dtype, encoding)
        return net.op(name, [x, *stored], output, settings)

    return build


def _curves():
    fixed = {"LOGISTIC": (1 / 256, -128), "TANH": (1 / 128, 0), "SOFTMAX": (1 / 256, -128)}
    fixed |= {"LOG_SOFTMAX": (1 / 16, 127), "L2_NORMALIZATION": (1 / 128, 0)}
    free = (
        "ABS",
        "ELU",
        "EXP",
        "HARD_SWISH",
        "LEAKY_RELU",
        "LOG",
        "RELU",
        "RELU6",
        "RSQRT",
        "SQRT",
    )
    settings = {"SOFTMAX": options("Softmax", beta=0.7), "L2_NORMALIZATION": options("L2Norm")}
    settings["LEAKY_RELU"] = options("LeakyRelu", alpha=1.5)
    for name, (label, scale) in product((*fixed, *free), (("fine", 0.004), ("coarse", 0.2))):
        scales = ((scale, -30), fixed.get(name, (scale * 0.6, -70)))
        yield f"{name.lower()}_{label}", _single(name, settings=settings.get(name), scales=scales)
    yield "logical_not", _single("LOGICAL_NOT")
    yield (
        "shape",
        _single("SHAPE", IMAGE, (4,), settings=options("Shape", outType=2), dtype="int32"),
    )
    yield "requantize_fine", _single("QUANTIZE", scales=((0.05, 10), (0.013, -40)))


def _reductions():
    forms = {"first": [0], "inner": [-2], "last": [-1], "two": [1, 2], "apart": [0, -1]}
    forms["all"] = [0, 1, 2, 3]
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
        shape = (2, 2, 2, 3) if name == "REDUCE_PROD" else _BLOCK
        for number, (label, axes) in enumerate(forms.items()):
            keep = number % 2 == 0
            result = np.zeros(shape).sum(tuple(axes), keepdims=keep).shape
            scale = {"MEAN": (0.011, 9), "SUM": (0.13, -20), "REDUCE_PROD": (0.5, 0)}.get(name)
            how = {"settings": options("Reducer", keepDims=keep), "scales": (None, scale)}
            yield f"{name.lower()}_over_{label}", _single(name, shape, result, axes, **how)
    for name, axis in product(("Max", "Min"), (0, 1, -2, -1)):
        result = np.zeros(_BLOCK).sum(axis).shape
        how = {"settings": options(f"Arg{name}", outputType=2), "dtype": "int32"}
        how["stored"] = "int64" if axis == 1 else "int32"
        build = _single(f"ARG_{name.upper()}", _BLOCK, result, axis, **how)
        yield f"arg_{name.lower()}_along_{axis}", build


def _gather(name, shape, indices, result, index_type="int32", settings=None):
    def build(net):
        x = net.input(*shape)
        inputs = [x, net.input(*indices, dtype=index_type)]
        return net.op(name, inputs, net.like(x, result), settings)

    return build


def _cast(target):
    def build(net):
        return net.op("CAST", [net.input(*_ROWS)], net.tensor(_ROWS, target))

    return build


def _moves():
    for target in CAST_TYPES:
        yield f"cast_as_{target}", _cast(target)
    for kind in ("int32", "int64"):
        rows, inner = options("Gather", axis=0), options("Gather", axis=-2)
        yield f"gather_rows_{kind}", _gather("GATHER", (300, 5), (2, 7), (2, 7, 5), kind, rows)
        yield f"gather_inner_{kind}", _gather("GATHER", _BLOCK, (6,), (2, 3, 6, 19), kind, inner)
        yield f"gather_nd_rows_{kind}", _gather("GATHER_ND", _BLOCK, (5, 2), (5, 4, 19), kind)
        yield f"gather_nd_values_{kind}", _gather("GATHER_ND", _ROWS, (2, 9, 2), (2, 9), kind)
    wide = {"stored": "int64"}
    yield "slice_int64", _single("SLICE", _ROWS, (2, 30), [1, 7], [2, -1], **wide)
    yield "tile_int64", _single("TILE", (2, 3), (6, 6), [3, 2], **wide)
    yield "pad_int64", _single("PAD", _ROWS, (6, 40), [[1, 2], [3, 0]], **wide)
    symmetric = options("MirrorPad", mode=1)
    amounts = [[1, 2], [3, 0]]
    yield (
        "mirror_symmetric",
        _single("MIRROR_PAD", _ROWS, (6, 40), amounts, settings=symmetric, **wide),
    )
    yield (
        "pad_5d",
        _single("PAD", (1, 2, 3, 2, 3), (1, 3, 3, 3, 4), [[0, 0], [1, 0], [0, 0], [0, 1], [1, 0]]),
    )
    yield "pad_channels", _single("PAD", _BLOCK, (3, 3, 4, 22), [[0, 1], [0, 0], [0, 0], [2, 1]])
    yield "reverse_last", _single("REVERSE_V2", _BLOCK, _BLOCK, [-1])
    yield "transpose_rows", _single("TRANSPOSE", _ROWS, _ROWS[::-1], [1, 0])
    yield "transpose_reversed", _single("TRANSPOSE", _BLOCK, _BLOCK[::-1], [3, 2, 1, 0])
    backwards = ([-1, 30], [-9, 2], [-1, -3])
    how = {"settings": options("StridedSlice")}
    yield "strided_slice_down", _single("STRIDED_SLICE", _ROWS, (3, 10), *backwards, **how)


def _resize(kind, size, **fields):
    settings = options("Resize" + kind.title().replace("_", ""), **fields)
    return _single(f"RESIZE_{kind}", (1, 6, 7, 17), (1, *size, 17), size, settings=settings)


def _transpose_conv(kernel, stride, padding, size):
    def build(net):
        x, result = net.input(1, 4, 4, 5), (1, size, size, 3)
        filters, bias = net.weights(x, (3, kernel, kernel, 5), 0)
        settings = options("TransposeConv", padding=padding, strideW=stride, strideH=stride)
        inputs = [net.integers(result), filters, x, bias]
        return net.op("TRANSPOSE_CONV", inputs, net.tensor(result), settings)

    return build


def _matmul(a, b, result, **adjoints):
    return lambda net: net.op(
        "BATCH_MATMUL",
        [net.input(*a), net.input(*b)],
        net.tensor(result, None, net.quantization(0.4)),
        options("BatchMatMul", **adjoints),
    )


def _windows():
    sampling = {
        "plain": {},
        "centred": {"halfPixelCenters": True},
        "aligned": {"alignCorners": True},
    }
    sizes = {"up": (11, 10), "down": (4, 3)}
    for kind, way, size in product(("BILINEAR", "NEAREST_NEIGHBOR"), sampling, sizes):
        yield f"{kind.lower()}_{way}_{size}", _resize(kind, sizes[size], **sampling[way])
    for kind, channels, (kernel, stride) in product(("MAX", "AVERAGE"), (3, 19), ((2, 1), (5, 3))):
        yield (
            f"{kind.lower()}_pool_{kernel}_of_{channels}",
            lambda net, a=(kind, kernel, stride), c=channels: net.pool(net.input(1, 7, 6, c), *a),
        )
    for form in (
        (2, 3, 0, 12),
        (1, 2, 0, 7),
        (2, 3, 1, 11),
        (2, 3, 1, 12),
        (3, 2, 0, 7),
        (3, 1, 0, 4),
    ):
        yield f"transpose_conv_{'_'.join(map(str, form))}", _transpose_conv(*form)
    yield "matmul_by_matrix", _matmul((2, 3, 8), (8, 5), (2, 3, 5))
    yield "matmul_of_matrix", _matmul((8, 3), (2, 2, 8, 5), (2, 2, 3, 5), adjX=True)
    yield "matmul_crosswise", _matmul((2, 1, 3, 8), (1, 3, 8, 5), (2, 3, 3, 5))


def _padded(name, layer):
    """Arm NN folds some padding into the layer that follows."""

    def build(net):
        x, amounts = net.input(1, 5, 4, 18), net.integers([[0, 0], [1, 1], [1, 1], [0, 0]])
        settings = options("MirrorPad" if name == "MIRROR_PAD" else "Pad")
        return layer(net, net.op(name, [x, amounts], net.like(x, (1, 7, 6, 18)), settings))

    return build


def _folds():
    layers = {
        "conv": lambda net, x: net.conv(x, 4, padding="VALID"),
        "depthwise": lambda net, x: net.depthwise(x, padding="VALID"),
        "max_pool": lambda net, x: net.pool(x, "MAX", 3, 1, "VALID"),
        "average_pool": lambda net, x: net.pool(x, "AVERAGE", 3, 1, "VALID"),
    }
    for (label, layer), name in product(layers.items(), ("PAD", "MIRROR_PAD")):
        yield f"{label}_after_{name.lower()}", _padded(name, layer)


FORMS = dict([*_pairs(), *_curves(), *_reductions(), *_moves(), *_windows(), *_folds()])
