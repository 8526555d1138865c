"""The Compute Library's graph library, from its own sources: only what chooses a backend."""

import shlex
import tarfile

import pytest

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.libraries.library_cache import LibraryCache
from support.binaries import Workshop, findings, statuses
from support.libraries import environment
from support.tool import deploy

SOURCES = ("Utils", "backends/BackendRegistry", "backends/NEON/NEDeviceBackend")
MAIN = """#include <cstdio>
namespace arm_compute::graph { enum class Target; Target get_default_target(); }
int main() { std::printf("%d", int(arm_compute::graph::get_default_target())); }"""
# The rest of the graph library takes minutes to compile, and the program never calls it.
LINK = ("-static", "-Wl,--gc-sections,--unresolved-symbols=ignore-all", "main.o")


@pytest.fixture(scope="module")
def acl():
    return next(path for path in environment().libraries.archives if "compute" in path.name)


@pytest.fixture(scope="module")
def shop(acl, tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("graph"), flags=("-O2", "-mfpu=neon", "-w"))
    with tarfile.open(next(LibraryCache().sources.glob("arm-compute-library*"))) as archive:
        ends = (".h", ".hpp", ".inl", *(f"src/graph/{name}.cpp" for name in SOURCES))
        archive.extractall(shop.folder, (each for each in archive if each.name.endswith(ends)))
    (root,) = shop.folder.iterdir()
    flags = (f"-I{root}", f"-I{root}/include", "-ffunction-sections")
    objects = [
        shop.compile(f"{name.rpartition('/')[2]}.o", root / f"src/graph/{name}.cpp", *flags)
        for name in SOURCES
    ]
    shop.archive("libarm_compute_graph-static.a", *objects)
    shop.compile("main.o", MAIN)
    return shop


def test_a_plain_link_has_no_backend(shop, acl):
    program = shop.link("plain", *LINK, "libarm_compute_graph-static.a", acl)
    assert "No backend exists" in shop.run(program).stderr
    for file in (program, shop.stripped(program)):
        (finding,) = findings(result := audit_file(file), "registrar-missing")
        assert "No backend exists" in finding.message and not result.ok
        assert "fix-link path/to/libarm_compute_graph-static.a --backends NEON" in finding.fix
        assert statuses(audit_file(file, require=["NEON"])) == {"NEON": "missing"}


def test_fix_link_brings_it_back(shop, acl):
    graph = shop.folder / "libarm_compute_graph-static.a"
    assert statuses(audit_file(graph)) == {"NEON": "registered"}
    done = deploy("fix-link", graph, acl, "--out", shop.folder)
    assert "Took registrar of NEON" in done.stderr and "NEFunctionFactory::create" in done.stderr
    program = shop.link("mended", *LINK, *shlex.split(done.stdout))
    for file in (program, shop.stripped(program)):
        assert shop.run(file).stdout == "1"
        result = audit_file(file, require=["NEON"])
        assert statuses(result) == {"NEON": "registered"} and not result.findings
