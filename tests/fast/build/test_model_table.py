from armnn_deploy.build.model_table import TableEntry, render_model_table
from support.binaries import call
from support.tool import ROOT, emulate

PROGRAM = r"""
#include <armnn_deploy/models.hpp>
#include <cstdio>
int main(int, char** argv) {
    using namespace armnn_deploy;
    const KnownModel* embedded = FindModel(EmbeddedModel(argv[1]));
    for (const Pin& pin : embedded->pins) std::printf("%u=%s ", pin.op, pin.backend);
    std::printf("%s %d", FindModel({'x', 'y'})->name, FindModel({'y', 'x'}) == nullptr);
}
"""


def test_a_program_finds_its_models_by_name_and_by_content(tmp_path):
    name = 'é "??/ \\ %s\n*/'
    content = bytes(range(256)) * 3
    file = tmp_path / 'a "b\\ é.tflite'
    file.write_bytes(content)
    entries = [TableEntry(name, content, {7: "CpuRef", 2: "Other"}, file), TableEntry("xy", b"xy")]
    (tmp_path / "models.cpp").write_text(render_model_table(entries))
    (tmp_path / "main.cpp").write_text(PROGRAM)
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'runtime' / 'include'}"]
    call("arm-linux-gnueabihf-g++", *flags, "main.cpp", "models.cpp", cwd=tmp_path)
    assert emulate(tmp_path / "a.out", name).stdout == "2=Other 7=CpuRef xy 1"
