"""All that is said of an ONNX file before anything is built."""

import sys

import numpy as np
import onnx
import pytest

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.model.generated_inputs import STYLES
from armnn_deploy.model.model import read_model
from armnn_deploy.model.onnx_source import extra
from armnn_deploy.ship.new_project import init
from armnn_deploy.target.project import load_project
from support.model_reports import model_report
from support.onnx_models import model_of, save, small_cnn, weights
from support.tool import WANDBOARD, by_default, deploy


def shapes_of(model):
    return [model.graph.tensors[number].shape for number in model.graph.inputs]


def two_inputs(folder, first, second):
    text = f"(float{first} a, float{second} b) => (float x, float y) {{ x = Relu(a) y = Relu(b) }}"
    return save(model_of(text), folder / "model.onnx")


@pytest.mark.parametrize(
    ("first", "second", "given", "shapes"),
    [
        ("[N,4]", "[2,N,3]", {}, [(1, 4), (2, 1, 3)]),
        ("[N,T]", "[N,T]", {"a": (2, 9)}, [(2, 9), (2, 9)]),
        ("[-1,4]", "[7,batch_size]", {}, [(1, 4), (7, 1)]),
    ],
)
def test_a_batch_is_1_and_a_symbol_has_one_size(tmp_path, first, second, given, shapes):
    model = read_model(two_inputs(tmp_path, first, second), given)
    assert (shapes_of(model), model.findings) == (shapes, ())
    assert model.has_given_shapes == bool(given)


@pytest.mark.parametrize(
    ("shape", "said", "option"),
    [
        ("[N,frames,3]", "axis 1 is the symbol 'frames'", "a=1,N,3"),
        ("[1,-1]", "axis 1 is -1", "a=1,N"),
        ("[steps,batch,3]", "axis 0 is the symbol 'steps'", "a=N,1,3"),
        ("[]", "has no shape", "a=1,N"),
    ],
)
def test_another_open_dimension_is_named_with_its_fix(tmp_path, shape, said, option):
    model = read_model(two_inputs(tmp_path, shape, "[3]"), {})
    (finding,) = model.findings
    assert model.is_ruled_out and (finding.rule, finding.tensor) == ("open-dimension", "a")
    assert said in finding.message and f"--input-shape {option}" in finding.fix


@pytest.mark.parametrize(
    ("given", "said"),
    [({"imag": (1,)}, "no input named imag"), ({"image": (1, 8, 6, 3)}, "does not fit")],
)
def test_a_shape_must_fit_the_file(tmp_path, given, said):
    with pytest.raises(InputError, match=said):
        read_model(save(small_cnn(), tmp_path / "cnn.onnx"), given)


def test_a_shape_that_the_model_cannot_take_is_the_users_to_mend(tmp_path):
    model = model_of("(float[1,T] a) => (float y) { y = MatMul(a, w) }", w=weights(4, 2))
    with pytest.raises(InputError, match="ONNX Runtime refuses") as refusal:
        read_model(save(model, tmp_path / "model.onnx"), {"a": (1, 5)})
    assert "other input shapes" in refusal.value.hint


UNSUPPORTED = """(float[1,2,2] a) => (float y, float z) {
    r = Relu(a)  m = vendor.Magic(r)  y = vendor.Magic(m)  z = vendor.Spell(r) }"""


def test_unsupported_nodes_are_all_named(tmp_path):
    magic, spell = read_model(save(model_of(UNSUPPORTED), tmp_path / "model.onnx"), {}).findings
    assert "Magic (node 1 'to_m', 2 'to_y')" in magic.message and spell.operator == 3


@pytest.mark.slow
def test_a_model_with_unsupported_nodes_never_ships(tmp_path):
    path, saved = save(model_of(UNSUPPORTED), tmp_path / "model.onnx"), tmp_path / "saved.tflite"
    empty = {"env": {"ARMNN_DEPLOY_HOME": tmp_path / "home"}, "cwd": tmp_path, "expect": 1}
    options = ["--save-model", saved, "--bundle", "bundle.zip"]
    report = model_report("check", path, "--target", WANDBOARD, *options, **empty)
    assert report["verdict"] == "unsupported" and not saved.exists()
    assert [(op["op"], op["name"]) for op in report["operators"]][::3] == [
        ("Relu", "to_r"),
        ("Spell", "to_z"),
    ]
    options = ["--model", path, "--allow-failing-models"]
    said = deploy("build", "--target", WANDBOARD, *options, **empty).stderr
    assert "Magic (node 1 'to_m', 2 'to_y')" in said and "Spell (node 3 'to_z')" in said
    assert "Building" not in said


def test_a_string_input_is_refused_by_name(tmp_path):
    model = model_of("(string[1] words) => (int64[1] y) { y = Shape(words) }")
    (finding,) = read_model(save(model, tmp_path / "model.onnx"), {}).findings
    assert (finding.rule, finding.tensor) == ("unsupported-type", "words")


