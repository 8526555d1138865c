"""ONNX models: built, and held to ONNX Runtime as a user would call it."""

import hashlib
import json
import zipfile

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

from armnn_deploy.cli.main import main
from armnn_deploy.model import tflite
from support.model_reports import model_report
from support.onnx_models import ODD_NAME, break_tanh, in_onnx_runtime, save, small_cnn, weights
from support.tool import WANDBOARD, by_default, deploy, emulate, public_model

MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_SHA256 = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"


def noise(*shape):
    return np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)


def build(model, out, *options):
    return deploy("build", "--target", WANDBOARD, "--model", model, "--out", out, *options).stdout


def assert_agrees(out, model, inputs, within=1e-3):
    """`within` is a share of each output's largest value."""
    file = out / "models" / f"{model.stem}.tflite"
    graph, arguments = (
        tflite.parse(file.read_bytes(), file),
        [file, "--output-dir", out / "results"],
    )
    assert [graph.tensors[number].name for number in graph.inputs] == list(inputs)
    for number, values in enumerate(inputs.values()):
        np.save(out / f"in{number}.npy", values)
        arguments += ["--input", out / f"in{number}.npy"]
    done = emulate(out / "armnn-run", *arguments)
    assert done.returncode == 0, done.stderr
    for number, expected in enumerate(in_onnx_runtime(model, inputs)):
        tensor = graph.tensors[graph.outputs[number]]
        actual = np.fromfile(out / "results" / f"{number}.bin", tensor.dtype).reshape(tensor.shape)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=within * np.abs(expected).max())


