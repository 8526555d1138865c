"""Folding a model, and dividing it between Arm NN and TFLite, changes none of its results."""

import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.check.samples import joined
from armnn_deploy.model import tflite
from armnn_deploy.model.deployment import TFLITE, adapted
from armnn_deploy.model.generated_inputs import STYLES, drawn
from armnn_deploy.model.graph import Operator
from armnn_deploy.model.handover import better_on_tflite
from armnn_deploy.model.litert import LiteRt
from armnn_deploy.model.model import read_model
from armnn_deploy.model.outlook import left_to_tflite
from armnn_deploy.model.stretches import in_stretches
from armnn_deploy.model.trailer import with_placement, without_trailer
from support import modern
from support.models import Net


@pytest.fixture(scope="module")
def reference():
    with LiteRt() as litert:
        yield litert


@pytest.fixture
def folded(saved):
    return lambda content: read_model(saved(content), {}).folded().graph


def results(reference, graph, like):
    varying = {n: like.tensors[n] for n in like.outputs if like.tensors[n].varies}
    stream = joined([drawn(graph, style) for style in range(len(STYLES))])
    return [it.tobytes() for it in reference.run(graph.with_tensors(varying), stream).values()]


@pytest.mark.parametrize("name", modern.MODERN)
def test_folding_and_any_order_of_stretches_keep_the_results(reference, folded, name):
    original, graph = tflite.parse(modern.MODERN[name](), ""), folded(modern.MODERN[name]())
    expected = results(reference, original, graph)
    assert results(reference, graph, graph) == expected
    random = np.random.default_rng(0)
    for _ in range(4):
        chosen = {op for op in graph.operators if random.random() < 0.6} - {*left_to_tflite(graph)}
        steps = in_stretches(graph, chosen.__contains__)
        order = [op for step in steps for op in ([step] if isinstance(step, Operator) else step)]
        assert results(reference, replace(graph, operators=tuple(order)), graph) == expected


def test_arithmetic_on_fixed_shapes_is_folded_and_on_varying_ones_is_not(folded):
    assert "SHAPE" not in {op.name for op in folded(modern.open_batch()).operators}
    graph = folded(modern.keypoints())
    assert "SHAPE" in {op.name for op in graph.operators}
    assert {"WHERE", "GATHER_ND"} <= {op.name for op in left_to_tflite(graph)}
    assert "CONV_2D" not in {op.name for op in left_to_tflite(graph)}


def test_what_a_loop_carries_varies_only_if_it_grows(folded):
    def varies(graph):
        return any(tensor.varies for each in graph.subgraphs for tensor in each.used.values())

    assert varies(folded(modern.growing_loop()))
    assert not varies(folded(modern.gru()))


def test_variables_do_not_cut_a_streaming_network_into_pieces(folded):
    graph = folded(modern.wake_word("int8"))
    left = left_to_tflite(graph)
    (stretch,) = (it for it in in_stretches(graph, lambda op: op not in left) if type(it) is tuple)
    assert len(stretch) == len(graph.operators) - len(left)


def test_a_part_with_a_variable_brings_all_that_writes_it(folded):
    graph = folded(modern.wake_word("int8"))
    part = graph.part([next(op for op in graph.operators if op.name == "READ_VARIABLE")])
    assert {"CALL_ONCE", "VAR_HANDLE", "ASSIGN_VARIABLE"} <= {op.name for op in part.operators}
    assert all(part.tensors[number].is_array for number in (*part.inputs, *part.outputs))


@pytest.mark.parametrize(
    ("units", "moved"), [(8, ["FULLY_CONNECTED", "RELU", "EXP"]), (512, ["EXP"])]
)
def test_a_stretch_must_gain_more_than_it_costs(folded, units, moved):
    net = Net()
    tuned = net.unary("RELU", net.dense(net.input(1, units), units))
    graph = folded(net.finish(net.unary("EXP", tuned)))
    assert [op.name for op in better_on_tflite(graph, ())] == moved


def test_the_file_holds_each_stretch_as_a_plain_model_and_repeats_to_the_byte(folded):
    def deployed():
        graph = folded(modern.spectrogram())
        return graph, adapted(graph, dict.fromkeys(left_to_tflite(graph), TFLITE))

    graph, deployment = deployed()
    assert deployment.content == deployed()[1].content
    outer = tflite.parse(deployment.content, "")
    assert deployment.kernels == {op.name for op in outer.operators if not op.custom}
    assert "RFFT2D" in deployment.kernels and "CONV_2D" not in deployment.kernels
    last = tflite.parse(outer.operators[-1].source.customOptions.tobytes(), "")
    assert "CONV_2D" in {op.name for op in last.operators}
    for ours, theirs in ((outer.inputs, graph.inputs), (outer.outputs, graph.outputs)):
        assert [(outer.tensors[n].name, str(outer.tensors[n])) for n in ours] == [
            (graph.tensors[n].name, str(graph.tensors[n])) for n in theirs
        ]


def test_a_placement_follows_the_users_own_bytes():
    text = b"3=CpuRef,7=CpuRef"
    placed = with_placement(b"model", {7: "CpuRef", 3: "CpuRef"})
    covered = b"modelADPLACE1" + text + struct.pack("<I", len(text))
    assert placed == covered + struct.pack("<I", zlib.crc32(covered)) + b"ADPLACE1"
    for file in (placed, with_placement(b"model", {}), b"model"):
        assert without_trailer(file, "m") == b"model"
    for damaged in (b"n" + placed[1:], placed[:-1], placed + b"\n"):
        with pytest.raises(InputError, match="does not match the checksum"):
            without_trailer(damaged, "m")
