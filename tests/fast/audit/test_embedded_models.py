"""Programs that carry models: the rule kernel-missing, and what `size` and `why` make of them."""

import numpy as np
import pytest
from ai_edge_litert.schema_py_generated import BuiltinOperator

from armnn_deploy.audit.audit_report import render_audit
from armnn_deploy.audit.audit_result import InterpreterState
from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.audit.reference_chain import why
from armnn_deploy.audit.size_result import size_of
from armnn_deploy.elf.embedded_models import FOR_INTERPRETER, models_for_interpreter
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.linked import DebugFiles
from support.binaries import Workshop, findings, json_report
from support.models import Net

TABLE = """
#include <iterator>
namespace tflite::ops::builtin {
namespace gelu { __attribute__((noinline)) void* Eval() { static char state; return &state; } }
void* Register() { return gelu::Eval(); }
}
struct Kernel { int code; const char* custom_name; void* (*registration)(); };
const Kernel kernels[] = {ROWS};
struct KernelTable { char mark[24]; unsigned count; const Kernel* kernels; };
extern const KernelTable table = {"armnn-deploy kernels 1", std::size(kernels), kernels};
"""
READER = """
namespace tflite { struct Model { int version(); }; int Model::version() { return 3; } }
namespace armnnTfLiteParser { const char* Identifier() { return "TFL3"; } }
"""
# GELU's code does not fit the schema's older field.
NEEDED = ("GELU", "WHILE", "Mine")


def code_of(name):
    return getattr(BuiltinOperator, name, BuiltinOperator.CUSTOM)


def model(*operators, description=FOR_INTERPRETER):
    net = Net()
    x = net.input(4)
    for name in operators:
        is_custom = code_of(name) == BuiltinOperator.CUSTOM
        x = net.op(
            "CUSTOM" if is_custom else name, [x], net.like(x), custom=name * is_custom or None
        )
        if name == "ArmNN":
            net.graph.operators[-1].customOptions = list(model("CONV_2D", description=None))
    net.model.description = description
    return net.finish(x)


def linked(shop, models, kernels, *options):
    """The models are embedded as xxd does it."""
    source = READER
    for number, content in enumerate(models):
        source += f"unsigned char model_{number}[] = {{{','.join(map(str, content))}}};\n"
    source += "int main(int n, char**) { return model_0[n]; }"
    if kernels:
        rows = (f'{{{code_of(it)}, "{it}", tflite::ops::builtin::Register}}' for it in kernels)
        source += TABLE.replace("ROWS", ",".join(rows))
    return shop.link("app", shop.compile("app.o", source, "-fPIC"), *options)


def audited(program):
    return audit_file(program, with_sizes=False)


@pytest.mark.parametrize(
    ("machine", "linker", "option"),
    [
        ("arm", "bfd", "-static"),
        ("arm", "lld", "-pie"),
        ("aarch64", "bfd", "-no-pie"),
        ("aarch64", "lld", "-static-pie"),
    ],
)
def test_a_stripped_program_is_held_to_its_models(tmp_path, machine, linker, option):
    shop = Workshop(tmp_path, machine)
    models = [model("ArmNN", *NEEDED), model("SVDF", "Other", "WHILE")]
    linked(shop, models, [*NEEDED, "ADD"])
    result = audited(shop.stripped(shop.link("app", "app.o", option, linker=linker)))
    kernels = ("ADD", "GELU", "Mine", "WHILE")
    assert result.interpreter == InterpreterState(kernels, 2, ("Other", "SVDF"))
    (finding,) = findings(result, "kernel-missing")
    assert "for Other, SVDF, which" in finding.message and not result.ok
    assert "covers" not in render_audit(result, "text")


def test_every_report_says_that_the_model_is_covered(workshop):
    program = linked(workshop, [model("ArmNN", *NEEDED)], NEEDED)
    report = json_report("audit", program, expect=0)
    assert report["interpreter"] == {"kernels": sorted(NEEDED), "models": 1, "lacking": []}
    for style in ("text", "markdown", "html"):
        said = render_audit(audited(program), style)
        assert "kernels for GELU, Mine, WHILE. That covers the embedded model." in said


def test_a_program_needs_an_interpreter_but_a_library_may_be_given_one(workshop):
    (finding,) = audited(linked(workshop, [model("GELU")], [])).findings
    assert finding.severity == "error"
    assert "for GELU, but the program has no interpreter" in finding.message
    (finding,) = audited(workshop.link("libapp.so", "app.o", "-shared")).findings
    assert (finding.rule, finding.severity) == ("kernel-missing", "warning")


def test_without_section_headers_nothing_is_proven(workshop):
    program = linked(workshop, [model("GELU")], ["GELU"])
    content = bytearray(program.read_bytes())
    content[32:36], content[48:52] = bytes(4), bytes(4)
    program.write_bytes(content)
    (finding,) = findings(audited(program), "kernel-missing")
    assert finding.severity == "warning" and "section headers" in finding.message


def test_plain_models_and_look_alikes_need_nothing(workshop):
    random = np.random.default_rng(0)
    roots = [0, 8, 12, 2**31, 2**32 - 1] * 40
    noise = b"".join(
        root.to_bytes(4, "little") + b"TFL3" + random.bytes(random.integers(40)) for root in roots
    )
    plain = model("GELU", description="MLIR Converted.")
    result = audited(linked(workshop, [plain, noise + FOR_INTERPRETER], []))
    assert result.findings == () and result.interpreter is None


def test_a_model_is_read_or_passed_over_whichever_byte_is_damaged(workshop):
    content = model(*NEEDED)
    program = linked(workshop, [content], []).read_bytes()
    start = program.index(content)
    counts = {
        len([*models_for_interpreter(Elf("app", program[:at] + byte + program[at + 1 :]))])
        for at in range(start, start + len(content))
        for byte in (b"\x00", b"\x7f", b"\xff")
    }
    assert counts == {0, 1}


def rows(program, level):
    return {row.name: row.size for row in size_of(program, DebugFiles(), None, None).rows(level)}


@pytest.mark.parametrize("options", [[], ["-Wl,-Map=app.map"]])
def test_size_and_why_show_models_as_such(workshop, options):
    models = [model("ArmNN", *NEEDED), model("ADD", description=None)]
    program = linked(workshop, models, NEEDED, "-Wl,--emit-relocs", *options)
    assert rows(program, "library")["[embedded models]"] == sum(map(len, models))
    assert rows(program, "member")["model_1"] == len(models[1])
    said = why(program, "embedded models", DebugFiles()).text()
    assert "main" in said and "-> model_0  [embedded model]" in said


def test_the_namespace_tflite_is_the_parsers_unless_there_is_an_interpreter(workshop):
    members = rows(linked(workshop, [model("GELU")], ["GELU"]), "member")
    assert {"tflite(ops::gelu)", "tflite(ops)", "tflite(Model)"} <= members.keys()
    alone = linked(workshop, [model("ADD", description=None)], [])
    assert "tflite" not in rows(alone, "library")
    assert "armnnTfLiteParser(Model)" in rows(alone, "member")
