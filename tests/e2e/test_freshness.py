"""`build` says "Up to date" only of the program that a build from nothing would give."""

import json
import re

from support.projects import add_lines, dense_model, new_project, printed_for
from support.tiny_plans import PREFIX, library, script, write
from support.tool import WANDBOARD, deploy, emulate

MAIN = """#include <cstdio>
#include <v.h>
extern "C" int value();
int main() { std::printf("%d %d", V, value()); }"""


def build(project, env=None):
    """Returns whether it was up to date, and what the program prints."""
    said = deploy("build", "--target", WANDBOARD, cwd=project, env=env).stdout
    return "Up to date" in said, emulate(project / "out" / WANDBOARD / "app").stdout


def saving_flags(folder):
    """With these, the script `once` runs just after the project's source has been compiled."""
    once = f'cd "{folder}"; if [ -f once ]; then sh once; rm once; fi'
    script(folder / "bin/as", f'({once}); exec {PREFIX}as "$@"')
    return f"flags = {json.dumps([f'-B{folder}/bin/'])}"


def test_headers_libraries_the_environment_and_saves_during_the_build(tmp_path):
    project = tmp_path / "app"
    write(project / "main.cpp", MAIN)
    settings = ('name = "app"', 'sources = "main.cpp"', 'backends = "CpuRef"')
    add_lines(project, *settings, saving_flags(tmp_path), f'link_flags = "-L{tmp_path}/lib -lv"')
    for value in (1, 2):
        write(tmp_path / f"{value}/v.h", f"#define V {value}")
    library(tmp_path / "lib/libv.a", 1)
    assert build(project, env={"CPATH": tmp_path / "1"}) == (False, "1 1")
    write(project / "main.cpp~", "a backup")
    assert build(project, env={"CPATH": tmp_path / "1"}) == (True, "1 1")

    env = {"CPATH": tmp_path / "2"}
    write(tmp_path / "once", "sed -i 's/V,/V + 1,/' app/main.cpp")
    assert build(project, env=env) == (False, "2 1")
    assert build(project, env=env) == (False, "3 1")
    library(tmp_path / "lib/libv.a", 4)
    assert build(project, env=env) == (False, "3 4")
    assert build(project, env=env) == (True, "3 4")


def test_a_model_that_is_saved_during_the_build(tmp_path):
    settings = ('models = ["m.tflite"]', "embed_models = true", "prune = false")
    project = new_project(tmp_path / "app", *settings)
    file = project / "armnn-deploy.toml"
    file.write_text(re.sub(r"(?m)^flags = .*", saving_flags(tmp_path), file.read_text()))
    old, new = dense_model(), dense_model("LOGISTIC")
    (project / "m.tflite").write_bytes(old)
    (tmp_path / "new.tflite").write_bytes(new)
    write(tmp_path / "once", "cp new.tflite app/m.tflite")
    assert printed_for(old) != printed_for(new)
    assert build(project)[1].endswith(printed_for(old))
    assert build(project)[1].endswith(printed_for(new))
    assert build(project)[0]
