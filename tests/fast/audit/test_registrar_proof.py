"""A name in the file is no proof, and what is not proven is never called registered."""

import pytest
from elftools.elf.elffile import ELFFile

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.link.registrars import find_registrars
from support.binaries import Workshop, findings, statuses, whole, with_init_array

NPU = "AcmeNeuralProcessor9"
HEAD = """#include "miniature.hpp"
#include <cstdlib>
using namespace armnn;
inline void Add(const BackendId& id) {
    BackendRegistryInstance().Register(id, [] { return new RefBackend; });
}
"""
PRINT = "BackendRegistryInstance().Print();"


def address_of(program, name):
    with program.open("rb") as stream:
        return (
            ELFFile(stream).get_section_by_name(".symtab").get_symbol_by_name(name)[0]["st_value"]
        )


def audit_of(miniature, source):
    miniature.compile("case.o", HEAD + source)
    program = miniature.link("case", "-static", "-Wl,--gc-sections", "case.o", "libarmnn.a")
    return miniature.run(program), audit_file(miniature.stripped(program), require=["CpuRef"])


def test_overwritten_slots_mean_missing(miniature, program):
    bare = miniature.stripped(program)
    harmless = address_of(program, "frame_dummy")
    ref = address_of(program, "_GLOBAL__sub_I_ref_registrar.cpp")

    zeroed = with_init_array(bare, "zeroed", lambda slots: [0] * len(slots))
    assert statuses(audit_file(zeroed)) == {"CpuRef": "missing", NPU: "missing"}

    one = with_init_array(bare, "one", lambda slots: [harmless if s == ref else s for s in slots])
    assert miniature.run(one).stdout.split() == [NPU]
    result = audit_file(one)
    assert statuses(result) == {"CpuRef": "missing", NPU: "registered"}
    assert "armnn::RefBackend" in findings(result, "registrar-missing")[0].message
    assert not result.ok


def test_registered_twice(miniature):
    miniature.compile("stub.o", HEAD + 'static int stub = (Add("CpuRef"), 0);')
    program = miniature.link("twice", "-static", "main.o", "stub.o", *whole("libarmnn.a"))
    assert "already registered" in miniature.run(program).stderr
    result = audit_file(miniature.stripped(program))
    (finding,) = findings(result, "registered-twice")
    assert "CpuRef is registered 2 times" in finding.message
    assert not result.ok


@pytest.mark.parametrize(
    "initialiser",
    [
        'Add("CpuRef")',
        'getenv("X") ? (Add("CpuRef"), srand(1)) : (srand(2), Add("CpuRef"))',
        'Add(std::string("CpuRef"))',
        'Add("Other"), Add(RefBackend::GetIdStatic())',
        'Add("CpuRef"), Add("AnIdentifierThatIsRatherLong")',
    ],
)
def test_ways_of_naming_an_id(miniature, initialiser):
    run, result = audit_of(
        miniature, f"static int x = ({initialiser}, 0); int main() {{ {PRINT} }}"
    )
    assert statuses(result) == dict.fromkeys(run.stdout.split(), "registered")
    assert result.ok


@pytest.mark.parametrize("machine", ["arm", "aarch64"])
def test_a_constructor_that_could_register_but_does_not(tmp_path, machine):
    shop = Workshop(tmp_path, machine, ("-O2", "-fPIC"))
    source = """
        __attribute__((noipa, flatten)) void Make(void* place, const char* text) {
            if (!text) Add("Fallback");
            new (place) BackendId(text);
        }
        alignas(BackendId) static char id[sizeof(BackendId)];
        static int x = (Make(id, "CpuRef"), Add(*reinterpret_cast<BackendId*>(id)), 0);"""
    (registrar,) = find_registrars([shop.archive("a.a", shop.compile("a.o", HEAD + source))])
    assert registrar.backends == ("CpuRef",)


@pytest.mark.parametrize(
    ("before_main", "in_main"),
    [
        ('if (getenv("X")) Add("CpuRef");', ""),
        ('Add(getenv("X") ? "CpuRef" : "Other");', ""),
        ('Add(std::string("CpuRef") + "2");', ""),
        ('Add(std::string("CpuRef") + getenv("PATH"));', ""),
        ('std::string id("CpuRef"); id += getenv("PATH"); Add(id);', ""),
        ("", 'if (getenv("X")) Add("CpuRef");'),
    ],
)
def test_what_only_a_run_can_tell_is_unknown(miniature, before_main, in_main):
    early = f"static int x = [] {{ {before_main} return 0; }}();"
    run, result = audit_of(miniature, f"{early} int main() {{ {in_main} {PRINT} }}")
    assert run.returncode == 0 and "CpuRef" not in run.stdout.split()
    assert statuses(result)["CpuRef"] == "unknown"
    assert not result.ok


