"""Channels go last once, and every operator is right in whatever layout it meets."""

import numpy as np
import pytest

from support.onnx_graphs import noise

IMAGE = {"x": noise(1, 4, 6, 8)}
WEIGHTS = noise(4, 4, 3, 3)
CONV = "Conv <pads = [1, 1, 1, 1]>"


@pytest.mark.parametrize(
    ("between", "stored"),
    [
        ("s = Sigmoid(a) b = Mul(a, s)", {}),
        ("b = Add(x, a)", {}),
        ("b = PRelu(a, k)", {"k": noise(4, 1, 1)}),
        ("m = GlobalAveragePool(a) s = HardSigmoid(m) b = Mul(s, a)", {}),
        ("m = ReduceMax <axes = [1]> (a) b = Sub(a, m)", {}),
        ("p, q = Split <axis = 1> (a) b = Concat <axis = 1> (q, p)", {}),
        ("b = Pad(a, k)", {"k": [0, 0, 1, 2, 0, 0, -1, 3]}),
        ('b = Pad <mode = "reflect"> (a, k)', {"k": [0, 0, 1, 2, 0, 0, 0, 3]}),
        ('b = Pad <mode = "edge"> (a, k)', {"k": [0, 0, 1, 2, 0, 0, 0, 3]}),
        ("b = Slice(a, s, e, k, d)", {"s": [5, 1], "e": [0, 8], "k": [2, 3], "d": [-2, 3]}),
        ("b = LRN <size = 3, alpha = 0.5> (a)", {}),
        ("b = Softmax <axis = 1> (a)", {}),
        ("b = InstanceNormalization(a, k, k)", {"k": noise(4)}),
        ('b = Resize(a, "", k)', {"k": [1.0, 1, 2, 3]}),
        ('b = Resize <mode = "linear"> (a, "", k)', {"k": [1.0, 1, 2, 1.5]}),
        ("b = MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (a)", {}),
        ("b = AveragePool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]> (a)", {}),
        (
            "b = ConvTranspose <strides = [2, 2], pads = [1, 1, 1, 1]> (a, k)",
            {"k": noise(4, 4, 4, 4)},
        ),
        ("b = ConvTranspose <strides = [2, 2], group = 4> (a, k)", {"k": noise(4, 1, 4, 4)}),
        ("b = Conv <group = 2> (a, k)", {"k": noise(4, 2, 1, 1)}),
        (
            "t = Transpose <perm = [0, 2, 3, 1]> (a) n = LayerNormalization(t, k) m = MatMul(n, v)"
            "b = Transpose <perm = [0, 3, 1, 2]> (m)",
            {"k": noise(4), "v": noise(4, 4)},
        ),
    ],
)
def test_only_the_input_and_the_output_are_transposed(agrees, between, stored):
    result = agrees(f"a = {CONV} (x, w) {between} y = {CONV} (b, w)", IMAGE, w=WEIGHTS, **stored)
    assert result.names["TRANSPOSE"] == 2


def test_transposes_that_cancel_leave_nothing(agrees):
    nodes = f"""a = Transpose <perm = [0, 3, 1, 2]> (x) b = {CONV} (a, w)
        y = Transpose <perm = [0, 2, 3, 1]> (b)"""
    assert agrees(nodes, {"x": noise(1, 6, 8, 4)}, w=WEIGHTS).names == {"CONV_2D": 1}


@pytest.mark.parametrize("seed", range(25))
def test_any_chain_of_moves_keeps_the_elements_in_place(agrees, seed):
    random = np.random.default_rng(seed)
    x = noise(*random.permutation([1, 2, 2, 3, 4, 3, 2])[: random.integers(2, 8)])
    shape, nodes, stored = list(x.shape), [], {}
    for n in range(8):
        axis, choice = int(random.integers(len(shape))), random.integers(7) if n % 2 else 7
        if choice == 0:
            cuts = np.flatnonzero(random.random(len(shape)) < 0.5)
            shape = [int(np.prod(it)) for it in np.split(random.permutation(shape), cuts)]
            node, stored[f"k{n}"] = f"Reshape(t{n}, k{n})", shape
        elif choice == 1:
            sizes = [size if random.random() < 0.5 else 1 for size in shape]
            node, stored[f"k{n}"] = f"Sub(k{n}, t{n})", noise(*sizes)
        elif choice == 2:
            node, shape[axis] = f"Concat <axis = {axis}> (t{n}, t{n})", 2 * shape[axis]
        elif choice == 3:
            node, shape[axis] = f"ReduceMean <axes = [{axis}]> (t{n})", 1
        elif choice == 4:
            stored[f"k{n}"] = random.integers(-shape[axis], shape[axis], 3)
            node, shape[axis] = f"Gather <axis = {axis}> (t{n}, k{n})", 3
        elif choice == 5:
            stored[f"k{n}"] = random.integers(2, size=(2, len(shape))).ravel()
            node, shape = (
                f"Pad(t{n}, k{n})",
                (stored[f"k{n}"].reshape(2, -1).sum(0) + shape).tolist(),
            )
        elif choice == 6:
            node = f"Softmax <axis = {axis}> (t{n})"
        else:
            order = random.permutation(len(shape)).tolist()
            node, shape = f"Transpose <perm = {order}> (t{n})", [shape[each] for each in order]
        nodes.append(f"t{n + 1} = {node}")
    graph = agrees(" ".join(nodes), {"t0": x}, "t8", **stored).graph
    inner = graph.producers.keys() - graph.outputs
    assert all(len(graph.tensors[number].shape) <= 5 for number in inner)
