"""What counts as rounding, for every type that an operator can give."""

import numpy as np
import pytest

from armnn_deploy.check import tolerance
from armnn_deploy.model import tflite
from armnn_deploy.model.litert import LiteRt
from support.models import Net

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def reference():
    with LiteRt() as litert:
        yield litert


def share(actual, expected, dtype):
    net = Net(dtype)
    (tensor,) = tflite.parse(net.finish(net.input(1)), "model").tensors
    values = (np.array([it], dtype) for it in (actual, expected))
    return tolerance.difference(tensor, *values).of_allowance


@pytest.mark.parametrize(
    ("dtype", "expected", "near", "far"),
    [
        ("complex64", 1 + 2j, 1.0001 + 2.0001j, 1 - 2j),
        ("complex64", 1 + 2j, 1 + 2j, complex(1, np.nan)),
        ("float64", 1.0, 1 + 1e-9, 1 + 1e-6),
        ("float64", 1e308, 1e308, -1e308),
        ("uint16", 0, 0, 2**16 - 1),
        ("uint32", 2**32 - 1, 2**32 - 1, 2**32 - 2),
        ("uint64", 2**64 - 1, 2**64 - 1, 2**64 - 2),
    ],
)
def test_each_type_has_its_own_precision(dtype, expected, near, far):
    assert share([near], [expected], dtype) <= 1 < share([far], [expected], dtype)
    assert share([], [], dtype) == 0


def judged(model, values, reference, change):
    graph = tflite.parse(model, "model")
    seen = {graph.inputs[0]: values[np.newaxis]}
    seen |= {number: change(it) for number, it in reference.run(graph, seen).items()}
    return tolerance.judge(graph, seen, reference).of_allowance


def test_a_spectrum_may_be_rounded_but_not_mirrored(reference):
    net = Net()
    inputs = [net.input(1, 16), net.integers([1, 16])]
    model = net.finish(net.op("RFFT2D", inputs, net.tensor((1, 9), "complex64")))
    wave = net.random.normal(size=(1, 16)).astype("float32")
    assert judged(model, wave, reference, lambda it: it * np.complex64(1 + 1e-5j)) <= 1
    assert judged(model, wave, reference, np.conj) > 1


def test_a_reshape_to_a_computed_shape_has_nothing_to_round(reference):
    net = Net("int8")
    model = net.finish(net.reshape_as_keras(net.input(1, 2, 4), 8))
    assert judged(model, np.zeros((1, 2, 4), "int8"), reference, lambda it: it + 1) > 1


def test_a_softmax_that_aborts_the_reference_kernel_is_still_judged(reference):
    net = Net("int8")
    model = net.finish(net.softmax(net.input(1, 4, quantization=(8e-9, 0))))
    scores = np.array([[-128, 0, 5, 127]], "int8")
    assert judged(model, scores, reference, lambda it: np.full_like(it, 256 // 4 - 128)) == 0
