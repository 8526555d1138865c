"""Small networks of the kinds that today's converter writes and Arm NN cannot run as they are."""

from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from support.converter import converted
from support.models import Net, options


def _classifier(net, image):
    x = net.conv(image, 16, activation="RELU")
    x = net.depthwise(x, stride=2, activation="RELU")
    return net.softmax(net.dense(net.pool(x, "AVERAGE"), 6))


def _is_below(net, step, limit):
    return net.op("LESS", [step, limit], net.tensor((), "bool"))


def _after(net, step):
    return net.op("ADD", [step, net.integers(1)], net.like(step), options("Add"))


def _slice(net, x, begin, end, output, **masks):
    bounds = map(net.integers, (begin, end, [1] * len(begin)))
    return net.op("STRIDED_SLICE", [x, *bounds], output, options("StridedSlice", **masks))


def _length(net, x):
    """The size of the first dimension, as a scalar that is read when the model runs."""
    settings = options("Shape", outType=schema.TensorType.INT32)
    shape = net.op("SHAPE", [x], net.tensor((len(x.shape),), "int32"), settings)
    return _slice(net, shape, [0], [1], net.tensor((), "int32"), shrinkAxisMask=1)


def _sum_of_rows(net, rows):
    total = net.tensor((1, rows.shape[1]))
    return net.op("SUM", [rows, net.integers([0])], total, options("Reducer", keepDims=True))


def gru(steps=6, depth=64, units=64):
    """A WHILE whose body holds two matrix products, and then a dense head."""

    def condition(net, step, state, sequence):
        return [_is_below(net, step, net.integers(steps))]

    def body(net, step, state, sequence):
        x = net.op("GATHER", [sequence, step], net.tensor((1, depth)), options("Gather"))
        fed, kept = (net.split(net.dense(source, 3 * units), 3, 1) for source in (x, state))
        update, reset = (net.unary("LOGISTIC", net.binary("ADD", fed[n], kept[n])) for n in (0, 1))
        fresh = net.unary("TANH", net.binary("ADD", fed[2], net.binary("MUL", reset, kept[2])))
        held = net.binary("MUL", update, net.binary("SUB", state, fresh))
        return [_after(net, step), net.binary("ADD", fresh, held), sequence]

    net = Net()
    sequence = net.transpose(net.input(1, steps, depth), 1, 0, 2)
    start = [net.integers(0), net.literal(np.zeros((1, units))), sequence]
    _, state, _ = net.loop(condition, body, start)
    return converted(net, net.softmax(net.dense(state, 10)))


def branching():
    """A convolution, and an IF with another in each branch. Its first input value chooses."""

    def then(net, x):
        return [net.conv(x, 8, activation="RELU")]

    def otherwise(net, x):
        return [net.conv(x, 8, 5)]

    net = Net()
    image = net.input(1, 12, 12, 3)
    features = net.conv(image, 16, activation="RELU")
    first = _slice(net, image, [0] * 4, [1] * 4, net.tensor(()), shrinkAxisMask=0b1111)
    bright = net.op("GREATER", [first, net.literal(0.25)], net.tensor((), "bool"))
    outputs = net.branch(bright, then, otherwise, [features], [net.tensor((1, 12, 12, 8))])
    return converted(net, *outputs)


def wake_word(dtype="int8"):
    """Takes one frame a step, and keeps the frames before it in two resource variables."""
    net = Net(dtype)
    histories = {}

    def with_history(name, x, frames):
        variable = net.variable(name)
        shape = (1, frames, *x.shape[2:])
        history = net.op("READ_VARIABLE", [variable], net.like(x, shape))
        window = net.concat([history, x], 1)
        masks = {"beginMask": 0b1101, "endMask": 0b1111}
        newest = _slice(net, window, [0, -frames, 0, 0], [0] * 4, net.like(history), **masks)
        net.assign(variable, newest)
        histories[name] = history
        return window

    def silence(net):
        for name, history in histories.items():
            zeros = np.full(history.shape, history.quantization[1] if history.quantization else 0)
            value = net.tensor(history.shape, None, history.quantization, data=zeros)
            net.assign(net.variable(name), value)

    x = with_history("frames", net.reshape(net.input(1, 1, 40), 1, 1, 1, 40), 4)
    x = net.conv(x, 32, (5, 1), padding="VALID", activation="RELU")
    x = net.depthwise(with_history("features", x, 2), kernel=(3, 1), padding="VALID")
    scores = net.unary("LOGISTIC", net.dense(net.conv(x, 32, 1, activation="RELU"), 4))
    net.once(silence)
    return converted(net, scores)


