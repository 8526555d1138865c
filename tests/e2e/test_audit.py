"""The audit and fix-link on the real Arm NN, linked the ways that users link it."""

import shlex

import pytest

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support import start_up
from support.binaries import (
    LINKERS,
    LISTER,
    Workshop,
    assert_audit_equals_run,
    json_report,
    statuses,
    whole,
    with_init_array,
)
from support.tool import WANDBOARD, by_default, deploy, emulate

BOTH = {"CpuAcc", "CpuRef"}
BOARD = load_board(WANDBOARD)


@pytest.fixture(scope="module")
def libraries():
    return LibraryCache().provide(probe_target(BOARD))


@pytest.fixture(scope="module")
def shop(libraries, tmp_path_factory):
    shop, armnn = Workshop(tmp_path_factory.mktemp("real")), libraries.package("armnn")
    shop.compile("lister.o", LISTER, *(f"-I{armnn.folder / each}" for each in armnn.include_dirs))
    return shop


@pytest.fixture(scope="module")
def link_lines(libraries, shop):
    def mended(*options):
        out = shop.folder / "-".join(("mend", *options))
        return shlex.split(deploy("fix-link", *libraries.archives, "--out", out, *options).stdout)

    group = ["-Wl,--start-group", *libraries.archives, "-Wl,--end-group", "-pthread"]
    core = next(path for path in libraries.archives if path.name == "libarmnn.a")
    return {
        "plain": (group, set()),
        "whole": ([*whole(core), *group], BOTH),
        "mended": (mended(), BOTH),
        "CpuRef": (mended("--backends", "CpuRef"), {"CpuRef"}),
        "CpuAcc": (mended("--backends", "CpuAcc"), {"CpuAcc"}),
    }


@pytest.mark.parametrize("kind", ["-static", "-pie"])
@pytest.mark.parametrize(
    "linker", by_default(2, sorted(LINKERS, key=lambda it: it in ("gold", "mold")))
)
@pytest.mark.parametrize("mode", ["plain", "whole", "mended", "CpuRef", "CpuAcc"])
def test_the_audit_equals_the_program(shop, link_lines, mode, linker, kind):
    arguments, expected = link_lines[mode]
    program = shop.link("lister", kind, "-Wl,--gc-sections", "lister.o", *arguments, linker=linker)
    # Any other word would be log text, which a lost initialiser lets out.
    run = shop.run(program)
    assert (run.returncode, set(run.stdout.split())) == (0, expected)
    for file in (program, shop.stripped(program)):
        result = audit_file(file, board=BOARD, require=sorted(BOTH), with_sizes=False)
        assert_audit_equals_run(result, expected)
        assert result.ok == (expected == BOTH)
    if mode == "plain" and kind == "-static":
        assert not audit_file(shop.stripped(program), with_sizes=False).ok


def test_fix_link_says_what_is_missing(libraries, tmp_path):
    def said(*options, without=""):
        archives = (path for path in libraries.archives if path.name != without)
        return deploy("fix-link", *archives, "--out", tmp_path, *options).stderr

    assert "warning" not in said()
    assert "add the Compute Library's" in said(without="libarm_compute-static.a")
    assert "warning" not in said("--backends", "CpuRef", without="libarm_compute-static.a")
    assert "add libflatbuffers.a" in said(without="libflatbuffers.a")


@pytest.mark.parametrize("case", ["removed at exit", "removed later", "swapped away"])
def test_the_real_registry_is_undone(libraries, shop, link_lines, case):
    head = "#include <armnn/BackendRegistry.hpp>\n#include <armnn/backends/IBackendInternal.hpp>\n"
    head += "#define FACTORY []() -> IBackendInternalUniquePtr "
    head += '{ throw BackendUnavailableException("none"); }\n'
    armnn = libraries.package("armnn")
    includes = (f"-I{armnn.folder / each}" for each in armnn.include_dirs)
    shop.compile("case.o", head + start_up.source_of(case), *includes)
    inputs = ("-static", "-Wl,--gc-sections", "case.o", "lister.o", *link_lines["plain"][0])
    start_up.assert_never_sure_and_wrong(shop, shop.link("case", *inputs, linker="lld"), case)


def test_a_runtime_that_comes_and_goes_before_main_removes_nothing(libraries, shop, link_lines):
    source = LISTER.replace(
        "int main", "static int early = (armnn::IRuntime::Create({}), 0);\nint main"
    )
    armnn = libraries.package("armnn")
    shop.compile("early.o", source, *(f"-I{armnn.folder / each}" for each in armnn.include_dirs))
    program = shop.link("early", "-static", "early.o", *link_lines["whole"][0], linker="lld")
    assert_audit_equals_run(audit_file(shop.stripped(program), with_sizes=False), BOTH)


def test_our_own_program_gets_no_warning(built):
    assert audit_file(built(), board=BOARD, with_sizes=False).findings == ()


def test_the_real_archives(libraries):
    for path in libraries.archives:
        result = audit_file(path, board=BOARD, with_sizes=False)
        assert result.ok, result.findings
        assert statuses(result).keys() == (BOTH if path.name == "libarmnn.a" else set())


def test_the_runner_with_its_slots_overwritten(built, tmp_path):
    (alone := tmp_path / "armnn-run").write_bytes(built().read_bytes())
    assert statuses(audit_file(alone)) == dict.fromkeys(BOTH, "registered")
    zeroed = with_init_array(alone, "zeroed", lambda slots: [0] * len(slots))
    assert statuses(audit_file(zeroed)) == dict.fromkeys(BOTH, "missing")

    evidence = audit_file(alone).backends["CpuAcc"].evidence
    slot = int(evidence.removeprefix(".init_array[").partition("]")[0])
    swapped = with_init_array(alone, "swapped", lambda s: [*s[:slot], s[-1], *s[slot + 1 :]])
    assert emulate(swapped, "--list-backends").stdout.split() == ["CpuRef"]
    assert statuses(audit_file(swapped)) == {"CpuAcc": "missing", "CpuRef": "registered"}


def test_size_and_why_on_the_runner(built):
    report = json_report("size", built(), expect=0)
    assert report["basis"] == "map"
    assert {sum(row["size"] for row in rows) for rows in report["by"].values()} == {report["size"]}
    assert report["by"]["library"][0]["name"].startswith("libarm_compute")
    chain = deploy("why", built(), "vtable for armnn::NeonWorkloadFactory").stdout
    assert ".init_array" in chain and "vtable for armnn::NeonBackend" in chain
