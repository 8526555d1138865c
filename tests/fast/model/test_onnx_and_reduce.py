import shlex
import sys

import numpy as np
import onnx
import pytest
from onnx import helper

from armnn_deploy.base.errors import InputError
from armnn_deploy.model import tflite
from armnn_deploy.model.onnx_rules import inspect_onnx
from support.model_reports import model_report
from support.models import Net
from support.tool import deploy, public_model

LITERT = "from ai_edge_litert.interpreter import *; Interpreter(sys.argv[1]).allocate_tensors()"
ONNXRUNTIME = "import onnxruntime; onnxruntime.InferenceSession(sys.argv[1])"


def python(code):
    return shlex.join([sys.executable, "-c", f"import sys; {code}", "{}"])


def onnx_model(shape=(1, 4), middle=("Relu",), weight_shape=(4,)):
    names = ["Tanh", "Neg", *middle, "Abs", "Sigmoid"]
    nodes = [helper.make_node("Add", ["x", "w"], ["t0"])]
    for index, name in enumerate(names):
        domain, _, op = name.rpartition(".")
        nodes.append(helper.make_node(op, [f"t{index}"], [f"t{index + 1}"], domain=domain))
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(f"t{len(names)}", onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(np.ones(weight_shape, "f"), "w")],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("vendor", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def test_a_symbolic_dimension_is_named_and_can_be_fixed(saved):
    model = saved(onnx_model(("frames", 4)), "model.onnx")
    report = model_report("inspect", model)
    assert report["outputs"][0]["shape"] == ["frames", 4]
    finding = report["findings"][0]
    assert (finding["rule"], finding["tensor"]) == ("open-dimension", "x")
    assert "'frames'" in finding["message"] and "'t0'" in finding["message"]
    assert inspect_onnx(model, {"x": (7, 4)}).outputs[0].shape == (7, 4)


@pytest.mark.parametrize(
    ("model", "rule", "operator"),
    [
        (onnx_model((-1, 4)), "bad-dimension", None),
        (onnx_model(weight_shape=(3,)), "shape-conflict", None),
        (onnx_model(middle=("vendor.Magic",)), "custom-operator", 3),
        (onnx_model(middle=("NonZero",)), "open-dimension", 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_onnx_findings(saved, model, rule, operator):
    findings = inspect_onnx(saved(model, "model.onnx"), {}).findings
    assert (rule, operator) in [(finding.rule, finding.operator) for finding in findings]


def test_every_truncation_of_an_onnx_file_is_refused(saved):
    model = onnx_model()
    for length in range(2, model.index(b"vendor") - 10):
        with pytest.raises(InputError, match="truncated"):
            inspect_onnx(saved(model[:length], "model.onnx"), {})


def test_inspect_warns_only_of_what_cannot_be_converted(saved):
    report = inspect_onnx(saved(onnx_model(middle=("Softmax",)), "model.onnx"), {})
    assert [finding.rule for finding in report.findings] == ["onnx-model"]
    report = inspect_onnx(saved(onnx_model(middle=("vendor.Magic",)), "model.onnx"), {})
    assert report.ok
    assert ("unsupported-operator", 3) in [(it.rule, it.operator) for it in report.findings]


def test_the_public_symbolic_model():
    finding = inspect_onnx(public_model("onnx_basic_pitch_symbolic.onnx"), {}).findings[0]
    assert finding.tensor == "serving_default_input_2:0" and "unk__749" in finding.message


def test_reduce_finds_the_operator_that_onnxruntime_refuses(saved, tmp_path):
    model = saved(onnx_model(middle=("vendor.Magic",)), "a model.onnx")
    out = tmp_path / "new folder" / "small.onnx"
    done = deploy(
        "reduce", model, "--command", python(ONNXRUNTIME), "--match", "Magic", "--out", out
    )
    assert "operator 3 (Magic)" in done.stdout
    assert [node.op_type for node in onnx.load(out).graph.node] == ["Magic"]


def test_reduce_keeps_the_failure_that_was_asked_for(saved, tmp_path):
    net = Net()
    x = net.conv(net.conv(net.input(1, 8, 8, 3), 8), 8)
    x = net.op("CUSTOM", [x], net.like(x), custom="Wanted")
    x = net.op("CUSTOM", [net.conv(x, 8)], net.like(x), custom="Other")
    model, out = saved(net.finish(net.conv(x, 2))), tmp_path / "small.tflite"
    done = deploy("reduce", model, "--command", python(LITERT), "--match", "Wanted", "--out", out)
    assert "operator 2 (Wanted): float32[1,8,8,8]" in done.stdout
    assert [op.name for op in tflite.parse(out.read_bytes(), out).operators] == ["Wanted"]


@pytest.mark.parametrize("ending", ["kill -SEGV $$", "sleep 60"])
def test_reduce_follows_a_silent_crash_or_a_hang(saved, tmp_path, ending):
    model, out = saved(onnx_model(middle=()), "model.onnx"), tmp_path / "small.onnx"
    script = f'if grep -q Sigmoid "$0"; then {ending}; fi'
    arguments = ["--command", shlex.join(["sh", "-c", script, "{}"]), "--timeout", 1]
    deploy("reduce", model, *arguments, "--out", out, cwd=tmp_path)
    assert [node.op_type for node in onnx.load(out).graph.node] == ["Sigmoid"]
    assert sorted(tmp_path.iterdir()) == [model, out]


@pytest.mark.parametrize(
    ("command", "match", "out", "said"),
    [
        ("true {}", "", "out", "no failure to keep"),
        ("false {}", "absent", "out", "without printing 'absent'"),
        ("false", "", "out", "has no {}"),
        ("false '{}", "", "out", "--command is not a command"),
        ("no-such-compiler {}", "", "out", "cannot run no-such-compiler"),
        ("false {}", "", "model.tflite", "would overwrite"),
    ],
)
def test_reduce_refuses_a_call_that_cannot_work(saved, tmp_path, command, match, out, said):
    net = Net()
    model = saved(net.finish(net.unary("RELU", net.input(4))))
    arguments = ["--command", command, "--match", match, "--out", tmp_path / out]
    assert said in deploy("reduce", model, *arguments, expect=2).stderr
    assert list(tmp_path.iterdir()) == [model]