def spectrogram(frames=12, length=64):
    """Windowed frames of sound, the logarithm of their spectra, and a small CNN."""
    net = Net()
    bins = length // 2 + 1
    x = net.reshape(net.input(1, frames * length), 1, frames, 1, length)
    inputs = [net.binary("MUL", x, net.literal(np.hanning(length))), net.integers([1, length])]
    spectra = net.op("RFFT2D", inputs, net.tensor((1, frames, 1, bins), "complex64"))
    x = net.op(
        "COMPLEX_ABS", [net.reshape(spectra, 1, frames, bins)], net.tensor((1, frames, bins))
    )
    x = net.unary("LOG", net.binary("ADD", x, net.literal(0.1)))
    return converted(net, _classifier(net, net.reshape(x, 1, frames, bins, 1)))


class Net16x8(Net):
    """16-bit activations, 8-bit weights and 64-bit biases."""

    def weights(self, source, shape, axis, *, per_channel=True, bias=True):
        channels = shape[axis]
        spread = (np.prod(shape) / channels) ** -0.5
        scale = spread / 50 * self.random.uniform(0.8, 1.2, channels if per_channel else None)
        values = np.round(self.random.normal(0, 50, shape)).clip(-127, 127)
        filters = self.tensor(shape, "int8", (scale, 0), data=values, axis=axis * per_channel)
        product = np.float32(scale) * np.float32(source.quantization[0])
        offsets = np.round(self.random.normal(0, 0.2, channels) / product)
        return [
            filters,
            self.tensor([channels], "int64", (product, 0), data=offsets) if bias else None,
        ]


def cnn_16x8():
    net = Net16x8("int16")
    return converted(net, _classifier(net, net.input(1, 12, 12, 3)))


def open_batch():
    """Keras flattens with SHAPE, STRIDED_SLICE, PACK and RESHAPE while the batch is open."""
    net = Net()
    x = net.conv(net.input(1, 8, 8, 3), 8, stride=2)
    x = net.op("GELU", [x], net.like(x), options("Gelu"))
    sizes = [_length(net, x), net.integers(4 * 4 * 8)]
    shape = net.op("PACK", sizes, net.tensor((2,), "int32"), options("Pack", valuesCount=2))
    scores = net.softmax(net.dense(net.op("RESHAPE", [x, shape], net.tensor((1, 4 * 4 * 8))), 10))
    for tensor in net.graph.tensors:
        if tensor.type == schema.TensorType.FLOAT32 and not tensor.buffer:
            tensor.shapeSignature = [-1, *tensor.shape[1:]]
    return converted(net, scores)


def keypoints():
    """The features of the cells that score above a threshold, and their sum over their count + 1.

    The first output's size varies, and the second is wrong if the SHAPE is taken for a constant.
    """
    net = Net()
    features = net.conv(net.input(1, 8, 8, 3), 8)
    scores = net.reshape(net.conv(features, 1, 1), 1, 8, 8)
    found = net.op("GREATER", [scores, net.literal(0.1)], net.tensor(scores.shape, "bool"))
    places = net.op("WHERE", [found], net.open((-1, 3), "int64"))
    points = net.op("GATHER_ND", [features, places], net.open((-1, 8)))
    count = net.op("CAST", [_after(net, _length(net, points))], net.tensor(()))
    return converted(net, points, net.binary("DIV", _sum_of_rows(net, points), count))


def growing_loop(units=32):
    """A WHILE that appends from one to six rows, as the input decides, and a head on their sum."""

    def condition(net, step, last, row, rows):
        return [net.op("LESS_EQUAL", [step, last], net.tensor((), "bool"))]

    def body(net, step, last, row, rows):
        row = net.unary("TANH", net.dense(row, units))
        longer = net.open((-1, units))
        net.op("CONCATENATION", [rows, row], longer, options("Concatenation", axis=0))
        return [_after(net, step), last, row, longer]

    net = Net()
    row = net.dense(net.input(1, 16), units)
    last = net.arg_max(net.reshape(net.dense(row, 6), 6))
    start = [net.integers(0), last, row, row]
    end = [*map(net.like, start[:3]), net.open((-1, units))]
    rows = net.loop(condition, body, start, end)[-1]
    return converted(net, net.dense(_sum_of_rows(net, rows), 4))


def spare_subgraph():
    """A plain CNN beside a subgraph that nothing calls, with an operator that Arm NN lacks."""
    net = Net()
    image = net.input(1, 12, 12, 3)
    net.subgraph(lambda net, x: [net.unary("SIGN", x)], image)
    return converted(net, _classifier(net, image))


STATEFUL = {"wake_word_int8": wake_word, "wake_word_f32": partial(wake_word, "float32")}
MODERN = STATEFUL | {
    build.__name__: build
    for build in (
        gru,
        branching,
        spectrogram,
        cnn_16x8,
        open_batch,
        keypoints,
        growing_loop,
        spare_subgraph,
    )
}
