"""The exported recipes, run by Kconfig, Make and BitBake in stand-ins for Buildroot and Yocto."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

from support.distributions import WANDBOARD_CONFIG, Buildroot, Yocto, lend_libraries, tool_packages
from support.projects import dense_model, new_project, printed_for
from support.tool import PI4, WANDBOARD, deploy, emulate, run

pytestmark = pytest.mark.slow

MODEL = "it's $x.tflite"


@pytest.fixture(scope="module")
def exported(tmp_path_factory, built):
    """Moved away from its project, which is then gone."""
    built()
    deploy("fetch")
    folder = tmp_path_factory.mktemp("distributions")
    project = new_project(folder / "Door_Bell")
    (project / MODEL).write_bytes(dense_model())
    np.save(project / "quiet.npy", np.zeros((1, 16), np.int8))
    (project / "LICENSE").write_text("Ours.\n")
    (project / "labels.txt").write_text("yes\nno\n")
    (project / "armnn-deploy.toml").write_text(
        f'name = "Door_Bell"\nversion = "1:2.0-rc1"\nboards = ["{WANDBOARD}"]\nsources = ["src"]\n'
        f'models = ["{MODEL}"]\nsamples."it\'s $x" = ["*.npy"]\ntests = [["{{models}}/{MODEL}"]]\n'
        'release_files = ["labels.txt"]\nlauncher = "absent-ccache"\n'
    )
    deploy("export", "--out", "dist", "--recipes-only", cwd=project)
    shutil.move(project / "dist", folder)
    shutil.rmtree(project)
    return folder / "dist"


def loaded(program):
    with program.open("rb") as file:
        sections = ELFFile(file).iter_sections()
        return {it.name: it.data() for it in sections if it["sh_flags"] & 2}  # SHF_ALLOC


def check_image(root, out, said, *, static):
    """Returns its dynamic tags."""
    assert all(f"\n  {row} " in said for row in ("kept", "ran", "tests")), said
    program, data = root / "usr/bin/Door_Bell", root / "usr/share/Door_Bell"
    files = {str(it.relative_to(data)) for it in data.rglob("*") if it.is_file()}
    assert files == {"NOTICES.txt", "labels.txt", f"models/{MODEL}"}
    for path in (program, *(data / name for name in files)):
        assert str(root.parents[2]).encode() not in path.read_bytes(), path

    # As both distributions strip.
    strip = ["arm-linux-gnueabihf-strip", "--remove-section=.comment", "--remove-section=.note"]
    run(*strip, program, cwd=root)
    assert loaded(program) == loaded(out / "Door_Bell")
    assert program.stat().st_size < 2_000_000
    assert printed_for(dense_model()) in emulate(program, data / "models" / MODEL).stdout
    deploy("audit", program, "--target", WANDBOARD, "--require", "CpuAcc")
    deploy("check", data / "models" / MODEL, "--against", program)

    with program.open("rb") as file:
        dynamic = ELFFile(file).get_section_by_name(".dynamic")
        assert (dynamic is None) == static
        tags = list(dynamic.iter_tags()) if dynamic else []
    needed = {it.needed.partition(".")[0] for it in tags if it["d_tag"] == "DT_NEEDED"}
    assert needed <= {"libc", "libm", "ld-linux-armhf"}
    return {it["d_tag"] for it in tags}


@pytest.mark.parametrize(
    ("static", "lent"),
    [(False, True), (True, True), pytest.param(False, False, marks=pytest.mark.cold_build)],
    ids=["dynamic-libc", "static", "from-source"],
)
def test_the_buildroot_package_builds_offline(exported, tmp_path, static, lent):
    buildroot = Buildroot(exported / "buildroot", tmp_path / "a/output")
    buildroot.configure(*WANDBOARD_CONFIG, "BR2_PACKAGE_DOOR_BELL", *["BR2_STATIC_LIBS"] * static)
    buildroot.add_toolchain()
    buildroot.make("source")
    buildroot.make("legal-info")
    tree, cache, cxx = map(buildroot.value, ("DIR", "DOOR_BELL_CACHE", "DOOR_BELL_CXX"))
    if lent:
        lend_libraries(Path(cache), Path(tree), cxx)
    said = buildroot.make("install", offline=True)
    check_image(buildroot.out / "target", Path(tree, "out"), said, static=static)


def test_the_yocto_recipe_builds_offline(exported, tmp_path):
    yocto = Yocto(exported / "yocto/meta-door-bell", tmp_path / "build")
    yocto.configure()
    yocto.add_toolchain()
    yocto.bitbake("do_fetch", "do_unpack", "do_populate_lic")
    asked = ("${S}", "${B}", "${D}", "${CXX} ${DEBUG_PREFIX_MAP} ${LDFLAGS}")
    tree, build, image, cxx = yocto.bitbake(*asked).splitlines()
    lend_libraries(Path(build, "cache"), Path(tree), cxx)
    said = yocto.bitbake("do_compile", "do_install")
    tags = check_image(Path(image), Path(build, "out"), said, static=False)
    # What Yocto's QA calls ldflags, textrel and rpaths.
    assert tags & {"DT_GNU_HASH", "DT_HASH", "DT_TEXTREL", "DT_RPATH", "DT_RUNPATH"} == {
        "DT_GNU_HASH"
    }


def test_the_recipe_fits_the_release_and_the_machine(exported, tmp_path):
    def parsed(series, *lines):
        yocto = Yocto(exported / "yocto/meta-door-bell", tmp_path, series)
        yocto.configure(*lines)
        return yocto.bitbake("${PN} ${PV} ${DEPENDS} ${@d.getVar('__SKIPPED')}").split()

    tools = ["cmake-native", "ninja-native", "qemu-native"]
    assert parsed("scarthgap") == ["door-bell", "1.2.0.rc1", *tools, "None"]
    assert parsed("wrynose")[2:] == ["lld-native", *tools, "None"]
    assert parsed("wrynose", 'TUNE_FEATURES = "arm vfp callconvention-hard"')[-1] == "incompatible"
    assert parsed("wrynose", 'TUNE_FEATURES = "arm vfp neon"')[-1] == "incompatible"


@pytest.mark.parametrize("release", ["kirkstone", "scarthgap", "wrynose"])
def test_oelint_finds_nothing(exported, tmp_path, release):
    deploy("export", "--target", PI4, "--out", tmp_path, "--recipes-only", cwd=tmp_path)
    recipes = [*exported.rglob("*.bb"), *tmp_path.rglob("*.bb")]
    # Only the user knows a home page, and the archives have versions of their own.
    ignored = ("var.mandatoryvar.HOMEPAGE", "vars.downloadfilename")
    options = ["--quiet", "--hide=info", *(f"--suppress=oelint.{it}" for it in ignored)]
    command = [sys.executable, "-m", "oelint_adv", f"--release={release}", "--jobs=1", *options]
    assert len(recipes) == 2
    assert not run(*command, *recipes, cwd=tmp_path, PYTHONPATH=tool_packages()).strip()
