"""`build`, `check`, `bench`, `run` and armnn-run, with the real libraries."""

import hashlib
import json
import re
import shutil
import zipfile

import pytest

from released.surface import (
    BOARD,
    BUILT_REPORTS,
    GOOD_BOARD,
    TARGET,
    V1,
    assert_matches_stored,
    call,
    files_in,
    lost_keys,
    read_json,
    tool,
)
from support.tool import emulate

REPORT_FILES = {"audit.json", "audit.html", "NOTICES.txt"}
CASE_FILES = {"model.tflite", "input0.npy", "expected0.npy", "command.txt", "log.txt"}


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture(scope="module")
def out(folder):
    model = "--model open.tflite --input-shape x=2,16 --no-prune"
    tool(f"build {TARGET} --static --package {model}", folder)
    return folder / "out" / BOARD


@pytest.fixture(scope="module")
def release(out, tmp_path_factory):
    unpacked = tmp_path_factory.mktemp("release")
    call("tar", "-xzf", out / f"armnn-run-{BOARD}.tar.gz", cwd=unpacked)
    return unpacked / f"armnn-run-{BOARD}"


@pytest.fixture(scope="module")
def reports(folder):
    return {
        name: json.loads(tool(f"{line} --format json", folder, status).stdout)
        for name, (line, status) in BUILT_REPORTS.items()
    }


def test_build_writes_its_files(out):
    programs = {"armnn-run", "armnn-run.debug", "armnn-run.map"}
    assert files_in(out) >= {*programs, *REPORT_FILES, "compile_commands.json", "open.fixed.tflite"}
    assert_matches_stored("audit-of-build", read_json(out / "audit.json"))


def test_the_tarball_has_its_members(out, release):
    members = {"armnn-run", "models/open.tflite", "sbom.cdx.json", *REPORT_FILES}
    assert (
        set(re.findall("(.*): OK", call("sha256sum", "-c", "SHA256SUMS", cwd=release))) >= members
    )
    assert sha256(release / "models/open.tflite") == sha256(out / "open.fixed.tflite")
    assert emulate(release / "armnn-run", release / "models/open.tflite").returncode == 0


def test_the_sbom_names_what_it_did(release):
    def by_name(parent):
        found = {}
        for each in parent.get("components", ()):
            found |= {each["name"]: each, **by_name(each)}
        return found

    def licences(component):
        entries = component.get("licenses", ())
        return {it.get("expression") or it["license"]["id"] for it in entries}

    def hashes(component):
        places = [component, *component.get("externalReferences", ())]
        listed = [it for place in places for it in place.get("hashes", ())]
        return {it["content"] for it in listed if it["alg"] == "SHA-256"}

    sbom = read_json(release / "sbom.cdx.json")
    assert sbom["bomFormat"] == "CycloneDX"
    assert sbom["metadata"]["component"]["name"] == "armnn-run"
    assert sha256(release / "armnn-run") in hashes(sbom["metadata"]["component"])
    components = by_name(sbom)
    assert sha256(release / "models/open.tflite") in hashes(components["open.tflite"])
    for name, was in by_name(read_json(V1 / "sbom.cdx.json")).items():
        now = components[name]
        assert now["type"] == was["type"], name
        assert licences(now) >= licences(was), name
        assert all(now[key] for key in was.keys() & {"version", "purl", "cpe"}), name
        assert hashes(now) or not hashes(was), name
        if "externalReferences" in was and now["version"] == was["version"]:
            assert hashes(now) >= hashes(was), name


@pytest.mark.parametrize("name", BUILT_REPORTS)
def test_a_report_keeps_its_keys(reports, name):
    assert_matches_stored(name, reports[name])


def test_a_fault_is_saved(folder, reports):
    model = folder / reports["check-fault"]["reproducers"][0]["file"]
    assert model.parent.parent == folder / "out" / BOARD / "faults"
    assert files_in(model.parent) >= {*CASE_FILES, "actual0.npy"}


