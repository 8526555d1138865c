"""Seeded random networks over many operators and types. LiteRT runs every one of them."""

import math

from support.models import TYPES, Net, options


def _pick(net, *choices):
    return choices[net.random.integers(len(choices))]


def _window(net, x):
    fits = min(x.shape[1:3]) >= 5
    stride = _pick(net, 1, 1, 2)
    return {
        "kernel": _pick(net, 1, 3, 3, 5, (1, 3), 2),
        "stride": stride,
        "dilation": _pick(net, 1, 1, 2) if stride == 1 and min(x.shape[1:3]) >= 9 else 1,
        "padding": _pick(net, "SAME", "VALID") if fits else "SAME",
        "activation": _pick(net, "NONE", "RELU", "RELU6"),
    }


def _split_and_join(net, x):
    left, right = net.split(net.conv(x, 8, 1), 2)
    return net.concat([net.unary("RELU", right), left])


def _gate(net, x):
    return net.binary("MUL", x, net.unary("LOGISTIC", net.conv(net.mean(x), x.shape[3], 1)))


def _if_small(grow):
    return lambda net, x: grow(net, x if max(x.shape[1:3]) <= 8 else net.pool(x))


def _unary(name):
    return lambda net, x: net.unary(name, x)


# Each takes a net and an NHWC tensor, and returns another.
BLOCKS = {
    "conv": lambda net, x: net.conv(x, _pick(net, 3, 4, 8, 13), **_window(net, x)),
    "depthwise": lambda net, x: net.depthwise(x, 2 if x.shape[3] < 5 else 1, **_window(net, x)),
    "padded_conv": lambda net, x: net.conv(net.pad(x), 8, padding="VALID"),
    "transpose_conv": _if_small(lambda net, x: net.transpose_conv(x, 4)),
    "max_pool": lambda net, x: net.pool(x, "MAX", _pick(net, 2, 3), _pick(net, 1, 2)),
    "average_pool": lambda net, x: net.pool(x, "AVERAGE", _pick(net, 2, 3), _pick(net, 1, 2)),
    "residual": lambda net, x: net.binary("ADD", x, net.conv(x, x.shape[3]), "RELU"),
    "subtract": lambda net, x: net.binary("SUB", x, net.constant(x.shape[3])),
    "gate": _gate,
    "maximum": lambda net, x: net.binary("MAXIMUM", x, net.pool(x, "AVERAGE", 3, 1)),
    "split_and_join": _split_and_join,
    "concat": lambda net, x: net.concat([x, net.unary("RELU6", x)], _pick(net, 1, 2, 3)),
    "transpose": lambda net, x: net.transpose(x, 0, 2, 1, 3),
    "reshape": lambda net, x: net.reshape(x, x.shape[0], x.shape[2], x.shape[1], x.shape[3]),
    "crop": lambda net, x: net.crop(net.pad(x), (0, 0, 1, 0), x.shape),
    "bilinear": _if_small(lambda net, x: net.resize(x, "BILINEAR")),
    "nearest": _if_small(lambda net, x: net.resize(x, "NEAREST_NEIGHBOR")),
    **{name.lower(): _unary(name) for name in ("RELU", "TANH", "HARD_SWISH", "LEAKY_RELU")},
}

HEADS = {
    "none": lambda net, x: x,
    "dense": lambda net, x: net.dense(x, 7, "RELU"),
    "classifier": lambda net, x: net.softmax(net.dense(net.mean(x), 5)),
}


def random_network(seed, dtype=None, depth=4, blocks=tuple(BLOCKS)):
    """The bytes of a model of `depth` blocks, drawn from those named, and a head."""
    net = Net(dtype or TYPES[seed % len(TYPES)], seed)
    x = net.input(1, _pick(net, 6, 9, 12), _pick(net, 6, 7, 12), _pick(net, 1, 3, 4))
    for _ in range(depth):
        x = BLOCKS[_pick(net, *blocks)](net, x)
    return net.finish(_pick(net, *HEADS.values())(net, x))


def _regrouped(net, x):
    size, shape = math.prod(x.shape), []
    for _ in range(_pick(net, 1, 2, 3)):
        shape.append(_pick(net, *(n for n in (1, 1, 2, 3, 4) if size % n == 0)))
        size //= shape[-1]
    return net.reshape(x, *shape, size)


def _axis(net, x):
    return int(net.random.integers(len(x.shape)))


def _halves(net, x):
    axis = _axis(net, x)
    return net.split(x, 2, axis) if x.shape[axis] % 2 == 0 else _regrouped(net, x)


def _unpacked(net, x):
    axis = _axis(net, x)
    if len(x.shape) < 3 or x.shape[axis] > 4:
        return _regrouped(net, x)
    parts = [net.like(x, x.shape[:axis] + x.shape[axis + 1 :]) for _ in range(x.shape[axis])]
    return net.op("UNPACK", [x], parts, options("Unpack", num=len(parts), axis=axis))


def _of_image(layer):
    return lambda net, x: layer(net, x) if len(x.shape) == 4 else _regrouped(net, x)


# Each takes a net and a tensor of two to four dimensions, and returns one or a list.
KNOTS = (
    _regrouped,
    _regrouped,
    _halves,
    _unpacked,
    lambda net, x: net.concat([net.unary("RELU6", x), net.unary("RELU", x)], _axis(net, x)),
    lambda net, x: net.concat([x, x], _axis(net, x)),
    lambda net, x: net.transpose(x, *net.random.permutation(len(x.shape)).tolist()),
    lambda net, x: net.binary(_pick(net, "ADD", "MUL"), x, net.constant(x.shape[-1])),
    lambda net, x: net.binary("SUB", x, net.unary("TANH", x)),
    lambda net, x: net.crop(x, [0] * len(x.shape), [(size + 1) // 2 for size in x.shape]),
    lambda net, x: net.dense(x, 6),
    lambda net, x: net.softmax(x),
    _of_image(lambda net, x: net.conv(x, 4, _pick(net, 1, 3))),
    _of_image(lambda net, x: net.depthwise(x)),
    _of_image(lambda net, x: net.pool(net.pad(x), _pick(net, "MAX", "AVERAGE"), 3, 1, "VALID")),
)


def tangled_network(seed, dtype=None, size=10):
    """A model that branches, splits and changes rank, so that Arm NN shares and skips tensors."""
    net = Net(dtype or TYPES[seed % len(TYPES)], seed)
    tensors, ends = [net.input(1, 4, 6, 4)], []
    for _ in range(size):
        x = _pick(net, *tensors[-3:])
        made = _pick(net, *KNOTS)(net, x)
        made = made if isinstance(made, list) else [made]
        tensors += made
        ends = [end for end in ends if end is not x] + made[-1:]
    return net.finish(*ends)