@pytest.mark.parametrize("retrained", by_default(1, [False, True]))
def test_a_model_builds_and_follows_its_external_data(tmp_path, retrained):
    model, out = save(small_cnn(), tmp_path / "cnn.onnx", "cnn.data"), tmp_path / "out"
    original = model.read_bytes()
    assert "converted from ONNX" in build(model, out, "--no-prune")
    if retrained:
        assert "Up to date" in build(model, out, "--no-prune")
        data = tmp_path / "cnn.data"
        data.write_bytes(weights(data.stat().st_size // 4).tobytes())
        assert "Up to date" not in build(model, out, "--no-prune")
    assert_agrees(out, model, {"image": noise(1, 3, 8, 6)})
    assert model.read_bytes() == original


def test_a_wrong_conversion_is_our_fault_and_never_ships(tmp_path, monkeypatch):
    break_tanh(monkeypatch)
    monkeypatch.chdir(tmp_path)
    save(small_cnn(), tmp_path / "cnn.onnx")

    def called(line):
        done = CliRunner().invoke(main, [*line.split(), "--target", WANDBOARD])
        assert done.exit_code == 1, done.output
        return done

    done = called("check cnn.onnx --format json --save-model saved.tflite --bundle bug.zip")
    report = json.loads(done.stdout)
    (finding,) = report["findings"]
    assert report["verdict"] == "mismatch"
    assert (finding["rule"], finding["operator"], finding["tensor"]) == ("conversion-fault", 1, "t")
    part = onnx.load_from_string(zipfile.ZipFile("bug.zip").read("operator-1/model.onnx"))
    assert [node.op_type for node in part.graph.node] == ["Tanh"]
    said = called("build --model cnn.onnx --allow-failing-models --out built").stderr
    assert "fault of armnn-deploy" in said and "node 1 'to_t' (Tanh)" in said
    assert not [*tmp_path.glob("saved.tflite"), *tmp_path.glob("built/**/*.tflite")]


@pytest.mark.slow
def test_reports_are_by_the_users_nodes(tmp_path):
    model = save(small_cnn(), tmp_path / "cnn.onnx")
    nodes = [(n, node.op_type, node.name) for n, node in enumerate(small_cnn().graph.node)]
    report = model_report("check", model, "--target", WANDBOARD, cwd=tmp_path)
    assert [(op["index"], op["op"], op["name"]) for op in report["operators"]] == nodes
    assert report["verdict"] == "ok" and report["operators"][0]["output"] == "float32[1,4,8,6]"
    assert [output["name"] for output in report["outputs"]] == ["scores", "features"]


@pytest.mark.slow
def test_names_stay_text_and_bench_adds_up_by_node(tmp_path):
    arguments = [save(small_cnn(), tmp_path / "cnn.onnx"), "--target", WANDBOARD]
    for command in ("check", "bench"):
        text = deploy(command, *arguments, cwd=tmp_path).stdout
        page = deploy(command, *arguments, "--format=html", cwd=tmp_path).stdout
        assert 'stem "*/ <b>\\n\\x1b[2J' in text and "\x1b" not in text + page
        assert "*/ &lt;b&gt;" in page and "*/ <b>" not in page
    tuned, _ = model_report("bench", *arguments)["measurements"]
    costs = {op["name"]: op["instructions"] for op in tuned["operators"]}
    assert len(costs) == 6 and costs[ODD_NAME] > costs["to_scores"] > 0
    assert sum(costs.values()) + tuned["other_instructions"] == tuned["instructions"]


@pytest.mark.slow
def test_a_project_embeds_it_and_takes_an_update(tmp_path):
    model = save(small_cnn(), tmp_path / "cnn.onnx", "cnn.data")
    deploy("init", "app", "--model", model, cwd=tmp_path)
    deploy("build", "--package", cwd=tmp_path / "app")
    program = tmp_path / "app/out" / WANDBOARD / "app"
    scores, _ = in_onnx_runtime(model, {"image": np.zeros((1, 3, 8, 6), np.float32)})
    assert emulate(program).stdout.splitlines()[0].endswith(f"at {scores.argmax()}")
    report = model_report("check", model, "--against", program, cwd=tmp_path)
    assert {"program-fits", "send-saved-model"} <= {it["rule"] for it in report["findings"]}
    deploy("export", "--target", WANDBOARD, "--model", model, "--out", "sdk", cwd=tmp_path)
    assert (tmp_path / "sdk/models/cnn.tflite").is_file()


SPEECH = {"input": noise(1, 576), "state": noise(2, 1, 128), "sr": np.array(16000)}
PUBLIC = {
    "mnist": ({"Input3": noise(1, 1, 28, 28)}, 1e-4),
    "ultraface_slim": ({"input": noise(1, 3, 240, 320)}, 1e-4),
    "ultraface_qdq": ({"input": noise(1, 3, 240, 320)}, 0.1),  # 42 layers that each round
    "basic_pitch_symbolic": ({"serving_default_input_2:0": noise(1, 43844, 1)}, 1e-3),
    "silero_vad": (SPEECH, 1e-4),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_model_agrees(tmp_path, name):
    model = public_model(f"onnx_{name}.onnx")
    build(model, tmp_path, *["--input-shape", "input=1,576"] * (name == "silero_vad"))
    assert_agrees(tmp_path, model, *PUBLIC[name])


@pytest.mark.slow
def test_quantising_saves_instructions_and_transposes_take_few(tmp_path):
    def measured(name):
        """The converted file, whose transposes have rows of their own."""
        model, saved = public_model(f"onnx_ultraface_{name}.onnx"), tmp_path / f"{name}.tflite"
        deploy("check", model, "--target", WANDBOARD, "--save-model", saved, cwd=tmp_path)
        report = model_report("bench", saved, "--target", WANDBOARD)
        return report["measurements"][0]

    slim = measured("slim")
    assert measured("qdq")["instructions"] < slim["instructions"]
    transposes = (op["instructions"] for op in slim["operators"] if op["op"] == "TRANSPOSE")
    assert 0 < sum(transposes) < 0.05 * slim["instructions"]


@pytest.mark.slow
def test_a_sentence_transformer_agrees(tmp_path):
    from huggingface_hub import hf_hub_download

    model = tmp_path / "minilm.onnx"
    model.symlink_to(hf_hub_download(MINILM, "onnx/model.onnx"))
    assert hashlib.sha256(model.read_bytes()).hexdigest() == MINILM_SHA256
    build(model, tmp_path, "--input-shape", "input_ids=1,32")
    ids = np.array([[101, 2023, 2003, 2019, 2742, 6251, 102] + [0] * 25])
    mask = (ids > 0).astype(np.int64)
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    assert_agrees(tmp_path, model, inputs)
