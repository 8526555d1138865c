"""The peers themselves. Those that run one download it, so they are slow."""

from dataclasses import replace

import numpy as np
import pytest

from armnn_deploy.check.peers.peer import NoPeerError
from armnn_deploy.check.peers.peer_measuring import verified
from armnn_deploy.check.peers.providing import peer_for
from armnn_deploy.check.peers.xnnpack_graph import for_xnnpack
from armnn_deploy.device.counting import InstructionCounter
from armnn_deploy.device.cycles import Estimator
from armnn_deploy.model.generated_inputs import drawn
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.models import Net, reference_outputs
from support.tool import WANDBOARD

PI4, PI5 = "aarch64-raspberrypi4", "aarch64-raspberrypi5"


def convolution(dtype="int8", then=lambda net, x: x):
    net = Net(dtype)
    return net.finish(then(net, net.conv(net.input(1, 16, 16, 32), 32)))


def many_operators(dtype):
    """Each is an output, so that no later one hides its mistake."""
    net = Net(dtype)
    x = net.input(1, 9, 8, 4)
    outputs = [
        net.conv(x, 6, (3, 2), 2, activation="RELU6"),
        net.conv(x, 5, 3, 1, 2, "VALID"),
        net.depthwise(x, 2, stride=2),
        net.transpose_conv(x, 3),
        net.dense(x, 7, "RELU"),
        net.pool(x, "MAX", 3),
        net.pool(x, "AVERAGE", (9, 8), 1, "VALID"),
        net.binary("SUB", x, net.constant(4)),
        net.swish(x),
        net.mean(x),
        net.resize(x, halfPixelCenters=True),
        net.transpose(x, 0, 3, 1, 2),
        net.crop(net.pad(x), (0, 0, 2, 1), (1, 5, 7, 2)),
        net.concat([x, *(net.unary("RELU", x) for _ in range(6))], 1),
    ]
    if dtype == "float32":
        outputs += [net.softmax(x), net.pool(x, "AVERAGE", 3), net.unary("LEAKY_RELU", x)]
    return net.finish(*outputs)


def ready(board, path):
    peer = peer_for(probe_target(load_board(board)))
    model = peer.prepare(read_model(path, {}))
    return peer, model, [values.tobytes() for values in drawn(model.graph).values()]


def test_only_a_last_softmax_is_left_out_for_xnnpack(saved):
    last = for_xnnpack(read_model(saved(convolution(then=Net.softmax)), {}))
    assert [op.name for op in last.left_out] == ["SOFTMAX"]
    assert last.graph.outputs == last.graph.operators[0].outputs
    inside = convolution(then=lambda net, x: net.conv(net.softmax(x), 4))
    with pytest.raises(NoPeerError, match=r"cannot run operator 1 \(SOFTMAX\)$"):
        for_xnnpack(read_model(saved(inside), {}))


def test_a_peer_with_other_results_does_not_agree(saved):
    content = convolution("float32")
    model = for_xnnpack(read_model(saved(content), {}))
    given = np.random.default_rng(0).normal(size=(1, 16, 16, 32)).astype("float32")
    (right,) = reference_outputs(content, [given])
    assert verified(model, [given.tobytes()], [right.tobytes()])[1]
    assert not verified(model, [given.tobytes()], [right[:, ::-1].tobytes()])[1]


def test_a_soft_float_board_has_no_peer():
    target = probe_target(load_board(WANDBOARD))
    with pytest.raises(NoPeerError, match="hard float ABI"):
        peer_for(replace(target, board=target.board.model_copy(update={"float_abi": "softfp"})))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
@pytest.mark.parametrize("board", [WANDBOARD, PI4])
def test_a_peer_computes_the_model(saved, board, dtype):
    peer, model, inputs = ready(board, saved(many_operators(dtype)))
    deviation, _ = verified(model, inputs, peer.run(peer.qemu, model, inputs).outputs)
    assert deviation.amount <= (2 if deviation.in_steps else 1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("board", "dots"), [(PI4, 0), (PI5, 16 * 16 * 32 * 32 * 9 // 16)])
def test_litert_uses_dot_products_where_the_board_has_them(saved, board, dots):
    peer, model, inputs = ready(board, saved(convolution()))
    counter = InstructionCounter(peer.qemu, traced=peer.starts_inference)
    peer.run(counter, model, inputs, repeat=3)
    loops = Estimator.of(peer.qemu.board).timed(counter.flow)
    found = sum(it.loop.turns for it in loops for line in it.listing if line.startswith("sdot"))
    assert found == pytest.approx(dots, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("board", [WANDBOARD, PI4])
def test_a_peer_starts_the_threads_that_it_is_given(saved, tmp_path, board):
    peer, model, inputs = ready(board, saved(convolution()))

    def started(threads):
        log = tmp_path / f"calls-{threads}"
        tracing = replace(peer.qemu, options=("-strace", "-D", str(log)))
        peer.run(tracing, model, inputs, threads=threads)
        return log.read_text().count("CLONE_THREAD")

    assert (started(1), started(3)) == (0, 2)
