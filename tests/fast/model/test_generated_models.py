"""The models that other tests rely on are what they claim to be, by LiteRT's account."""

from types import SimpleNamespace

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model import tflite
from armnn_deploy.model.generated_inputs import STYLES, drawn
from support.builtins import BUILTINS, NOT_RUN_BY_LITERT
from support.converter import OPERATOR_NAMES
from support.models import Net, reference_interpreter, reference_outputs
from support.modern import MODERN, STATEFUL, branching, growing_loop, keypoints

BLIND_TO_VALUES = ("RANK", "SHAPE", "ZEROS_LIKE")
WITH_STATE = (
    *("ASSIGN_VARIABLE", "LSTM", "RNN", "SVDF"),
    *(f"{way}DIRECTIONAL_SEQUENCE_{cell}" for way in ("UNI", "BI") for cell in ("LSTM", "RNN")),
)
MODELS = BUILTINS | MODERN


def unpacked(model):
    return schema.ModelT.InitFromPackedBuf(model, 0)


def samples(model):
    """The inputs in each generated style."""
    graph = tflite.parse(model, "model")
    return [[x[0, ...] for x in drawn(graph, style).values()] for style in range(len(STYLES))]


def results(model):
    return [reference_outputs(model, inputs) for inputs in samples(model)]


def operand_values(model, name, position):
    """What an input of the main subgraph's operator `name` holds in each style."""
    tables = unpacked(model)
    graph = tables.subgraphs[0]
    names = [OPERATOR_NAMES[code.builtinCode] for code in tables.operatorCodes]
    (operator,) = (each for each in graph.operators if names[each.opcodeIndex] == name)
    net = Net()
    net.model, net.graph = tables, graph
    probe = net.finish(SimpleNamespace(index=operator.inputs[position]))
    return {outputs[0].item() for outputs in results(probe)}


def test_every_operator_of_the_schema_has_a_model_or_a_reason():
    assert sorted([*BUILTINS, *NOT_RUN_BY_LITERT]) == sorted(interpreter_support().operators)


@pytest.mark.parametrize("name", NOT_RUN_BY_LITERT)
def test_litert_has_no_kernel_for_an_operator_without_a_model(name):
    net = Net()
    model = net.finish(net.unary(name, net.input(4)))
    with pytest.raises((ValueError, RuntimeError), match=name):
        reference_interpreter(model)


def test_each_model_contains_its_operator():
    for name, build in BUILTINS.items():
        assert name in {OPERATOR_NAMES[it.builtinCode] for it in unpacked(build()).operatorCodes}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_runs_on_every_style_and_depends_on_its_inputs(name):
    model = MODELS[name]()
    finite = [outputs for outputs in results(model) if all(np.isfinite(x).all() for x in outputs)]
    distinct = {b"".join(x.tobytes() for x in outputs) for outputs in finite}
    assert len(distinct) == 1 if name in BLIND_TO_VALUES else len(distinct) > 1

    for code in unpacked(model).operatorCodes:
        operator = code.customCode.decode() if code.customCode else OPERATOR_NAMES[code.builtinCode]
        kernel = interpreter_support().kernels[operator]
        assert kernel.oldest_version <= code.version <= kernel.newest_version


@pytest.mark.parametrize("name", [*STATEFUL, *WITH_STATE])
def test_a_stateful_model_answers_the_same_input_differently(name):
    model = MODELS[name]()
    interpreter = reference_interpreter(model)
    (source,), (result, *_) = interpreter.get_input_details(), interpreter.get_output_details()
    answers = []
    for _ in range(2):
        interpreter.set_tensor(source["index"], samples(model)[0][0])
        interpreter.invoke()
        answers.append(interpreter.get_tensor(result["index"]))
    assert not np.allclose(*answers, atol=1e-3)


def test_the_generated_inputs_take_both_branches():
    assert operand_values(branching(), "IF", 0) == {False, True}


def test_the_generated_inputs_run_the_loop_for_different_lengths():
    assert len(operand_values(growing_loop(), "WHILE", 1)) > 1


def test_the_number_of_keypoints_varies_and_enters_the_arithmetic():
    found = results(keypoints())
    assert len({len(points) for points, _ in found}) > 2
    for points, summary in found:
        np.testing.assert_allclose(summary[0], points.sum(0) / (len(points) + 1), 1e-4, 1e-5)
