"""The audit on binaries that other people built: Debian's, Google's, and a 2021 toolchain's."""

import shlex
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.link.pthread import PTHREAD_CURE
from armnn_deploy.target.board import load_board
from support.binaries import (
    LINKERS,
    LISTER,
    Workshop,
    assert_audit_equals_run,
    call,
    findings,
    statuses,
)
from support.debian import compiler_of_2021, debian_acl, debian_armnn
from support.tool import WANDBOARD, deploy

BOARD = load_board(WANDBOARD)
LIB = "usr/lib/arm-linux-gnueabihf"

SCHEDULER = """#include <arm_compute/runtime/Scheduler.h>
#include <atomic>
int main() {
    std::atomic<int> done{0};
    auto& scheduler = arm_compute::Scheduler::get();
    scheduler.set_num_threads(4);
    std::vector<arm_compute::IScheduler::Workload> work(4, [&](auto&) { ++done; });
    scheduler.run_tagged_workloads(work, "");
    return done != 4;
}"""


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_debians_armnn_loads_its_backends_as_plugins(suite, tmp_path):
    root = shutil.copytree(debian_armnn(suite, "CpuRef"), tmp_path / "root", symlinks=True)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    shop, library = Workshop(tmp_path), root / LIB / "libarmnn.so"
    shop.compile("lister.o", LISTER, f"-idirafter{root}/usr/include")
    runtime = root / LIB / "libstdc++.so.6"  # the compiler's own may be newer
    program = shop.link("lister", "lister.o", library, runtime, "-Wl,--allow-shlib-undefined")
    (plugin,) = root.glob(f"{LIB}/armnn*/*.so")

    assert audit_file(library, board=BOARD).ok
    assert statuses(audit_file(library, require=["CpuRef"])) == {"CpuRef": "unknown"}
    assert statuses(audit_file(plugin, board=BOARD)) == {"CpuRef": "registered"}
    for expected in (["CpuRef"], []):
        # QEMU does not redirect the stat of Debian's plug-in folder into the sysroot, so name one.
        # It is in memory because a disk's directory offsets overflow a 32-bit guest's readdir.
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            for each in plugin.parent.iterdir():
                Path(folder, each.name).symlink_to(each)
            run = shop.run(program, folder, sysroot=root)
        assert (run.returncode, run.stdout.split()) == (0, expected)
        result = audit_file(shop.stripped(program), board=BOARD, require=["CpuRef"], sysroot=root)
        assert_audit_equals_run(result, expected)
        assert result.ok == bool(expected)
        plugin.unlink(missing_ok=True)


def test_a_plugin_without_its_libraries_is_missing():
    root = debian_armnn("bullseye", "CpuRef", "CpuAcc")
    result = audit_file(root / LIB / "libarmnn.so", sysroot=root)
    assert statuses(result) == {"CpuAcc": "missing", "CpuRef": "registered"}
    assert "libarm_compute.so.20" in result.backends["CpuAcc"].evidence


@pytest.mark.parametrize("suite", ["bullseye", "bookworm", "trixie"])
def test_debians_compute_library_fits_the_wandboard(suite):
    files = [path for path in (debian_acl(suite) / LIB).glob("libarm_*") if not path.is_symlink()]
    assert files
    for path in files:
        result = audit_file(path, board=BOARD, with_sizes=False)
        assert result.ok, result.findings
        expected = {"NEON", "CL"} if "graph" in path.name else set()
        assert statuses(result) == dict.fromkeys(expected, "registered")


def test_googles_wheel_needs_vfpv4(tmp_path):
    wheel = ("--platform=manylinux_2_34_armv7l", "--python-version=3.11", "tflite-runtime==2.14.0")
    call(sys.executable, "-m", "pip", "download", "--no-deps", "-d", tmp_path, *wheel)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as archive:
        archive.extractall(tmp_path)
    (finding,) = findings(audit_file(next(tmp_path.rglob("*.so")), board=BOARD), "cpu-mismatch")
    assert finding.severity == "error" and "VFPv4" in finding.message


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("2021"), compiler=compiler_of_2021())


@pytest.mark.old_toolchain
@pytest.mark.parametrize("linker", LINKERS)
def test_the_static_crash_its_finding_and_its_cure(old, linker):
    root = debian_acl("bullseye")
    headers = next(root.rglob("arm_compute/runtime")).parents[1]
    if not (old.folder / "scheduler.o").exists():
        old.compile("scheduler.o", SCHEDULER, f"-I{headers}", "-mfpu=neon")
    acl = [root / LIB / f"libarm_compute{part}-static.a" for part in ("", "_core")]
    inputs = ("-static", "scheduler.o", *acl, "-pthread", "-ldl")

    broken = old.link("broken", *inputs, linker=linker)
    assert old.run(broken).returncode < 0
    for file in (broken, old.stripped(broken)):
        (finding,) = findings(audit_file(file), "static-pthread")
        assert "pthread_join" in finding.message and "pthread_cond_wait" in finding.message

    assert finding.fix.endswith(" ".join(PTHREAD_CURE))
    cured = old.link("cured", *inputs, *PTHREAD_CURE, linker=linker)
    assert old.run(cured).returncode == 0
    assert audit_file(cured).ok and audit_file(old.stripped(cured)).ok


@pytest.mark.old_toolchain
def test_fix_link_adds_the_cure_for_an_old_toolchain(old):
    source = "#include <mutex>\n#include <thread>\nstd::mutex m;\n"
    source += "void Work() { std::thread([] { std::lock_guard<std::mutex> held(m); }).join(); }"
    old.miniature().archive("libwork.a", old.compile("work.o", source))
    old.compile("worker.o", "void Work(); static int x = (Work(), 0);")
    archives = [old.folder / name for name in ("libarmnn.a", "libwork.a")]
    arguments = shlex.split(deploy("fix-link", *archives, "--out", old.folder).stdout)
    program = old.link("mended", "-static", "main.o", "worker.o", *arguments)
    run = old.run(program)
    assert run.returncode == 0 and "CpuRef" in run.stdout
    assert_audit_equals_run(audit_file(old.stripped(program)), run.stdout.split())
