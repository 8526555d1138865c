"""The audit's answer equals the program's own, however it was compiled, linked and stripped."""

import pytest

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.link.registrars import find_registrars
from support import ids
from support.binaries import (
    LINKERS,
    MINIATURE,
    TRIPLES,
    Workshop,
    assert_audit_equals_run,
    statuses,
    whole,
    workshop_for,
)
from support.tool import by_default

NPU = "AcmeNeuralProcessor9"
SECTIONS = "-ffunction-sections -fdata-sections"
HARDENED = "-fstack-protector-all -D_FORTIFY_SOURCE=2"


BUILDS = [
    ("arm", f"-Os -fPIC {SECTIONS}"),
    ("arm", "-O0 -fPIC"),
    ("arm", f"-O2 -marm -fno-pie {HARDENED}"),
    ("aarch64", f"-O2 -fPIC {SECTIONS}"),
    ("x86_64", f"-O2 -fPIC {HARDENED} -fcf-protection"),
    ("arm", "clang++ -O2 -fPIC"),
    ("aarch64", "clang++ -O2 -fPIC"),
    ("arm", f"-O3 -fPIC {HARDENED}"),
    ("arm", "-O2 -fno-pie -mlong-calls"),
    ("arm", "-O0 -marm -fPIC"),
    ("arm", "-O2 -marm -fPIC -D_GLIBCXX_USE_CXX11_ABI=0"),
    ("aarch64", f"-O0 -fPIC {HARDENED}"),
    ("aarch64", "-Os -fno-pie -mbranch-protection=standard"),
    ("aarch64", f"-O3 -fPIC -fno-plt {HARDENED}"),
    ("x86_64", "-O0 -fno-pie"),
    ("x86_64", f"-Os -fPIC {SECTIONS}"),
    ("x86_64", "-O3 -fPIC -fno-plt"),
    ("arm", "clang++ -Oz -mthumb -fPIC"),
    ("aarch64", "clang++ -O0 -fPIC"),
    ("x86_64", "clang++ -O2 -fPIC"),
]
# By default only armv7's musl, since each architecture's takes minutes to build.
LIBCXX_BUILDS = [
    ("arm", f"musl -O2 -mthumb {SECTIONS}"),
    ("arm", "musl -Oz -mthumb"),
    *(("arm", f"musl {it}") for it in ("-O0 -mthumb", "-O1 -marm", "-O3 -marm", "-Oz -moutline")),
    *(("aarch64", f"musl {it}") for it in ("-O0", "-O2", "-Os", "-Oz", f"-O3 {HARDENED}")),
    *((it, f"libc++ {level} -fPIC") for it in TRIPLES for level in ("-O0", "-O2", "-Oz")),
]


@pytest.fixture(scope="module", params=by_default(7, BUILDS), ids=" ".join)
def shop(request, tmp_path_factory):
    return workshop_for(tmp_path_factory.mktemp("matrix"), *request.param).miniature()


def assert_agrees(shop, program, expected):
    run = shop.run(program)
    listed = run.stdout.split()
    assert (run.returncode, set(listed)) == (0, expected)
    for file in (program, shop.stripped(program)):
        result = audit_file(file, require=["CpuRef"], with_sizes=False)
        assert_audit_equals_run(result, listed)
        assert statuses(result).keys() == {"CpuRef", NPU}
        assert result.ok == (expected == {"CpuRef", NPU})


@pytest.mark.parametrize("linker", LINKERS)
def test_executables(shop, linker):
    kinds = ["-no-pie" if "-fno-pie" in shop.flags else "-pie"]
    # mold 1.10 links long calls into a static program that cannot start.
    kinds += [] if linker == "mold" and "-mlong-calls" in shop.flags else ["-static"]
    for kind in kinds:
        mode = [kind, "-Wl,--gc-sections"] + ["-Wl,--icf=all"] * (linker == "lld")
        for inputs, expected in [
            (["libarmnn.a"], set()),
            (["ref_registrar.o", "libarmnn.a"], {"CpuRef"}),
            (whole("libarmnn.a"), {"CpuRef", NPU}),
        ]:
            assert_agrees(shop, shop.link("app", *mode, "main.o", *inputs, linker=linker), expected)


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize(
    "shop", by_default(6, (b for b in BUILDS if "-fPIC" in b[1])), indirect=True, ids=" ".join
)
def test_shared_libraries(shop, linker):
    objects = ("registry.o", "ref_backend.o", "npu_backend.o", "ref_registrar.o")
    library = shop.link("libarmnn.so", "-shared", *objects, linker=linker)
    shop.stripped(library)
    for glue, expected in [([], {"CpuRef"}), (["npu_glue.o"], {"CpuRef", NPU})]:
        inputs = ("main.o", *glue, "libarmnn.so", "-Wl,-rpath,$ORIGIN")
        assert_agrees(shop, shop.link("app", *inputs, linker=linker), expected)


@pytest.mark.parametrize("shop", by_default(2, LIBCXX_BUILDS), indirect=True, ids=" ".join)
def test_with_libcxx(shop):
    for kind in ["-static", *["-pie"] * ("-fPIC" in shop.flags)]:
        # lld 14 crashes on Debian's libc++.a for armhf.
        linker = "bfd" if "-fPIC" in shop.flags and kind == "-static" else "lld"
        mode = [kind, "-Wl,--gc-sections", *["-Wl,--icf=all"] * (linker == "lld"), "main.o"]
        for inputs, expected in [(["libarmnn.a"], set()), (whole("libarmnn.a"), {"CpuRef", NPU})]:
            assert_agrees(shop, shop.link("app", *mode, *inputs, linker=linker), expected)
    test_archives(shop)


@pytest.mark.parametrize("shop", by_default(1, LIBCXX_BUILDS), indirect=True, ids=" ".join)
def test_ids_of_each_length_and_changed_ones(shop):
    kind = "-pie" if "-fPIC" in shop.flags else "-static"
    inputs = ("main.o", "registry.o", "ref_backend.o", "npu_backend.o")
    for source, is_readable in ((ids.READABLE, True), (ids.CHANGED, False)):
        program = shop.link("ids", kind, shop.compile("ids.o", source), *inputs, linker="lld")
        ids.assert_only_true_ids(shop, program, all_of_them=is_readable)


def test_archives(shop):
    found = find_registrars([shop.folder / "libarmnn.a"])
    assert {each.member.name: each.backends for each in found} == {
        "npu_glue.o": (NPU,),
        "ref_registrar.o": ("CpuRef",),
    }


@pytest.mark.parametrize("machine", ["arm", "aarch64", "x86_64"])
@pytest.mark.parametrize("flags", ["-O2 -flto", "-Os -flto"])
def test_link_time_optimisation(tmp_path, machine, flags):
    shop = Workshop(tmp_path, machine, tuple(flags.split()))
    program = shop.link("app", "-static", *sorted(MINIATURE.glob("*.cpp")))
    assert_agrees(shop, program, {"CpuRef", NPU})
