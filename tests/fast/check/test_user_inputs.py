import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.check.user_inputs import read_samples
from armnn_deploy.model import tflite
from support.models import Net
from support.projects import new_project
from support.tool import WANDBOARD, deploy


def _model():
    net = Net()
    return net.finish(
        net.input(1, 2, 3, name="a"), net.input(1, 4, name="b", dtype="int8", quantization=(0.5, 3))
    )


GRAPH = tflite.parse(_model(), "")
A, B = np.arange(6, dtype="f").reshape(1, 2, 3), np.arange(4, dtype="int8").reshape(1, 4)


def files(folder, *contents):
    paths = [folder / f"file{index}" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        with path.open("wb") as stream:
            if isinstance(content, bytes):
                stream.write(content)
            elif isinstance(content, dict):
                np.savez(stream, **content)
            else:
                np.save(stream, content)
    return paths


@pytest.mark.parametrize(
    "contents",
    [
        (A, B),
        (A.tobytes(), B.tobytes()),
        (A[0], B.ravel()),
        (np.asfortranarray(A.astype(">f4")), B),
        ({"b": B, "a": A},),
        ({"arr_0": A, "arr_1": B},),
    ],
)
def test_every_way_of_saving_a_sample_gives_the_same(tmp_path, contents):
    values, _ = read_samples(GRAPH, files(tmp_path, *contents))
    assert [(v.shape, v.tobytes()) for v in values.values()] == [
        ((1, *each.shape), each.tobytes()) for each in (A, B)
    ]


def test_samples_may_be_stacked_or_repeated(tmp_path):
    values, _ = read_samples(
        GRAPH, files(tmp_path, np.vstack([A, A + 1]), np.vstack([B, B]), A + 2, B)
    )
    assert values[GRAPH.inputs[0]][:, 0, 0, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("contents", "said"),
    [
        ((A,), "2 inputs, but 1"),
        ((A.astype("d"), B), "holds float64"),
        ((A, B.astype("f")), r"round\(x / 0.5 \+ 3\)"),
        ((A.reshape(1, 3, 2), B), r"has shape \[1,3,2\]"),
        ((A.tobytes()[:-1], B), "has 23 bytes"),
        ((b"\x93NUMPY\x01\x00\x10\x00{'descr'", B), "not a readable NumPy file"),
        ((np.array([None]), B), "not a readable NumPy file"),
        (({"x": A, "y": B},), "holds x, y"),
        ((np.vstack([A, A]), B), "different numbers of samples"),
        ((np.vstack([A] * 300), np.vstack([B] * 300)), "the limit is 256"),
    ],
)
def test_an_input_that_does_not_fit_is_refused_with_its_cause(tmp_path, contents, said):
    with pytest.raises(InputError) as refusal:
        read_samples(GRAPH, files(tmp_path, *contents))
    assert re.search(said, f"{refusal.value.message} {refusal.value.hint}")


def test_bad_input_is_refused_before_anything_is_built(saved, tmp_path):
    env = {"ARMNN_DEPLOY_HOME": tmp_path / "home"}
    arguments = ["check", saved(_model()), "--target", WANDBOARD]
    done = deploy(*arguments, "--input", *files(tmp_path, A), env=env, expect=2)
    assert "2 inputs" in done.stderr
    assert "overwritten" in deploy(*arguments, "--bundle", arguments[1], env=env, expect=2).stderr

    net = Net()
    arguments[1] = saved(net.finish(net.unary("RELU", net.input(1, 2**15, 2**15, 3))))
    assert "the limit is 1,024 MB" in deploy(*arguments, env=env, expect=2).stderr
    assert not (tmp_path / "home").exists()


def test_a_device_without_end_and_a_small_file_that_unpacks_hugely_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("a.npy", bytes(513 << 20))
    for path in (Path("/dev/zero"), tmp_path / "bomb.npz"):
        with pytest.raises(InputError, match="over the limit of 512 MB"):
            read_samples(GRAPH, [path, path])
    assert "over the limit" in deploy("build", "--project", "/dev/zero", expect=2).stderr


def test_a_pipe_is_read_as_a_file_is(tmp_path):
    (file,) = files(tmp_path, {"a": A, "b": B})
    with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat:
        values, _ = read_samples(GRAPH, [Path(f"/dev/fd/{cat.stdout.fileno()}")])
    assert np.array_equal(values[GRAPH.inputs[0]][0], A)


@pytest.mark.parametrize(
    ("options", "key", "said"),
    [
        (["--samples", "modle=file0"], "", "Did you mean model?"),
        (["--samples", "file0"], "", "is not NAME=FILE"),
        (["--samples", "model=absent.npy"], "", "absent.npy: No such file"),
        (["--samples", "model=file0"], "", "2 inputs, but 1"),
        (["--input-range", "0"], "", "is not LOW,HIGH"),
        ([], 'samples.model = "photos/*.jpg"', "samples.model: no .npy or"),
        ([], 'samples.other = "file0"', "no model has that name"),
        ([], "input_ranges.model = [0, 1, 2]", "input_ranges.model"),
    ],
)
def test_a_builds_samples_are_read_before_anything_is_built(saved, tmp_path, options, key, said):
    saved(_model())
    files(tmp_path, A)
    new_project(tmp_path, 'models = "model.tflite"', key)
    env = {"ARMNN_DEPLOY_HOME": tmp_path / "home"}
    assert said in deploy("build", *options, cwd=tmp_path, env=env, expect=2).stderr
    assert not (tmp_path / "home/conan").exists()
