"""Seeded random networks over many operators and types. LiteRT runs every one of them."""

from support.models import TYPES, Net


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
