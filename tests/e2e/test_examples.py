"""The projects in `examples/`, with generated models, against LiteRT."""

import re
import shutil

import numpy as np
from PIL import Image

from armnn_deploy.elf.file import Elf
from support import modern
from support.models import Net, random_inputs, reference_interpreter, reference_outputs
from support.projects import add_lines
from support.tool import ROOT, WANDBOARD, deploy


def copy_of(example, tmp_path):
    return shutil.copytree(ROOT / "examples" / example, tmp_path / example)


def test_the_classifier_finds_litert_s_class_on_the_board_and_on_the_host(tmp_path):
    project = copy_of("classifier", tmp_path)
    net = Net(seed=2)
    model = net.finish(net.softmax(net.dense(net.conv(net.input(1, 6, 8, 3), 4), 10)))
    (project / "classifier.tflite").write_bytes(model)
    pixels = np.random.default_rng(0).integers(0, 256, (12, 24, 3), np.uint8)
    Image.fromarray(pixels).save(project / "photo.ppm")
    (scores,) = reference_outputs(model, [np.float32(pixels[None, ::2, ::3] / 255)])

    summary = deploy("build", cwd=project).stdout
    assert summary.count("classifier itself passed 1 of 1") == 2
    assert "warning" not in summary
    for board in (WANDBOARD, "host"):
        done = deploy("run", "--target", board, "photo.ppm", scores.argmax(), cwd=project)
        assert done.stdout == f"class {scores.argmax()}, score {scores.max():.3f}\n"


def test_the_wake_word_is_heard_where_litert_hears_it(tmp_path):
    project, model = copy_of("wake-word", tmp_path), modern.wake_word("float32")
    add_lines(project, "max_size = 3000000")
    (project / "wake.tflite").write_bytes(model)
    frames = [random_inputs(model, seed)[0] for seed in range(40)]
    (project / "frames.bin").write_bytes(np.stack(frames).tobytes())

    heard, litert = [], reference_interpreter(model)
    for number, frame in enumerate(frames):
        litert.set_tensor(litert.get_input_details()[0]["index"], frame)
        litert.invoke()
        if litert.get_tensor(litert.get_output_details()[0]["index"]).flat[-1] >= 0.5:
            heard.append(f"heard at frame {number}")
            litert = reference_interpreter(model)
    assert 1 < len(heard) < len(frames)

    assert "warning" not in deploy("build", cwd=project).stdout
    assert deploy("run", "frames.bin", cwd=project).stdout.splitlines() == heard


def test_the_c_program_finds_litert_s_class_and_pays_under_30_kb_for_its_api(tmp_path):
    project, net = copy_of("c-api", tmp_path), Net("int8", seed=2)
    model = net.finish(result := net.dense(net.conv(net.input(1, 6, 8, 3), 4), 10))
    (project / "classifier.tflite").write_bytes(model)
    (values,) = random_inputs(model)
    (project / "input.bin").write_bytes(values.tobytes())
    (scores,), (scale, zero) = reference_outputs(model, [values]), result.quantization

    summary = deploy("build", cwd=project).stdout
    assert "top-class itself passed 1 of 1" in summary and "warning" not in summary
    printed = deploy("run", "classifier.tflite", "input.bin", cwd=project).stdout
    best, score = re.fullmatch(r"class (\d+), score (.*)\n", printed).groups()
    assert int(best) == scores.argmax()
    assert abs(float(score) / scale + zero - scores.max()) < 1.5
    program = project / "out" / WANDBOARD / "top-class"
    size = program.stat().st_size

    settings = project / "armnn-deploy.toml"
    settings.write_text(settings.read_text().replace("main.c", "main.cpp"))
    (project / "main.cpp").write_text(
        "#include <armnn_deploy/model.hpp>\n"
        "int main(int, char** argv) { armnn_deploy::Model::Load(argv[1]).Run(); }\n"
    )
    deploy("build", cwd=project)
    assert 0 < size - program.stat().st_size < 30_000
    names = [it.name for it in Elf.open(program.with_suffix(".debug")).symbols]
    assert [it for it in names if re.fullmatch(r"TfLite\w+|_Z.*5c_api.*", it)] == []


def test_the_readme_opens_with_the_shortest():
    shortest = min((ROOT / "examples").glob("*/main.c*"), key=lambda path: path.stat().st_size)
    assert shortest.read_text() in (ROOT / "README.md").read_text()
