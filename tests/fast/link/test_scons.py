"""The real SConstruct, on a plan of three tiny files."""

import json
import re

import pytest

from armnn_deploy.base.errors import DeployError
from armnn_deploy.link.plan import Archive, Argument, Binary, Compilation, LinkPlan
from armnn_deploy.link.scons import execute
from support.tool import emulate

PREFIX = "arm-linux-gnueabihf-"
GREETING = "it's $HOME; `id` & more"


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "Größe $mit 'Lücken'"
    folder.mkdir()
    (folder / "say.h").write_text('extern "C" int puts(const char*);\n')
    (folder / "main.cpp").write_text('#include "say.h"\nint main() { puts(GREETING); }\n')
    for name in "ab":
        (folder / f"{name}.cpp").write_text(
            f'extern "C" int puts(const char*);\nstatic int {name} = puts("{name}");\n'
        )
    return folder


def plan_for(sources):
    whole = [("-Wl,--whole-archive", f"lib{name}.a", "-Wl,--no-whole-archive") for name in "ab"]
    return LinkPlan(
        compiler=f"{PREFIX}g++",
        launcher=(),
        archiver=f"{PREFIX}ar",
        objcopy=f"{PREFIX}objcopy",
        links={},
        compilations=tuple(
            Compilation(
                str(sources / f"{name}.cpp"), f"{name}.o", (f'-DGREETING="{GREETING}"',), ()
            )
            for name in ("main", "a", "b")
        ),
        archives=tuple(Archive(f"lib{name}.a", (f"{name}.o",)) for name in "ab"),
        binaries=(
            Binary("tiny", tuple(Argument(words, "") for words in [("main.o", "-static"), *whole])),
        ),
    )


def compiled(work):
    return re.findall(r"-o (\w+)\.o -c", (work / "build.log").read_text())


def test_words_stay_words_and_each_whole_archive_stays_whole(sources, tmp_path):
    execute(plan_for(sources), tmp_path / "work", "tiny")
    assert emulate(tmp_path / "work/tiny").stdout.splitlines() == ["a", "b", GREETING]
    commands = json.loads((tmp_path / "work/compile_commands.json").read_text())
    assert sorted(entry["file"] for entry in commands) == sorted(map(str, sources.glob("*.cpp")))


def test_only_what_changed_is_compiled_and_all_that_was_read_is_reported(sources, tmp_path):
    work = tmp_path / "work"
    read = execute(plan_for(sources), work, "tiny").states
    assert set(map(str, sources.iterdir())) <= read.keys()
    (sources / "say.h").write_text((sources / "say.h").read_text() + "// edited\n")
    execute(plan_for(sources), work, "tiny")
    assert compiled(work) == ["main"]

    execute(plan_for(sources), tmp_path / "elsewhere", "tiny")
    assert compiled(tmp_path / "elsewhere") == []


def test_a_compile_error_is_shown_with_its_place(sources, tmp_path):
    (sources / "a.cpp").write_text("int broken = nothing;\n")
    with pytest.raises(DeployError, match=r"a\.cpp:1:14: error"):
        execute(plan_for(sources), tmp_path / "work", "tiny")
