import contextlib
import gzip
import io
import re
import shlex
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from hypothesis import given, settings
from hypothesis import strategies as st

from armnn_deploy.base.errors import InputError
from armnn_deploy.build.models import read_models
from armnn_deploy.build.request import ModelChoices
from armnn_deploy.check.checking import refused
from armnn_deploy.model import tflite, tflite_rules
from armnn_deploy.model.model import read_model
from armnn_deploy.model.outlook import left_to_tflite
from support import modern
from support.model_reports import model_report
from support.models import Net, options, random_inputs, reference_outputs
from support.networks import random_network, tangled_network
from support.operators import operator_model
from support.tool import WANDBOARD, deploy, public_model


def verdict_of(model):
    return refused(model).verdict if model.is_ruled_out else None


def review(model):
    return tflite_rules.review(tflite.parse(model, "model"), ())


def open_network(stored=1, signature=(-1, -1, -1, 3)):
    """Pads its input by as much as it is high, as exporters write with open dimensions."""
    net = Net()
    x = net.input(1, stored, stored, 3, name="image", shapeSignature=signature)
    sizes = net.op("SHAPE", [x], net.tensor((4,), "int32"), options("Shape", outType=2))
    rest = net.op("FLOOR_MOD", [sizes, net.integers([1, 4, 4, 1])], net.tensor((4,), "int32"))
    pairs = net.op(
        "PACK", [rest, rest], net.tensor((4, 2), "int32"), options("Pack", valuesCount=2, axis=1)
    )
    padded = net.tensor(x.shape, name="padded", shapeSignature=signature)
    return net.finish(net.op("PAD", [x, pairs], padded))


def test_every_problem_is_listed_without_a_board_or_a_compiler(saved, tmp_path):
    net = Net()
    x = net.input(1, 4)
    for name in ("COS", "SIGN", "STABLEHLO_ABS", "STABLEHLO_ABS"):
        x = net.unary(name, x)
    for custom in ("FlexErf", "Mine", "edgetpu-custom-op", "ethos-u"):
        x = net.op("CUSTOM", [x], net.like(x), custom=custom)
    odd = net.op("CAST", [x], net.tensor((1, 4), name="odd"))
    net.graph.tensors[odd.index].type = schema.TensorType.BFLOAT16
    text = net.op("CAST", [odd], net.tensor((1, 4), "string", name="words"))
    model = saved(net.finish(text))

    bare = {"PATH": tmp_path / "nothing", "ARMNN_DEPLOY_HOME": tmp_path / "home"}
    report = model_report("inspect", model, env=bare, expect=1)
    assert [(f["rule"], f.get("operator", f.get("tensor"))) for f in report["findings"]] == [
        ("flex-operator", 4),
        ("custom-operator", 5),
        ("compiled-for-accelerator", 6),
        ("compiled-for-accelerator", 7),
        ("unsupported-type", "words"),
        ("unsupported-operator", 2),
        ("unsupported-type", "odd"),
    ]
    assert "own_operators" in report["findings"][1]["fix"]
    assert "STABLEHLO_ABS (operator 2, 3)" in report["findings"][5]["message"]
    checked = model_report("check", model, "--target", WANDBOARD, env=bare, expect=1)
    assert (checked["verdict"], checked["findings"]) == ("unsupported", report["findings"])
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (operator_model("conv_grouped"), ["operator-rewritten"]),
        (modern.open_batch(), ["operator-folded", "operator-rewritten"]),
        (modern.spectrogram(), ["tflite-kernel"]),
        (modern.spare_subgraph(), []),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else ",".join(value),
)
def test_what_will_be_adapted_is_said_and_rules_nothing_out(saved, content, expected):
    inspection = read_model(saved(content), {}).inspection
    assert inspection.ok
    assert {finding.rule for finding in inspection.findings} == {*expected}


def test_a_model_that_litert_refuses_is_not_adapted(saved):
    net = Net("int16")
    read = read_model(saved(net.finish(net.unary("COS", net.input(1, 4)))), {})
    assert (verdict_of(read), read.findings[0].rule) == ("unsupported", "no-reference")


def test_an_open_batch_is_normal():
    net = Net()
    assert review(net.finish(net.unary("RELU", net.input(1, 4, shapeSignature=[-1, 4])))) == []


