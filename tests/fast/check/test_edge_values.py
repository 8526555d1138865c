"""Edge values reach the edges, and stay where LiteRT's result is defined."""

import numpy as np
import pytest

from armnn_deploy.check.edge_values import edge_values
from armnn_deploy.model import tflite
from armnn_deploy.model.armnn_limits import takes_as_it_is
from armnn_deploy.model.generated_inputs import drawn
from armnn_deploy.model.outlook import left_to_tflite
from support.models import Net
from support.operator_forms import FORMS
from support.operators import OPERATORS


def operands(name, dtype):
    net = Net(dtype)
    graph = tflite.parse(net.finish((OPERATORS | FORMS)[name](net)), name)
    return list(edge_values(graph, drawn(graph), 3, seed=0).values())


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize(
    ("name", "exact"),
    [
        ("add_rows", lambda a, b: a + b),
        ("sub_crosswise", lambda a, b: a - b[:, np.newaxis]),
        ("mul_by_three", lambda a: a * 3),
        ("neg", lambda a: -a),
        ("pow_rows", lambda a, b: a**b),
        ("floor_div_rows", lambda a, b: a // b),
        ("sum_over_last", lambda a: abs(a).sum(-1)),
    ],
)
def test_integer_results_are_large_but_never_overflow(name, exact, dtype):
    results = exact(*(values.astype(object) for values in operands(name, dtype)))
    limits = np.iinfo(dtype)
    assert limits.min <= results.min() and results.max() <= limits.max
    assert abs(results).max() > limits.max >> 6


def test_quotients_have_every_pair_of_signs_and_equal_operands():
    a, b = operands("floor_div_rows", "int32")
    signs = {*zip(np.sign(a).flat, np.sign(b).flat, strict=True)}
    assert {(-1, -1), (-1, 1), (1, -1), (1, 1)} <= signs
    assert b.all() and (a == b).any()


def test_negative_bases_get_whole_exponents_and_positive_ones_fractions():
    base, exponent = operands("pow_rows", "float32")
    assert (base < 0).any() and (exponent % 1).any() and np.isfinite(base**exponent).all()


@pytest.mark.parametrize("name", ["log", "rsqrt", "sqrt"])
def test_roots_and_logarithms_get_no_negative_number(name):
    (x,) = operands(name, "float32")
    assert (x.min() == 0 if name == "sqrt" else 0 < x.min() < 1e-9) and x.max() > 1e9


def test_a_quantised_range_is_used_to_both_ends_at_once_and_in_turn():
    mixed, low, high = operands("tanh", "int8")[0]
    assert (mixed.min(), mixed.max()) == (-128, 127) and low.max() < -120 and high.min() > 120


def test_indices_reach_both_ends_and_no_further():
    _, indices = operands("gather_rows_int32", "float32")
    assert (indices.min(), indices.max()) == (0, 299)


def test_padding_that_follows_the_inputs_never_runs_in_arm_nn_whatever_the_samples():
    net = Net()
    x = net.input(2, 3)
    model = net.finish(net.op("PAD", [x, net.input(2, 2, dtype="int32")], net.like(x)))
    graph = tflite.parse(model, "model")
    assert not takes_as_it_is(graph) and [op.name for op in left_to_tflite(graph)] == ["PAD"]