def cut_weights(model):
    model.graph.initializer[0].raw_data = model.graph.initializer[0].raw_data[:-8]


def lose_a_node(model):
    del model.graph.node[1]


@pytest.mark.parametrize("damage", by_default(1, [cut_weights, lose_a_node]))
def test_a_file_that_decodes_but_is_damaged_is_refused(tmp_path, damage):
    damage(model := small_cnn())
    with pytest.raises(InputError) as refusal:
        read_model(save(model, tmp_path / "cnn.onnx"), {})
    assert "cnn.onnx" in refusal.value.message and "again" in refusal.value.hint


def test_external_data_gives_the_same_model_and_goes_along(tmp_path):
    whole = read_model(save(small_cnn(), tmp_path / "cnn.onnx"), {})
    path = save(small_cnn(), tmp_path / "split/cnn.onnx", data="weights/cnn.data")
    before = path.read_bytes()
    assert read_model(path, {}).content == whole.content and path.read_bytes() == before

    init(tmp_path / "app", WANDBOARD, None, path)
    project = tmp_path / "app/armnn-deploy.toml"
    project.write_text(project.read_text().replace("models/cnn.onnx", "models"))
    (copy,) = load_project(project).models()
    assert read_model(copy, {}).data_files == (tmp_path / "app/models/weights/cnn.data",)
    copy.with_suffix(".tflite").write_bytes(whole.content)
    copy.with_name("draft.onnx").touch()
    assert load_project(project).models() == (copy.with_suffix(".tflite"),)
    assert '"image": float32[1,3,8,6]' in (tmp_path / "app/src/main.cpp").read_text()


@pytest.mark.parametrize(
    ("location", "said"),
    [
        ("absent.data", "absent.data, is missing"),
        ("../cnn.data", "outside the model's folder"),
        ("{folder}/cnn.data", "outside the model's folder"),
        ("link.data", "outside the model's folder"),
        ("short.data", "short.data is truncated"),
        ("", "does not say where"),
    ],
)
def test_external_data_must_be_whole_and_beside_the_model(tmp_path, location, said):
    model = onnx.load(
        save(small_cnn(), tmp_path / "cnn.onnx", "cnn.data"), load_external_data=False
    )
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = location.format(folder=tmp_path)
    (folder := tmp_path / "inner").mkdir()
    (folder / "cnn.onnx").write_bytes(model.SerializeToString())
    (folder / "link.data").symlink_to(tmp_path / "cnn.data")
    (folder / "short.data").write_bytes((tmp_path / "cnn.data").read_bytes()[:-1])
    with pytest.raises(InputError, match=said) as refusal:
        read_model(folder / "cnn.onnx", {})
    assert refusal.value.hint


def test_integer_inputs_get_samples_that_fit_their_use(tmp_path):
    text = """(int64[1,16] ids, int64[1,16] attention_mask, int64 sr, int64[1] mode)
        => (float y, float m, float r, bool e) {
        y = Gather(table, ids)  m = Cast<to = 1>(attention_mask)  r = Cast<to = 1>(sr)
        e = Equal(mode, wanted) }"""
    model = model_of(text, table=weights(500, 2), wanted=np.array([77]))
    model = read_model(save(model, tmp_path / "model.onnx"), {})
    drawn = (model.source.drawn(model.graph, style).values() for style in range(len(STYLES)))
    ids, masks, rates, modes = map(np.concatenate, zip(*drawn, strict=True))
    assert ids.min() >= 0 and 400 < ids.max() < 500
    assert masks[..., 0].all() and not masks[..., -1].any() and (np.diff(masks) <= 0).all()
    assert ({*rates}, {*modes.flat}) == ({8000, 16000}, {0, 77})


def test_the_extra_is_named_or_installed_when_it_is_missing(tmp_path, monkeypatch):
    path, commands = save(small_cnn(), tmp_path / "cnn.onnx"), []

    def pip(command):
        commands.append(command)
        monkeypatch.setattr(extra, "PACKAGES", ("onnx",))
        return process.Outcome(tuple(command), 0, "", "")

    monkeypatch.setattr(extra, "PACKAGES", ("onnx", "absent_runtime"))
    monkeypatch.setattr(process, "run", pip)
    monkeypatch.setattr(sys, "base_prefix", "outside the virtual environment")
    with pytest.raises(InputError, match="needs absent_runtime") as refusal:
        read_model(path, {})
    assert "pip install 'armnn-deploy[onnx]'" in refusal.value.hint and not commands
    assert read_model(path, {}, install_tools=True).content
    ((python, *words),) = commands
    assert python == sys.executable and any(word.startswith("onnx>=") for word in words)
    assert not any("pytest" in word or "armnn" in word for word in words)
