"""A user's own application: `init`, the project file, a backend of their own, and a release."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from armnn_deploy.link.compiler import HELPER_HEADERS
from armnn_deploy.link.workspace import work_folder
from armnn_deploy.model.trailer import with_placement
from support.projects import RELU_OUTPUT, add_lines, dense_model, new_project, printed_for
from support.tool import WANDBOARD, deploy, emulate

NPU_HEADER = """
#pragma once
#include <reference/RefBackend.hpp>
namespace acme {
struct Npu : armnn::RefBackend {
    static const armnn::BackendId& GetIdStatic();
    const armnn::BackendId& GetId() const override { return GetIdStatic(); }
};
}
"""
NPU_SOURCE = """
#include "npu.hpp"
const armnn::BackendId& acme::Npu::GetIdStatic() {
    static const armnn::BackendId id("AcmeNpu");
    return id;
}
"""


def out_of(project):
    return project / "out" / WANDBOARD


def compiled(project):
    log = (work_folder(out_of(project)) / "build.log").read_text()
    return re.findall(r" -o obj/\S*?([\w.]+)\.o -c ", log)


def test_a_new_project_builds_and_only_what_changed_is_compiled_again(tmp_path):
    project = new_project(tmp_path / "Tür $glocke")
    program = out_of(project) / "T-r-glocke"
    deploy("build", "--target", WANDBOARD, "--static", cwd=project)
    assert emulate(program).stdout == RELU_OUTPUT
    assert str(tmp_path).encode() not in program.read_bytes()
    assert "Up to date" in deploy("build", cwd=project).stdout

    # The objects of earlier test runs are cached, so this source must be one that is new.
    mark = os.urandom(8).hex()
    (project / "src/mark.hpp").write_text(f'#define MARK "{mark}"\n')
    (project / "src/mark.cpp").write_text(
        '#include <cstdio>\n#include "mark.hpp"\nstatic int shown = std::puts(MARK);\n'
        "void Idle() { int unused; }\n"
    )
    done = deploy("build", cwd=project / "src")
    assert compiled(project) == ["mark.cpp"]
    assert "mark.cpp:4:19: warning: unused variable" in done.stdout

    (project / "src/mark.hpp").write_text(f'#define MARK "{mark} again"\n')
    deploy("build", cwd=project)
    assert compiled(project) == ["mark.cpp"]
    assert emulate(program).stdout == f"{mark} again\n{RELU_OUTPUT}"

    (project / "src/mark.cpp").write_text("int broken = ;\n")
    assert "mark.cpp:1:14: error" in deploy("build", cwd=project, expect=1).stderr
    assert not program.exists()


def test_c_sources_flags_libraries_and_the_size_budget(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/parts.h").write_text('extern "C" int from_c(), from_library();\n')
    (tmp_path / "part.c").write_text("int from_c(void) { int class = FROM_FLAG; return class; }\n")
    (tmp_path / "main.cc").write_text(
        "#include <cstdio>\n#include <parts.h>\n"
        'int main() { std::printf("%d %d %ld", from_c(), from_library(), __cplusplus); }\n'
    )
    (tmp_path / "armnn-deploy.toml").write_text(
        'name = "parts"\nsources = "."\ninclude_dirs = "include"\nlibraries = "libvendor.a"\n'
        'flags = "-std=c++20 -Werror -DFROM_FLAG=7"\nbackends = "CpuRef"\nmax_size = "100k"\n'
    )
    for command in (["gcc", "-xc", "-c", "-", "-ov.o"], ["ar", "rc", "libvendor.a", "v.o"]):
        command[0] = f"arm-linux-gnueabihf-{command[0]}"
        source = b"int from_library(void) { return 9; }"
        subprocess.run(command, input=source, cwd=tmp_path, check=True)

    done = deploy("build", "--target", WANDBOARD, "--package", cwd=tmp_path, expect=1)
    assert "size-budget" in done.stdout
    assert f"size out/{WANDBOARD}/parts.failed" in done.stdout
    assert not list(out_of(tmp_path).glob("*.tar.gz"))
    assert not (out_of(tmp_path) / "parts").exists()

    deploy("build", "--target", WANDBOARD, "--package", "--max-size", "9MB", cwd=tmp_path)
    assert emulate(out_of(tmp_path) / "parts").stdout == "7 9 202002"
    assert "libvendor.a" in components_of(unpacked(out_of(tmp_path)))


@pytest.mark.parametrize("kind", ["--static", "--shared"])
def test_a_backend_of_ones_own_gets_its_stub(tmp_path, kind):
    table = ("[own_backends.AcmeNpu]", 'header = "src/npu.hpp"', 'class = "acme::Npu"')
    project = new_project(tmp_path / "app", 'backends = ["AcmeNpu", "CpuRef"]', *table)
    (project / "src/npu.hpp").write_text(NPU_HEADER)
    (project / "src/npu.cpp").write_text(NPU_SOURCE)
    done = deploy("build", kind, cwd=project)
    assert "AcmeNpu registered" in done.stdout
    assert "lists AcmeNpu, CpuRef" in done.stdout
    assert emulate(out_of(project) / "app").stdout == RELU_OUTPUT.replace("CpuAcc", "AcmeNpu")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("released") / "app", 'models = ["*.tflite"]')
    (project / "dense.tflite").write_bytes(dense_model())
    deploy("build", "--package", cwd=project)
    return project


def unpacked(out):
    (tarball,) = out.glob("*.tar.gz")
    subprocess.run(["tar", "-xf", tarball, "-C", out], check=True)
    return out / tarball.name.removesuffix(".tar.gz")


def components_of(release):
    sbom = (release / "sbom.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(sbom) is None
    return {each["name"]: each for each in json.loads(sbom)["components"]}


def test_a_release_is_pruned_complete_and_runs_where_it_is_unpacked(released, built):
    release = unpacked(out_of(released))
    listed = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=release, text=True)
    files = "NOTICES.txt app audit.html audit.json models/dense.tflite sbom.cdx.json"
    assert listed.splitlines() == [f"{name}: OK" for name in files.split()]
    assert (release / "app").stat().st_size < built().stat().st_size / 2
    done = emulate(release / "app", release / "models/dense.tflite")
    assert done.stdout == f"backend CpuAcc\n{printed_for(dense_model())}"
    assert json.loads((release / "audit.json").read_text())["ok"]


def test_the_sbom_has_the_static_runtime_and_the_models(released):
    components = components_of(unpacked(out_of(released)))
    linked = {"armnn", "arm-compute-library", "flatbuffers", "glibc", "libstdc++", "libgcc"}
    assert linked < components.keys()
    assert components["glibc"]["licenses"] == [{"expression": "LGPL-2.1-or-later"}]
    gcc = subprocess.check_output(["arm-linux-gnueabihf-g++", "-dumpfullversion"], text=True)
    package = f"libstdc++-{gcc.partition('.')[0]}-dev-armhf-cross"
    revision = subprocess.check_output(["dpkg-query", "-Wf${Version}", package], text=True)
    assert components["libstdc++"]["version"] == revision
    assert f":gcc:{gcc.strip()}:" in components["libstdc++"]["cpe"]
    assert "fmt" in [each["name"] for each in components["armnn"]["components"]]
    digest = hashlib.sha256(with_placement(dense_model(), {})).hexdigest()
    assert components["dense.tflite"]["hashes"] == [{"alg": "SHA-256", "content": digest}]


def test_a_release_repeats_byte_for_byte_in_another_folder(released, tmp_path):
    copy = shutil.copytree(released, tmp_path / "else where", ignore=shutil.ignore_patterns("out"))
    deploy("build", "--package", cwd=copy, env={"TZ": "Asia/Tokyo", "PYTHONHASHSEED": 1})
    first, second = (
        (out_of(it) / f"app-{WANDBOARD}.tar.gz").read_bytes() for it in (released, copy)
    )
    with tarfile.open(fileobj=io.BytesIO(first)) as archive:
        assert {(each.uid, each.uname) for each in archive} == {(0, "")}
    assert hashlib.sha256(first).digest() == hashlib.sha256(second).digest()

    add_lines(copy, "embed_models = true", "prune = false")
    deploy("build", cwd=copy)
    assert emulate(out_of(copy) / "app").stdout.endswith(printed_for(dense_model()))
    assert not list(out_of(copy).glob("*.tar.gz")), "it would hold the earlier program"


def test_strict_warning_flags_find_nothing_that_is_not_the_users(tmp_path):
    names = (it.relative_to(HELPER_HEADERS) for it in HELPER_HEADERS.rglob("*.h*"))
    headers = "".join(f"#include <{name}>\n" for name in names)
    (tmp_path / "main.cpp").write_text(f"{headers}int main() {{}}\n")
    flags = "-Werror -Wall -Wshadow -Wconversion -Wsign-conversion -Weffc++ -Wpadded"
    (tmp_path / "armnn-deploy.toml").write_text(f'name="a"\nsources="main.cpp"\nflags="{flags}"\n')
    assert "warning" not in deploy("build", "--target", WANDBOARD, cwd=tmp_path).stdout
