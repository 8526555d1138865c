import re

import pytest

from armnn_deploy.base.errors import InputError
from armnn_deploy.build.request import make_request
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.target.board import load_board
from armnn_deploy.target.project import (
    FILE_NAME,
    ProjectFile,
    find_project,
    load_project,
    out_folder,
)
from support.boards import board_file
from support.tool import ROOT, WANDBOARD, deploy

BOARD = load_board(WANDBOARD)
TEXT = """\
name = "app"
sources = ["src/**/*.cpp"]
include_dirs = ["src"]
flags = ["-Os", "-DWORDS=a b"]
libraries = ["m", "vendor/{board}/libsensor.a"]
backends = ["CpuRef", "CpuAcc"]
models = ["models/*.tflite"]
max_size = 2500000
"""
NPU = '[own_backends.Npu]\nheader = "npu.hpp"\nclass = "acme::Npu"\n'


@pytest.fixture
def root(tmp_path):
    """Its name must not be taken for a pattern."""
    folder = tmp_path / "my [1] project*"
    sources = ("src/main.cpp", "src/deep/er.cpp", "src/main.hpp")
    for name in (*sources, "models/a.tflite", f"vendor/{WANDBOARD}/libsensor.a"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def request_for(root, text, **options):
    (root / FILE_NAME).write_bytes(text.encode())
    return make_request(Environment(BOARD, load_project(root)), root, options)


def meaning(request):
    return request.application, request.link_choices, request.model_choices, request.max_size


def test_paths_start_at_the_file(root):
    request = request_for(root, TEXT)
    assert request.application.sources == (root / "src/deep/er.cpp", root / "src/main.cpp")
    assert request.application.include_dirs == (root / "src",)
    assert request.application.flags == ("-O2", "-Os", "-DWORDS=a b")
    assert request.application.link_arguments == ("-lm", f"{root}/vendor/{WANDBOARD}/libsensor.a")
    assert request.model_choices.models == (root / "models/a.tflite",)
    assert [backend.id for backend in request.link_choices.backends] == ["CpuRef", "CpuAcc"]
    assert request.max_size == 2_500_000


SAVED = {
    "crlf": TEXT.replace("\n", "\r\n"),
    "bom": "\ufeff" + TEXT,
    "padded": TEXT.replace('"app"', '" app "').replace('"src"', '"src/ "'),
    "backslashes": TEXT.replace('"src/**/*.cpp"', r"'.\src\**\*.cpp'"),
    "a-folder-of-sources": TEXT.replace('["src/**/*.cpp"]', '"src"'),
    "a-source-twice": TEXT.replace('*.cpp"', '*.cpp", "./src/main.cpp"'),
    "headers-in-the-pattern": TEXT.replace("*.cpp", "*"),
    "flags-as-one-text": TEXT.replace('["-Os", "-DWORDS=a b"]', "\"-Os '-DWORDS=a b'\""),
    "backends-as-one-text": TEXT.replace('["CpuRef", "CpuAcc"]', '"cpuref, CPUACC"'),
    "library-as-a-flag": TEXT.replace('"m"', '"-lm"'),
    "size-with-a-unit": TEXT.replace("2500000", '"2.5 MB"'),
    "size-with-commas": TEXT.replace("2500000", '"2,500,000"'),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(root, form):
    assert SAVED[form] != TEXT
    assert meaning(request_for(root, SAVED[form])) == meaning(request_for(root, TEXT))


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        (TEXT.replace("sources", "source"), "unknown key source", "Did you mean sources?"),
        (TEXT.replace("e_dirs", "e-dirs"), "unknown key include-dirs", "mean include_dirs?"),
        (TEXT + NPU.replace("class", "klass"), "key own_backends.Npu.klass", "mean class?"),
        (TEXT + NPU + "prune = false\n", "unknown key own_backends.Npu.prune", "Move prune above"),
        (f"[project]\n{TEXT}", "unknown key project", "Remove the line [project]"),
        (TEXT + NPU.replace("acme::Npu", "Npu; int x"), "is not a C++ class's name", ""),
        (TEXT + NPU.replace("s.Npu", "s.CpuRef"), "CpuRef is one of Arm NN's own", ""),
        (TEXT + NPU.replace("s.Npu", 's."../x"'), "'../x' is not a name", ""),
        (TEXT.replace('"app"', '"../app"'), "name: '../app' is not a name", ""),
        (TEXT.replace('"app"', '"audit.json"'), "choose another name", ""),
        (TEXT.replace("src/**", "source/**"), "file matches source/**/*.cpp", "paths start at"),
        (TEXT.replace("**/*.cpp", "main.hpp"), "main.hpp is not a C or C++ source", "Headers"),
        (TEXT.replace('["src/**/*.cpp"]', "[]"), "sources is empty", ""),
        (TEXT.replace('["src"]', '["inc"]'), "include_dirs: there is no folder", ""),
        (TEXT.replace("libsensor", "libother"), "libraries: there is no file", ""),
        (TEXT.replace('"-Os"', '"-Iinclude"'), "put that path in include_dirs", ""),
        (TEXT.replace('"-Os"', '"-Os -Wall"'), "'-Os -Wall' is several flags", ""),
        (TEXT.replace('"CpuRef"', '"CpuRf"'), "backends: unknown backend CpuRf", "mean CpuRef?"),
        (TEXT.replace("2500000", '"2,5 MB"'), "max_size: 2,5 MB is not a size", ""),
        (TEXT.replace("2500000", "2.5"), "max_size: Input should be a valid integer", ""),
        (TEXT.replace('["src"]', "3"), "include_dirs: Input should be a list", ""),
        (TEXT.replace('"app"', "\u201capp\u201d"), r"name = \u201capp", "straight"),
        (TEXT.replace('= "app"', '=\u00a0"app"'), r"name =\xa0", "plain spaces"),
        (f'format = "1"\n{TEXT}', "format: Input should be 1, not '1'", ""),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_faulty_file_is_refused_with_its_cause(root, text, message, hint):
    with pytest.raises(InputError) as refusal:
        request_for(root, text)
    assert str(root / FILE_NAME) in refusal.value.message
    assert message in refusal.value.message
    assert hint in refusal.value.hint


def test_an_option_overrides_the_file_and_the_rest_stays(root):
    text = f"{TEXT}prune = false\nembed_models = true\ninput_shapes.image = [1, 8]\n"
    request = request_for(root, text, backends=("CpuRef",), prune=True)
    assert [backend.id for backend in request.link_choices.backends] == ["CpuRef"]
    assert request.model_choices.prune
    assert request.model_choices.embed_models
    assert request.model_choices.input_shapes == {"image": (1, 8)}

    other = request_for(root, text, models=(root / "other.tflite",)).model_choices
    assert (other.models, other.input_shapes, other.prune) == ((root / "other.tflite",), {}, False)


def test_the_project_and_its_boards_are_found_from_a_folder_inside(root, monkeypatch):
    board_file(root / "mine.toml", cores=2)
    (root / FILE_NAME).write_text(f'{TEXT}boards = ["{WANDBOARD}", "mine.toml"]\n')
    monkeypatch.chdir(root / "src")
    project = find_project()
    folders = [str(out_folder(project, board)) for board in project.boards()]
    assert folders == [f"../out/{WANDBOARD}", "../out/mine"]


def test_without_a_board_the_build_says_where_to_name_one(root):
    (root / FILE_NAME).write_text(TEXT)
    assert "`boards`" in deploy("build", cwd=root, expect=2).stderr
    assert not (root / "out").exists()


def test_the_manual_has_every_key():
    documented = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/project.md").read_text(), re.M)
    assert sorted(documented) == sorted(ProjectFile.model_fields)