def test_a_runtime_without_any_backend_fails_unasked(miniature):
    miniature.compile("bare.o", HEAD + f"int main(int n, char** v) {{ {PRINT} }}")
    program = miniature.link("bare", "-static", "-Wl,-Map=bare.map", "bare.o", "libarmnn.a")
    for file in (program, miniature.stripped(program)):
        (finding,) = findings(result := audit_file(file), "registrar-missing")
        assert "Current platform provides []" in finding.message
        assert finding.fix.startswith("armnn-deploy fix-link ")
        assert not result.ok
    assert str(miniature.folder / "libarmnn.a") in audit_file(program).findings[0].fix


def test_without_section_headers_the_answer_is_unknown(miniature, program, tmp_path):
    content = bytearray(miniature.stripped(program).read_bytes())
    content[32:36], content[48:52] = bytes(4), bytes(4)
    (cut := tmp_path / "cut").write_bytes(content)
    result = audit_file(cut, require=["CpuRef"])
    assert statuses(result) == {"CpuRef": "unknown"}
    assert "section headers" in result.backends["CpuRef"].evidence


def test_a_debug_file_names_the_registrar(miniature, program):
    bare = miniature.stripped(program)
    assert "the function at 0x" in audit_file(bare).backends["CpuRef"].evidence
    named = audit_file(bare, debug_file=program)
    assert "_GLOBAL__sub_I_ref_registrar.cpp" in named.backends["CpuRef"].evidence


@pytest.fixture(scope="module")
def shared(miniature):
    objects = ("registry.o", "ref_backend.o", "npu_backend.o", "ref_registrar.o", "npu_glue.o")
    return miniature.link("libcore.so", "-shared", "-Wl,-soname,libcore.so.1", *objects)


def test_libraries_are_followed_inside_the_sysroot(miniature, shared, tmp_path):
    program = miniature.link("dynamic", "main.o", shared)
    assert statuses(audit_file(program, require=["CpuRef"]))["CpuRef"] == "unknown"
    assert findings(audit_file(program, sysroot=tmp_path), "library-not-found")

    for folder in ("opt", "usr/lib"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "opt/real.so").write_bytes(shared.read_bytes())
    (tmp_path / "usr/lib/libcore.so.1").symlink_to("/opt/real.so")
    result = audit_file(program, require=["CpuRef"], sysroot=tmp_path)
    assert statuses(result) == {"CpuRef": "registered", NPU: "registered"}
    assert result.ok


def test_two_copies_of_armnn(miniature, shared, tmp_path):
    hidden = ("-Wl,--exclude-libs,ALL", "libarmnn.a", "-Wl,--no-as-needed", shared)
    program = miniature.link("copies", "main.o", *hidden, f"-Wl,-rpath,{tmp_path},-rpath,/lib")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libcore.so.1").write_bytes(shared.read_bytes())
    (tmp_path / "libcore.so.1").write_bytes(shared.read_bytes())
    assert miniature.run(program).stdout == ""
    result = audit_file(program, sysroot=tmp_path)
    assert "libcore.so.1" in findings(result, "armnn-twice")[0].message
    assert "registered" not in statuses(result).values()


def test_a_registrar_that_calls_a_helper_in_another_member(miniature):
    miniature.compile("helper.o", HEAD + 'void AddMine() { Add("Mine"); }')
    miniature.compile("caller.o", "void AddMine(); static int x = (AddMine(), 0);")
    miniature.compile("idle.o", "int Other(); static int x = Other();")
    archive = miniature.archive("libmine.a", "helper.o", "idle.o", "caller.o")
    assert [(r.member.name, r.backends) for r in find_registrars([archive])] == [
        ("caller.o", ("Mine",))
    ]


def test_objects_and_archives(miniature):
    assert statuses(audit_file(miniature.folder / "ref_registrar.o")) == {"CpuRef": "registered"}
    lacking = miniature.archive("liblacking.a", "registry.o", "npu_backend.o")
    assert statuses(audit_file(lacking)) == {NPU: "missing"}
    thin = miniature.archive("libthin.a", "libarmnn.a", "main.o", how="qcsT")
    assert statuses(audit_file(thin)) == {"CpuRef": "registered", NPU: "registered"}