def test_an_open_dimension_is_reported_once_where_it_starts():
    (finding,) = (f for f in review(open_network()) if f.rule == "open-dimension")
    assert (finding.tensor, finding.severity) == ("image", "error")
    assert "'padded'" in finding.message and "--input-shape image=1,N,N,3" in finding.fix
    (finding,) = (f for f in review(open_network(8)) if f.rule == "open-dimension")
    assert finding.severity == "warning"


@pytest.mark.parametrize("size", [-1, 0])
def test_a_dimension_below_one_makes_the_model_invalid(saved, size):
    net = Net()
    model = saved(net.finish(net.mean(net.input(1, size, size, 3, name="search"))))
    read = read_model(model, {})
    assert (verdict_of(read), read.findings[0].tensor) == ("invalid", "search")
    assert not read_model(model, {"search": (1, 15, 15, 3)}).is_ruled_out


def test_a_tensor_that_nothing_computes_makes_the_model_invalid(saved):
    net = Net()
    model = net.finish(net.binary("ADD", net.input(4), net.tensor((4,), name="lost")))
    assert verdict_of(read_model(saved(model), {})) == "invalid"
    assert review(model)[0].tensor == "lost"


def test_fixed_shapes_fold_the_arithmetic_on_sizes_and_keep_the_numbering(saved):
    read = read_model(saved(open_network()), {"image": (2, 5, 6, 3)})
    assert [finding.rule for finding in read.findings] == ["model-rewritten"]
    assert [(op.index, op.name) for op in read.graph.operators] == [(3, "PAD")]
    (image,) = random_inputs(read.content)
    (padded,) = reference_outputs(read.content, [image])
    assert np.array_equal(padded, np.pad(image, [(0, 0), (1, 1), (2, 2), (0, 0)]))
    assert read.inspection.outputs[0].shape == padded.shape


@pytest.mark.parametrize("typed", ["image=1,5,6,3", "image=[1, 5, 6, 3]", "image = 1x5x6x3"])
def test_shapes_are_read_as_people_type_them(saved, typed):
    report = model_report("inspect", saved(open_network()), "--input-shape", typed)
    assert report["inputs"][0]["shape"] == [1, 5, 6, 3]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("imag=1,5,6,3", "Did you mean image?"),
        ("image=1,3,5,6", "does not fit"),
        ("image=5,6,3", "does not fit"),
        ("image=1,-1,6,3", "sizes of 1 or more"),
        ("image=1,99999,99999,3", "over the limit"),
    ],
)
def test_a_wrong_shape_is_refused(saved, typed, said):
    assert said in deploy("inspect", saved(open_network()), "--input-shape", typed, expect=2).stderr


def test_each_of_several_models_gets_its_own_shapes(saved):
    paths = [saved(open_network(), "a.tflite"), saved(random_network(0), "b.tflite")]
    fixed, untouched = read_models(ModelChoices(paths, {"image": (1, 2, 2, 3)}), ())
    assert fixed.inspection.inputs[0].shape == (1, 2, 2, 3)
    assert untouched.content == random_network(0)
    with pytest.raises(InputError, match="no model has an input named picture"):
        read_models(ModelChoices(paths, {"picture": (1,)}), ())


def test_weights_after_the_flatbuffer_are_noticed_and_brought_inside(saved):
    net = Net()
    output = net.binary("ADD", net.input(4, name="x"), net.constant(4))
    weights = net.model.buffers[1].data.tobytes()
    net.model.buffers[1] = schema.BufferT(offset=4096, size=len(weights))
    model = saved(net.finish(output).ljust(4096, b"\0") + weights)
    fixed = read_model(model, {})
    assert not fixed.suits_armnn and not fixed.is_ruled_out
    assert not tflite.keeps_weights_outside(fixed.content)
    assert reference_outputs(fixed.content, [np.zeros(4, "f")])[0].tobytes() == weights


