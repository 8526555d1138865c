"""The SDK as one shared library, which exports TFLite's C API and `armnn_deploy::Model`."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.templates import render
from armnn_deploy.build.preparation import Preparation
from armnn_deploy.device.interface import Device
from armnn_deploy.device.local import local_device
from armnn_deploy.link.compiler import RUNTIME
from armnn_deploy.link.linker import MODEL_LIBRARY, whole
from armnn_deploy.link.plan import Argument, Binary, LinkPlan
from armnn_deploy.link.planner import Planner
from armnn_deploy.ship.sdk_plan import ARCHIVE, KEEP_PRIVATE, SHARED_LIBRARY, link_options
from armnn_deploy.ship.sdk_trial_model import INPUT, OUTPUT, relu_model
from armnn_deploy.target.application import bundled_runner

_EXPORTS = "generated/exports.map"
_TRIAL = replace(bundled_runner(), name="trial", sources=(RUNTIME / "c_api/trial/trial.cpp",))
_APIS = {"c": "the C API", "cxx": "the model class"}
_CANNOT_BE_LOADED = ("libc-too-new", "library-not-found")
_SECONDS = 3600


@dataclass(frozen=True)
class SharedLibrary:
    file: Path | None = None
    """None if the SDK goes without."""
    summary: Sequence[str] = ()
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class _Case:
    name: str
    model: bytes
    threads: int
    samples: int
    inputs: Sequence[bytes]
    outputs: Sequence[bytes]


def with_shared_library(plan: LinkPlan, planner: Planner) -> LinkPlan:
    """Also links it from the SDK's archive, and a trial program against it."""
    if not _is_possible(planner):
        return plan
    options = (it for it in link_options(planner.target) if it != KEEP_PRIVATE)
    contents = [
        Argument(whole(MODEL_LIBRARY), "both APIs, of which nothing here calls any part"),
        Argument((ARCHIVE, *options), "the SDK"),
    ]
    library = planner.linker.library(SHARED_LIBRARY, f"-Wl,--version-script={_EXPORTS}", contents)
    (unit,) = planner.compiler.application(_TRIAL)
    words = (*planner.target.flags, "-pthread", unit.object, SHARED_LIBRARY, "-Wl,-rpath,$ORIGIN")
    return replace(
        plan,
        generated=plan.generated | {_EXPORTS: render("sdk/exports.map.j2")},
        compilations=(*plan.compilations, unit),
        binaries=(
            *plan.binaries,
            replace(library, also_reads=(_EXPORTS,)),
            Binary(_TRIAL.name, (Argument(words, "as a user would link it"),)),
        ),
    )


def prove_shared_library(prepared: Preparation, work: Path) -> SharedLibrary:
    planner, file = prepared.planner, work / SHARED_LIBRARY
    if not _is_possible(planner):
        return SharedLibrary()
    board, root = planner.target.board, planner.target.runtime_root
    wanted = [backend.id for backend in planner.choices.backends]
    audit = audit_file(file, board=board, require=wanted, sysroot=root, with_sizes=False)
    findings = [it for it in audit.findings if it.severity is not Severity.NOTE]
    # The archive still serves such a board, in a static program.
    if obstacle := next((it for it in findings if it.rule in _CANNOT_BE_LOADED), None):
        message = f"{SHARED_LIBRARY} is left out. {obstacle.message}"
        fix = "To have it, name a toolchain whose shared libraries the board has in the board file."
        return SharedLibrary(findings=[Finding(obstacle.rule, Severity.NOTE, message, fix)])

    summary = [f"lib/{SHARED_LIBRARY}, {audit.size:,} bytes"]
    for case in _cases(prepared):
        if fault := _fault(case, work / _TRIAL.name, local_device(board, root)):
            message = f"{case.name}, in {SHARED_LIBRARY}: {fault}"
            fix = "Mend the other findings first. If there are none, please report this."
            findings.append(Finding("proof-failed", Severity.ERROR, message, fix))
        else:
            summary.append(f"{case.name} gives the same through {' and '.join(_APIS.values())}")
    return SharedLibrary(file, summary, findings)


def _is_possible(planner: Planner) -> bool:
    return planner.libraries.can_be_shared and planner.target.has_library("libc.so")


def _cases(prepared: Preparation) -> Iterator[_Case]:
    if not prepared.pruning:
        yield _Case("a test model", relu_model(), 1, 1, [INPUT], [OUTPUT])
    for it in prepared.models:
        if it.runs and not (run := it.runs[max(it.runs)]).failure:
            yield _Case(it.name, it.deployed, max(it.runs), it.samples, it.inputs, run.outputs)


def _fault(case: _Case, trial: Path, device: Device) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.tflite").write_bytes(case.model)
        for index, content in enumerate(case.inputs):
            (folder / f"input{index}.bin").write_bytes(content)
        for api in _APIS:
            (folder / api).mkdir()
        arguments = ["./model.tflite", str(case.threads), str(case.samples)]
        outcome = device.run(trial, arguments, folder=folder, timeout=_SECONDS)
        if not outcome.ok:
            return f"the trial {outcome.ending}\n{outcome.stderr}".strip()
        for api, words in _APIS.items():
            files = sorted((folder / api).iterdir(), key=lambda path: int(path.stem))
            if [path.read_bytes() for path in files] != list(case.outputs):
                return f"its outputs through {words} are not those expected"
    return ""
