"""cpu-mismatch on aarch64, held to what the same programs do on an emulated Cortex-A72."""

import signal
import subprocess

import pytest

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.elf.code.extension_code import extension_sites, words_of
from armnn_deploy.elf.file import Elf
from armnn_deploy.link.cpu_check import cpu_check
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target
from support.binaries import Workshop, findings, json_report, workshop_for
from support.boards import extending
from support.tool import PI4, PI5, by_default, deploy

INSTRUCTIONS = {
    "lse": ["casal x0, x1, [x2]", "casp x0, x1, x2, x3, [x4]", "ldaddal w0, w1, [x2]",
            "swpb w0, w1, [x2]", "stset x0, [x1]"],
    "rdma": ["sqrdmlah v0.4s, v1.4s, v2.4s", "sqrdmlsh h0, h1, v2.h[3]"],
    "fp16": ["fadd h0, h1, h2", "fmadd h0, h1, h2, h3", "fmla v0.8h, v1.8h, v2.h[7]",
             "fmul v0.4h, v1.4h, v2.4h", "fabs v0.8h, v1.8h", "fmaxv h0, v1.8h", "scvtf h0, w1",
             "fcvtzs v0.8h, v1.8h, #3"],
    "dotprod": ["sdot v0.4s, v1.16b, v2.16b", "udot v0.2s, v1.8b, v2.4b[3]"],
    "i8mm": ["smmla v0.4s, v1.16b, v2.16b", "usdot v0.4s, v1.16b, v2.16b",
             "sudot v0.4s, v1.16b, v2.4b[1]"],
    "bf16": ["bfdot v0.4s, v1.8h, v2.8h", "bfmmla v0.4s, v1.8h, v2.8h", "bfcvt h0, s1"],
    "sve": ["ptrue p0.b", "ld1w z0.s, p0/z, [x0]", "cntb x0"],
    None: ["fcvt s0, h1", "fcvt h0, d1", "fcvtl v0.4s, v1.4h", "ldaxr x0, [x1]", "ldar w0, [x1]",
           "ldxp x0, x1, [x2]", "sqrdmulh v0.8h, v1.8h, v2.h[0]", "fmla v0.4s, v1.4s, v2.s[1]",
           "mla v0.4s, v1.4s, v2.4s", "ldr x0, [x1, x2]", "fmov v0.4s, #1.0"],
}  # fmt: skip
PRELUDE = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#ifdef __clang__
#define APART __attribute__((weak, noinline))
#else
#define APART __attribute__((noipa))
#endif
#define DOT asm volatile(".arch armv8.2-a+dotprod\n sdot v0.4s, v1.16b, v2.16b" ::: "v0")
APART void Dot() { DOT; }
APART void Plain() {}
"""
UNGUARDED = {
    "called": "int main(int n, char**) { if (n) Dot(); }",
    "pointer": "void (*volatile table[])() = {Plain, Dot}; int main(int n, char**) { table[n](); }",
    "page size": "int main() { if (getauxval(AT_PAGESZ)) Dot(); }",
    "constructor": "int early = (Dot(), 0); int main() {}",
    # As libgcc does from GCC 14 on.
    "noting SME": """volatile char sme; int main() { Dot(); }
        __attribute__((constructor)) void Note() {
            register long bits asm("x0") = getauxval(AT_HWCAP2);
            asm("ubfx %0, %0, #23, #1" : "+r"(bits)); sme = bits; }""",
}
GUARDED = {
    "hwcap": "int main() { if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) Dot(); }",
    "remembered": """bool has = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
        int main() { if (has) Dot(); }""",
    "register": """int main() {
        long id; asm volatile("mrs %0, ID_AA64ISAR0_EL1" : "=r"(id));
        if (id >> 44 & 15) Dot(); }""",
    "file": """int main() {
        char line[99]; FILE* file = fopen("/proc/cpuinfo", "r");
        if (file && fgets(line, 99, file) && strstr(line, "asimddp")) Dot(); }""",
    "trial": """sigjmp_buf back; void Caught(int) { siglongjmp(back, 1); }
        int main() { signal(SIGILL, Caught); if (!sigsetjmp(back, 1)) Dot(); }""",
}
CHOSEN = {
    "ifunc": """extern "C" auto Choose(long hwcap) { return hwcap & HWCAP_ASIMDDP ? Dot : Plain; }
        void Best() __attribute__((ifunc("Choose")));
        int counter;
        int main(int n, char** words) {
            Best(); __atomic_fetch_add(&counter, n, __ATOMIC_SEQ_CST);
            char copy[9]; memcpy(copy, *words, n);
            try { throw copy[0]; } catch (char) {} }""",
}
LIBRARY = """namespace arm_compute {
    APART void Kernel() { DOT; }
    void (*volatile table[])() = {Plain, Kernel};
    APART void Run() { table[bool(getauxval(AT_HWCAP) & HWCAP_ASIMDDP)](); }
}"""
LINKS = ["bfd -static", "lld -pie", "lld -static", "bfd -static-pie", "bfd -no-pie", "gold -pie"]


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path, "aarch64", ("-O2", "-ffunction-sections", "-Wl,--gc-sections"))


def program_of(shop, source, link="bfd -static", *more):
    linker, option = link.split()
    objects = shop.compile("app.o", PRELUDE + source), *more
    return shop.link("app", option, *objects, linker=linker)


def run_on(cpu, program):
    command = ["qemu-aarch64", "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu", program]
    return subprocess.run(command, capture_output=True, text=True, cwd=program.parent)


def said(path, board=PI4):
    result = audit_file(path, board=load_board(str(board)), with_sizes=False)
    return [(it.severity, it.message) for it in findings(result, "cpu-mismatch")]


def severities(path, board=PI4):
    return [severity for severity, _ in said(path, board)]


def test_each_instruction_is_given_to_its_extension(shop):
    pairs = [(name, line) for name, lines in INSTRUCTIONS.items() for line in lines]
    text = r"\n".join([".arch armv8.6-a+sve+fp16", *(line for _, line in pairs)])
    code = Elf.open(shop.compile("all.o", f'asm("{text}");')).contents(".text")
    sites = extension_sites(words_of(code))
    found = {at // 4: name for name, offsets in sites.items() for at in offsets.tolist()}
    assert [(found.get(at), line) for at, (_, line) in enumerate(pairs)] == pairs


@pytest.mark.parametrize("link", by_default(1, LINKS))
@pytest.mark.parametrize("case", UNGUARDED)
def test_an_instruction_that_nothing_guards_is_an_error(shop, case, link):
    program = program_of(shop, UNGUARDED[case], link)
    assert run_on("cortex-a72", program).returncode == -signal.SIGILL
    for file, name in ((program, "Dot()"), (shop.stripped(program), "the function at 0x")):
        ((severity, message),) = said(file)
        assert severity == "error" and f"sdot in {name}" in message and "(dotprod)" in message
        assert said(file, PI5) == []


@pytest.mark.parametrize("link", by_default(1, LINKS))
@pytest.mark.parametrize("case", GUARDED)
def test_a_program_that_asks_the_cpu_gets_no_error_and_no_silence(shop, case, link):
    program = program_of(shop, GUARDED[case], link)
    assert run_on("cortex-a72", program).returncode == 0
    for file in (program, shop.stripped(program)):
        assert severities(file) == ["warning" if case == "remembered" else "note"]


@pytest.mark.parametrize("link", by_default(2, LINKS))
def test_ifuncs_outline_atomics_and_the_unwinder_are_no_fault(shop, link):
    program = program_of(shop, CHOSEN["ifunc"], link)
    assert run_on("cortex-a72", program).returncode == 0
    assert said(program) == said(shop.stripped(program)) == []


@pytest.mark.slow
@pytest.mark.parametrize("case", [*UNGUARDED, *GUARDED, "runtime"])
def test_with_musl_and_llvms_runtime(tmp_path, case):
    runtime = """int count;
        int main(int n, char**) { __atomic_fetch_add(&count, n, __ATOMIC_SEQ_CST);
            try { throw n; } catch (int) {} }"""
    shop = workshop_for(tmp_path, "aarch64", "musl -O2 -moutline-atomics -Wl,--gc-sections")
    program = program_of(shop, (UNGUARDED | GUARDED).get(case, runtime), "lld -static")
    assert run_on("cortex-a72", program).returncode == -signal.SIGILL * (case in UNGUARDED)
    expected = dict.fromkeys(UNGUARDED, "error") | dict.fromkeys(GUARDED, "note")
    expected["remembered"] = "warning"
    for file in (program, shop.stripped(program)):
        assert severities(file) == ([expected[case]] if case in expected else [])


def test_a_librarys_table_is_no_fault_and_hides_no_other(shop):
    program = program_of(shop, LIBRARY + "int main() { arm_compute::Run(); }")
    assert run_on("cortex-a72", program).returncode == 0
    assert (said(program), severities(shop.stripped(program))) == ([], ["note"])

    program = program_of(shop, LIBRARY + "int main() { arm_compute::Run(); Dot(); }")
    ((severity, message),) = said(program)
    assert severity == "error" and "Dot()" in message and "Kernel" not in message
    assert severities(shop.stripped(program)) == ["note"]


def test_atomics_that_the_compiler_put_inline_are_an_error(shop):
    source = "int count; int main() { return __atomic_fetch_add(&count, 1, __ATOMIC_SEQ_CST); }"
    program = shop.link("app", shop.compile("app.o", source, "-mcpu=cortex-a76"))
    assert run_on("cortex-a72", program).returncode == -signal.SIGILL
    (finding,) = json_report("audit", program, "--target", PI4, expect=1)["findings"][:1]
    assert "ldaddal in main" in finding["message"] and "-mcpu=cortex-a72" in finding["fix"]


def test_constants_among_code_are_no_instructions(shop):
    source = r'int main() { asm volatile("b 1f\n .word 0x4e829420\n 1:"); }'
    program = shop.link("app", data := shop.compile("data.o", source))
    assert said(data) == said(program) == said(shop.stripped(program)) == []


def test_members_are_named_unless_another_may_choose(shop):
    dot = shop.compile("dot.o", PRELUDE)
    ((severity, message),) = said(archive := shop.archive("libdot.a", dot))
    assert severity == "error" and "sdot in Dot() of libdot.a(dot.o)" in message
    assert said(archive, PI5) == said(shop.library("libgcc.a")) == []
    asks = shop.compile("asks.o", "#include <sys/auxv.h>\nlong Has() { return getauxval(16); }")
    assert severities(shop.archive("libboth.a", dot, asks)) == ["warning"]


def test_a_library_of_anothers_may_have_asked(shop):
    asks = "#include <sys/auxv.h>\nbool Has() { return getauxval(16) & HWCAP_ASIMDDP; }"
    shop.link("libhas.so", "-shared", shop.compile("has.o", asks, "-fPIC"))
    source = "bool Has(); int main() { if (Has()) Dot(); }"
    assert severities(program_of(shop, source, "bfd -pie", "libhas.so")) == ["warning"]
    exported = shop.link("libdot.so", "-shared", shop.compile("dot.o", PRELUDE, "-fPIC"))
    assert severities(shop.stripped(exported)) == ["error"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"cpu": "cortex-a76"}, []),
        ({"flags": ["-mcpu=cortex-a76"]}, []),
        ({"flags": ["-march=armv8.2-a+dotprod"]}, []),
        ({"extensions": ["dotprod"], "cpu": "cortex-a55", "compiler": "absent-g++"}, []),
        ({"cpu": "thunderx2t99"}, ["error"]),
        ({"compiler": "absent-g++"}, ["error"]),
        ({"cpu": "cortex-a55", "compiler": "absent-g++"}, ["warning"]),
    ],
)
def test_what_a_users_board_has(shop, keys, expected):
    board = extending(shop.folder / "my.toml", PI4, **keys)
    assert severities(shop.compile("dot.o", PRELUDE), board) == expected


@pytest.mark.parametrize("link", by_default(1, ["lld -static", "lld -pie", "bfd -static"]))
def test_a_program_for_the_pi_5_says_so_to_a_lesser_cpu_and_to_the_audit(shop, link):
    in_library = link.startswith("bfd")
    source = cpu_check(probe_target(load_board(PI5)), may_join_a_library=in_library)
    check = shop.compile("check.o", source, "-Wall", "-Wextra", "-Werror")
    first = "__attribute__((constructor(101))) void First() { Dot(); } int main() {}"
    program = shop.stripped(program_of(shop, first, link, check))
    assert run_on("cortex-a76", program).returncode == 0
    done = deploy("run", "--target", PI4, "--program", program, expect=2)
    assert "This CPU lacks the dot product instructions (dotprod)" in done.stderr
    ((severity, message),) = said(program)
    assert severity == "error" and "was built for: sdot in" in message
    assert said(program, PI5) == []