def _zipped():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("config.json", "{}")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS"),
        (b"\x89HDF\r\n\x1a\n" + bytes(64), "Keras"),
        (_zipped(), "zip"),
        (gzip.compress(b"model"), "gzip"),
        (b"\n\n<!DOCTYPE html>", "web page"),
        (b"\x08", "not a TFLite or ONNX"),
        (random_network(0)[:-200], "truncated"),
        (random_network(0)[:8], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model_is_named_for_what_it_is(saved, content, said):
    with pytest.raises(InputError, match=said) as refusal:
        read_model(saved(content), {})
    assert refusal.value.hint


def test_a_pytorch_file_is_sent_to_todays_converter(saved):
    with pytest.raises(InputError, match="pickle") as refusal:
        read_model(saved(b"\x80\x02" + bytes(64)), {})
    assert "litert-torch: litert_torch.convert(" in refusal.value.hint


def test_a_file_over_the_limit_is_refused_unread(saved):
    path = saved(random_network(0))
    with path.open("r+b") as stream:
        stream.truncate(600 << 20)
    assert "the limit is 512 MB" in deploy("inspect", path, expect=2).stderr


HEALTHY = random_network(1, depth=2)


@settings(max_examples=300)
@given(st.integers(8, len(HEALTHY) - 1), st.integers(0, 255))
def test_a_damaged_byte_gives_findings_or_a_refusal_but_no_other_exception(position, value):
    with contextlib.suppress(InputError):
        graph = tflite.parse(HEALTHY[:position] + bytes([value]) + HEALTHY[position + 1 :], "")
        assert all(finding.fix for finding in tflite_rules.review(graph, ()))
        assert all(graph.describe(op) for op in graph.operators)


@pytest.mark.parametrize("seed", range(6))
def test_a_part_computes_what_it_did_in_the_whole(seed):
    graph = tflite.parse(tangled_network(seed), "")
    tapped = graph.tapped()
    inputs = random_inputs(graph.original)
    values = dict(zip(graph.inputs, inputs, strict=True))
    values |= zip(tapped.outputs, reference_outputs(tflite.serialize(tapped), inputs), strict=True)
    part = graph.part(graph.operators[1::3] + graph.operators[2::3])
    results = reference_outputs(tflite.serialize(part), [values[n] for n in part.inputs])
    for number, result in zip(part.outputs, results, strict=True):
        assert np.array_equal(result, values[number])


@pytest.mark.parametrize(
    ("name", "verdict", "expected"),
    [
        ("negative_dimension", "invalid", {"bad-dimension"}),
        ("dilated_conv_dynamic_hw", "unsupported", {"open-dimension"}),
        ("tflm_keyword_svdf", None, set()),
        ("split_concat_edgetpu", "unsupported", {"compiled-for-accelerator"}),
        ("tokenizer_flex", "unsupported", {"flex-operator", "unsupported-type"}),
        ("microwakeword_vad_stateful", None, set()),
        ("tflm_person_detect_int8", None, {"bad-quantization"}),
    ],
)
def test_public_models(name, verdict, expected):
    read = read_model(public_model(f"{name}.tflite"), {})
    assert verdict_of(read) == verdict
    assert expected <= {finding.rule for finding in read.findings}


def test_a_computed_parameter_and_state_are_left_to_tflite():
    net = Net()
    x = net.input(1, 4)
    padded = net.op("MIRROR_PAD", [x, net.input(2, 2, dtype="int32")], net.like(x))
    stateful = net.binary("ADD", net.unary("TANH", padded), net.tensor((1, 4), isVariable=True))
    reasons = left_to_tflite(tflite.parse(net.finish(stateful), ""))
    assert [op.name for op in reasons] == ["MIRROR_PAD", "ADD"]
    assert ["constants" in why or "state" in why for why in reasons.values()] == [True, True]


def test_a_tensors_name_steers_neither_a_terminal_nor_a_shell(saved):
    name = "\x1b]0;title\x07\x1b[2J\x9b $(reboot)"
    net = Net()
    model = saved(net.finish(net.unary("RELU", net.input(1, 1, name=name, shapeSignature=[1, -1]))))
    for done in (
        deploy("inspect", model, expect=1),
        deploy("inspect", model, "--input-shape", "other=1,2", expect=2),
        deploy("build", "--target", WANDBOARD, "--model", model, cwd=model.parent, expect=1),
    ):
        assert "$(reboot)" in done.stdout + done.stderr
        assert not re.search("[\x1b\x07\x9b]", done.stdout + done.stderr)
    assert shlex.split(review(model.read_bytes())[0].fix)[2] == f"{name}=1,N,"
