from types import SimpleNamespace

from armnn_deploy.base.files import write_atomically
from armnn_deploy.build.model_table import model_files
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
    models = [
        SimpleNamespace(
            name=name, content=content, placement={7: "CpuRef", 2: "Other"}, operator_codes=b""
        ),
        SimpleNamespace(name="xy", content=b"xy", placement={}),
    ]
    for path, text in model_files(models, models).items():
        write_atomically(tmp_path / path, text)
    (tmp_path / "main.cpp").write_text(PROGRAM)
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'runtime' / 'include'}"]
    call("arm-linux-gnueabihf-g++", *flags, "main.cpp", "generated/models.cpp", cwd=tmp_path)
    assert emulate(tmp_path / "a.out", name).stdout == "2=Other 7=CpuRef xy 1"
