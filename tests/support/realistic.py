"""Networks of the shapes that MLPerf Tiny has, with seeded weights. They need no download."""

from support.models import Net
from support.tool import public_model


def _separable(net, x, channels, stride=1):
    return net.conv(
        net.depthwise(x, stride=stride, activation="RELU"), channels, 1, activation="RELU"
    )


def _classified(net, x, classes):
    pooled = net.pool(x, "AVERAGE", x.shape[1:3], 1, "VALID")
    return net.softmax(net.dense(net.reshape(pooled, 1, x.shape[3]), classes))


def _keyword_spotter(net):
    x = net.conv(net.input(1, 49, 10, 1), 64, (10, 4), 2, activation="RELU")
    for _ in range(4):
        x = _separable(net, x, 64)
    return _classified(net, x, 12)


def _mobilenet(net):
    x = net.conv(net.input(1, 96, 96, 3), 8, 3, 2, activation="RELU")
    for channels in (16, 32, 32, 64, 64, *[128] * 6, 256, 256):
        x = _separable(net, x, channels, 2 if channels > max(16, x.shape[3]) else 1)
    return _classified(net, x, 2)


def _resnet(net):
    x = net.conv(net.input(1, 32, 32, 3), 16, activation="RELU")
    for channels, stride in ((16, 1), (32, 2), (64, 2)):
        deep = net.conv(net.conv(x, channels, 3, stride, activation="RELU"), channels)
        x = net.binary("ADD", deep, x if stride == 1 else net.conv(x, channels, 1, stride), "RELU")
    return _classified(net, x, 10)


def _autoencoder(net):
    x = net.input(1, 640)
    for units in (*[128] * 4, 8, *[128] * 4):
        x = net.dense(x, units, "RELU")
    return net.dense(x, 640)


_NETWORKS = {"kws": _keyword_spotter, "vww": _mobilenet, "resnet8": _resnet, "ad": _autoencoder}


def and_generated(*names):
    """Names for `realistic_model`: each of these MLPerf Tiny models, and its generated twin."""
    return [f"{origin}_{name}" for name in names for origin in ("generated", "mlperf")]


def realistic_model(name, folder):
    """The file of `mlperf_vww_int8`, say, or of `generated_vww_int8`."""
    origin, network, dtype = name.split("_")
    if origin != "generated":
        return public_model(f"{name}.tflite")
    net = Net({"f32": "float32"}.get(dtype, dtype), seed=1)
    (folder / f"{name}.tflite").write_bytes(net.finish(_NETWORKS[network](net)))
    return folder / f"{name}.tflite"
