"""Exceptions, exits and removals before `main`. The truth is what the program lists."""

import pytest

from support import start_up
from support.binaries import workshop_for
from support.tool import by_default

HEAD = '#include "miniature.hpp"\n#define FACTORY [] { return new RefBackend; }\n'
# A case for each mechanism, in the other builds.
FEW = ("guarded", "skipped by a throw", "in a handler", "after an exit", "swapped away")
LIBCXX_BUILDS = [
    *(f"{it} {level}" for it in ("arm musl -mthumb", "aarch64 musl") for level in ("-O2", "-Oz")),
    "arm musl -O0 -mthumb",
    *(f"{it} libc++ -O2 -fPIC" for it in ("arm", "aarch64", "x86_64")),
]


def assert_case(shop, case, kinds):
    if not (shop.folder / "elsewhere.o").exists():
        shop.compile("elsewhere.o", start_up.ELSEWHERE)
    shop.compile("start.o", HEAD + start_up.source_of(case))
    inputs = ("main.o", "start.o", "elsewhere.o", "registry.o", "ref_backend.o", "npu_backend.o")
    for kind in kinds:
        program = shop.link("start", kind, "-Wl,--gc-sections", *inputs, linker="lld")
        start_up.assert_never_sure_and_wrong(shop, program, case)


@pytest.mark.parametrize("case", [*start_up.PROVEN, *start_up.UNPROVEN])
def test_on_armv7(miniature, case):
    assert_case(miniature, case, ["-static", *["-pie"] * (case in FEW)])


@pytest.mark.parametrize("build", ["aarch64 -O0", "x86_64 -O2", "arm clang++ -O2"])
def test_other_builds(tmp_path, build):
    shop = workshop_for(tmp_path, *f"{build} -fPIC".split(" ", 1)).miniature()
    for case in FEW:
        assert_case(shop, case, ["-static"])


@pytest.mark.parametrize("build", by_default(0, LIBCXX_BUILDS))
def test_with_libcxx(tmp_path, build):
    shop = workshop_for(tmp_path, *build.split(" ", 1)).miniature()
    for case in (*start_up.PROVEN, *start_up.UNPROVEN):
        assert_case(shop, case, ["-pie" if "-fPIC" in build else "-static"])
