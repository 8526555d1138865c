"""One release with all that a review asks about: packages, SBOM, notices and the relink kit."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tomllib

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from armnn_deploy.base.locations import cache_home
from support.binaries import call
from support.package_recipes import write_project
from support.projects import dense_model
from support.tool import WANDBOARD, deploy, emulate

MAIN = """
#include <armnn_deploy/model.hpp>
#include <cstdio>
#include <gnu/libc-version.h>
#include <greeter.hpp>
#ifndef GREETER_STATIC
#error the package's defines are missing
#endif
[[gnu::noinline]] int TradeSecret(armnn_deploy::Model& model) {
    model.Run();
    return int(model.Output(0).Size());
}
int main() {
    auto model = armnn_deploy::Model::Embedded("dense");
    std::printf("%s with %s", Greeting(TradeSecret(model)).c_str(), gnu_get_libc_version());
}
"""
GREETING = "greeter/greeter.cpp says 42"  # 8 outputs, times 5, plus 2
SETTINGS = (
    'version = "2.1.0"',
    'package_options = "checksum/*:factor=5"',
    'models = "dense.tflite"',
    "embed_models = true",
    'release_files = ["README.md", "etc", "../NOTES"]',
    "tests = [[]]",
)
OWN_FILES = {"README.md": "read me", "etc/start up.sh": "#!/bin/sh", "../NOTES": "notes"}
CXX = "arm-linux-gnueabihf-g++"


def tool(project, *arguments, **options):
    env = {"CONAN_HOME": project.parent / "no conan"}
    return deploy(*arguments, cwd=project, env=env, **options)


def unpacked(archive, folder):
    call("tar", "-xf", archive, "-C", folder)
    (inside,) = folder.iterdir()
    return inside


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("project") / "my app", *SETTINGS)
    (folder / "main.cpp").write_text(MAIN)
    (folder / "dense.tflite").write_bytes(dense_model())
    (folder / "etc").mkdir()
    for name, text in OWN_FILES.items():
        (folder / name).write_text(text)
    (folder / "etc/start up.sh").chmod(0o700)
    tool(folder, "build", "--package")
    return folder


@pytest.fixture(scope="module")
def out(project):
    return project / "out" / WANDBOARD


@pytest.fixture(scope="module")
def release(out, tmp_path_factory):
    return unpacked(out / f"app-{WANDBOARD}.tar.gz", tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def kit(out, tmp_path_factory):
    return unpacked(out / f"app-{WANDBOARD}-relink.tgz", tmp_path_factory.mktemp("a kit"))


@pytest.fixture(scope="module")
def sbom(release):
    text = (release / "sbom.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    return json.loads(text)


def named(sbom, name):
    (component,) = [it for it in sbom["components"] if it["name"] == name]
    return component


def pins(project):
    lock = tomllib.loads((project / "armnn-deploy.lock").read_text())
    return lock["packages"][WANDBOARD]["requires"]


def test_required_packages_are_linked_and_leave_no_path(release):
    assert emulate(release / "app").stdout.startswith(GREETING)
    assert os.fsencode(cache_home()) not in (release / "app").read_bytes()


def test_the_notices_have_the_terms_of_the_packages_and_of_all_of_glibc(release):
    notices = " ".join((release / "NOTICES.txt").read_text().split())
    for text in (
        *("checksum 1.0 (Zlib)", "The terms of checksum.", "The terms of greeter."),
        *("GNU LESSER GENERAL PUBLIC LICENSE", "Regents of the University of California"),
        *("Internet Software Consortium", "Sun Microsystems"),
    ):
        assert text in notices
    assert "MISSING" not in notices


def test_the_sbom_has_exact_versions_and_names_that_scanners_know(sbom, project):
    assert sbom["metadata"]["component"]["version"] == "2.1.0"
    glibc = named(sbom, "glibc")
    assert glibc["version"] == call("dpkg-query", "-Wf${Version}", "libc6-dev-armhf-cross")
    purl = PackageURL.from_string(glibc["purl"])
    assert (purl.type, purl.name) == ("deb", "glibc")
    assert purl.version == glibc["version"].partition("cross")[0]
    assert glibc["cpe"].startswith(f"cpe:2.3:a:gnu:glibc:{purl.version.partition('-')[0]}:")
    assert named(sbom, "armnn")["purl"] == "pkg:github/arm-software/armnn@v23.08"

    purls = {named(sbom, name)["purl"] for name in ("greeter", "checksum")}
    assert purls == {
        "pkg:conan/" + it.replace("/", "@").replace("#", "?rrev=") for it in pins(project)
    }
    assert named(sbom, "checksum")["cpe"].startswith("cpe:2.3:a:acme:checksum:1.0:")


def test_a_projects_own_files_are_in_the_tarball(release, sbom):
    checked = call("sha256sum", "-c", "SHA256SUMS", cwd=release)
    for name, text in OWN_FILES.items():
        name = name.removeprefix("../")
        assert f"{name}: OK" in checked and (release / name).read_text() == text
        assert os.access(release / name, os.X_OK) == name.endswith(".sh")
        digest = hashlib.sha256(text.encode()).hexdigest()
        assert named(sbom, name)["hashes"][0]["content"] == digest


def test_the_tarballs_audit_names_no_symbol_and_no_source(release, out):
    listing = call("arm-linux-gnueabihf-nm", "--defined-only", "--demangle", out / "app.debug")
    # Plain words such as `read` are symbols too.
    names = {*re.findall(r"\w*(?:[a-z][A-Z]|[a-z]_[a-z])\w*", listing), "main.cpp"}

    def told_by(folder):
        text = (folder / "audit.html").read_text() + (folder / "audit.json").read_text()
        return names & {*re.findall(r"\w+(?:\.cpp)?", text)}

    assert {"TradeSecret", "main.cpp"} < told_by(out)
    assert told_by(release) <= {"CpuAcc", "CpuRef"}
    assert json.loads((release / "audit.json").read_text())["ok"]
    assert "registered" in (release / "audit.html").read_text()


@pytest.mark.parametrize("lld", ["ld.lld", ""])
def test_the_kit_links_the_program_with_a_changed_glibc(kit, tmp_path, lld):
    libc = shutil.copy(call(CXX, "-print-file-name=libc.a").strip(), tmp_path)
    (tmp_path / "version.c").write_text('const char* gnu_get_libc_version() { return "mine"; }')
    call(CXX, "-xc", "-c", "version.c", cwd=tmp_path)
    call("arm-linux-gnueabihf-ar", "r", libc, "version.o", cwd=tmp_path)

    command = [kit / "relink.sh", "my app", f"-B{tmp_path}"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": os.defpath, "LLD": lld}, check=True)
    assert emulate(tmp_path / "my app").stdout == f"{GREETING} with mine"


def test_the_kit_stands_alone(kit, project):
    script = (kit / "relink.sh").read_text()
    assert str(cache_home()) not in script and str(project) not in script
    assert not [path for path in kit.rglob("*") if path.is_symlink()]
    assert b"debug_line" not in (kit / "obj/app/main.cpp.o").read_bytes()


def test_the_lock_file_holds_the_packages(project, release, kit):
    lock, settings = project / "armnn-deploy.lock", project / "armnn-deploy.toml"
    written = lock.read_text()
    assert tool(project, "build", "--package").stdout.startswith("Up to date")

    lock.write_text(written.partition("[packages")[0])
    assert "does not pin greeter/1.0" in tool(project, "build", "--locked", expect=2).stderr
    tool(project, "lock")
    assert lock.read_text() == written
    tool(project, "build", "--locked")
    assert not list(project.glob("out/*/*gz")), "they would hold an earlier program"

    settings.write_text(re.sub("requires = .*", "", settings.read_text()))
    assert "no longer required: greeter" in tool(project, "build", "--locked", expect=1).stderr
    assert lock.read_text() == written


@pytest.mark.slow
def test_the_kit_of_a_runner_whose_glibc_is_pruned_too(tmp_path):
    (model := tmp_path / "dense.tflite").write_bytes(dense_model())
    deploy("build", "--target", WANDBOARD, "--model", model, "--package", "--out", tmp_path / "o")
    (tmp_path / "kit").mkdir()
    kit = unpacked(next(tmp_path.glob("o/*-relink.tgz")), tmp_path / "kit")
    assert (kit / "weakened/c.txt").exists()
    call(kit / "relink.sh", tmp_path / "again")

    assert emulate(tmp_path / "again", model).returncode == 0
    sizes = [path.stat().st_size for path in (tmp_path / "again", tmp_path / "o/armnn-run")]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.01)
