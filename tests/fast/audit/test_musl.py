"""The rules, `size`, `why` and `fix-link` on programs with musl and libc++."""

import pytest

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.audit.link_fix import fix_link
from armnn_deploy.audit.reference_chain import why
from armnn_deploy.audit.size_result import size_of
from armnn_deploy.elf.linked import DebugFiles
from support.binaries import call, findings, statuses, workshop_for
from support.debian import unpacked

USER = """#include <dlfcn.h>
#include <netdb.h>
#include <pthread.h>
#include <cstdio>
#include <string>
#include <algorithm>
__attribute__((noinline)) bool Load(const char* name) { return dlopen(name, RTLD_NOW); }
int main(int count, char** words) {
    addrinfo* found;
    pthread_t thread;
    pthread_create(&thread, nullptr, [](void* it) { return it; }, nullptr);
    pthread_join(thread, nullptr);
    std::string name(*words);
    std::sort(words, words + count);
    name.append(count > 9 && getaddrinfo(*words, nullptr, nullptr, &found) ? "a" : "b");
    Load(name.c_str());
    std::puts(dlerror());
}"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return workshop_for(tmp_path_factory.mktemp("musl"), "arm", "musl -O2 -mthumb")


@pytest.fixture(scope="module")
def user(shop):
    return shop.link("user", "-Wl,--gc-sections", shop.compile("user.o", USER), linker="lld")


def test_dlopen_always_fails_and_threads_and_names_are_no_fault(shop, user):
    assert shop.run(user).stdout == "Dynamic loading not supported\n"
    (finding,) = audit_file(user, with_sizes=False).findings
    assert finding.rule == "static-dlopen"
    assert finding.message.startswith("Load calls dlopen") and "always fails" in finding.message
    assert not audit_file(shop.stripped(user), with_sizes=False).findings


def test_size_and_why_name_libcxx_as_its_users_do(user):
    result = size_of(user, DebugFiles(), None, None)
    members, symbols = ({row.name for row in result.rows(it)} for it in ("member", "symbol"))
    assert "std(basic_string)" in members
    assert not members & {"std(__1)", "std(__introsort)"}
    assert "std::__throw_length_error(char const*)" in symbols
    assert any("std::__introsort<" in name for name in symbols)
    for wanted in ("std::__throw_length_error", "std::__1::__throw_length_error"):
        chain = [link.name for link in why(user, wanted, DebugFiles()).chain]
        assert (chain[0], chain[-1]) == ("main", "std::__throw_length_error(char const*)")


@pytest.mark.slow
def test_fix_link(shop):
    fix = fix_link([shop.miniature().folder / "libarmnn.a"], shop.folder, ["CpuRef"])
    assert (fix.warnings, fix.cures_pthread) == ((), False)
    assert shop.run(shop.link("fixed", "main.o", *fix.arguments)).stdout == "CpuRef\n"


@pytest.mark.slow
def test_libraries_are_found_where_musls_loader_finds_them(workshop):
    musl = unpacked("bookworm", "armhf", "musl", "musl-dev")
    root, lib = workshop.folder / "root", "usr/lib/arm-linux-musleabihf"
    call("cp", "-a", musl, root)
    (root / "etc/ld-musl-armhf.path").write_text("/opt/first:/opt/second\n")
    (root / "opt/second").mkdir(parents=True)
    libc = next(root.glob("**/arm-linux-musleabihf/libc.so")).resolve()
    bare = ("-nostdlib", f"-L{libc.parent}", "-l:libc.so", "-Wl,--no-as-needed")
    inner = workshop.compile("inner.o", "int Inner() { return 7; }", "-fPIC", "-fno-exceptions")
    library = workshop.link("libinner.so", "-shared", *bare, inner)
    main = workshop.compile("main.o", "int Inner(); int main() { return Inner(); }")
    start = (root / lib / "Scrt1.o", "-Wl,--dynamic-linker=/lib/ld-musl-armhf.so.1")
    program = workshop.link("app", *start, "-Wl,--no-as-needed", *bare, main, "-L.", "-linner")

    # The second is searched by glibc's loader alone.
    for folder, is_found in (("opt/second", True), ("usr/lib", False)):
        library = library.rename(root / folder / library.name)
        assert (workshop.run(program, sysroot=root).returncode == 7) == is_found
        result = audit_file(program, sysroot=root, with_sizes=False)
        assert bool(findings(result, "library-not-found")) != is_found
        assert not findings(result, "libc-too-new") and not statuses(result)