def test_a_bundle_has_its_files(folder, reports):
    for name, report in (("whole", "check"), ("fault", "check-fault")):
        with zipfile.ZipFile(folder / f"{name}.zip") as bundle:
            released = read_json(V1 / "bundles.json")[name]
            assert set(bundle.namelist()) >= set(released)
            assert json.loads(bundle.read("report.json"))["verdict"] == reports[report]["verdict"]
            versions = json.loads(bundle.read("versions.json"))
        assert not lost_keys(read_json(V1 / "versions.json"), versions)


@pytest.mark.parametrize(
    ("status", "line"),
    [
        (0, "--help"),
        (0, "-h"),
        (0, "--list-backends"),
        (0, "--self-test --backends CpuRef --threads 2"),
        (0, "dense.tflite --backends=CpuAcc,CpuRef --threads=1"),
        (1, "custom.tflite"),
        (2, "absent.tflite"),
        (2, "dense.tflite --no-such-option"),
        (2, "dense.tflite --threads"),
    ],
)
def test_the_runners_exit_status(folder, out, status, line):
    assert emulate(out / "armnn-run", *line.split(), cwd=folder).returncode == status


def test_the_runners_files(folder, out, tmp_path):
    def run(line):
        done = emulate(out / "armnn-run", folder / "dense.tflite", *line.split(), cwd=tmp_path)
        assert done.returncode == 0, done.stderr

    (tmp_path / "two.bin").write_bytes(bytes(range(2 * 16)))
    run("--input two.bin --samples 2 --output-dir outputs")
    assert (tmp_path / "outputs/0.bin").stat().st_size == 2 * 8

    run("--repeat 3 --place 0=CpuRef --report report.json")
    report = read_json(tmp_path / "report.json")
    assert not lost_keys(read_json(V1 / "armnn-run-report.json"), report)
    assert ("FullyConnected", "CpuRef") in [(it["type"], it["backend"]) for it in report["layers"]]


@pytest.mark.parametrize("where", ["", GOOD_BOARD], ids=["qemu", "host"])
def test_run_passes_output_and_status_on(folder, out, where):
    assert "CpuRef" in tool(f"run {TARGET} {where} -- --list-backends", folder).stdout
    tool(f"run {TARGET} {where} -- custom.tflite", folder, expect=1)


@pytest.mark.parametrize("name", ["JOBS", "LAUNCHER", "SOURCES"])
def test_build_reads_a_variable(folder, out, tmp_path, name):
    done = tool(f"build {TARGET}", tmp_path, expect=2, **{f"ARMNN_DEPLOY_{name}": "unusable"})
    assert "unusable" in done.stderr


def test_the_project_of_init_builds_with_its_lock_file(folder):
    tool("build", folder / "doorbell")
    assert "relu(-1, 2) = (0, 2)" in tool("run", folder / "doorbell").stdout


def test_each_pin_of_a_lock_file_is_compared(tmp_path):
    project = shutil.copytree(V1 / "doorbell", tmp_path / "doorbell")
    lock, numbers = project / "armnn-deploy.lock", iter(range(7000, 8000))
    text, pins = re.subn(r'....(?="$)', lambda _: str(next(numbers)), lock.read_text(), flags=re.M)
    lock.write_text(text)
    said = tool("build --locked", project, expect=1).stderr
    assert pins == 10
    assert [pin for pin in re.findall(r'= "(.*)"', text) if pin not in said] == []


def test_a_project_with_every_key_builds(folder):
    project = folder / "every-key"
    (library := project / BOARD).mkdir()
    (library / "answer.cpp").write_text('extern "C" int Answer() { return 42; }')
    call("arm-linux-gnueabihf-g++", "-c", "answer.cpp", cwd=library)
    call("arm-linux-gnueabihf-ar", "rcs", "libanswer.a", "answer.o", cwd=library)
    tool("build", project)
    numbers, *lines = emulate(project / "out" / BOARD / "gate").stdout.splitlines()
    assert (numbers, set(lines)) == ("1 2 42 42", {"AcmeNpu", "CpuRef", "embedded"})
    assert (project / "launch.used").exists()

    settings = project / "armnn-deploy.toml"
    settings.write_text(settings.read_text().replace("roots = []", 'roots = ["own/{board}"]'))
    assert f"own/{BOARD}" in tool("build", project, expect=2).stderr
