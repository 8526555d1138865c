"""The steps from a request to a proven program."""

import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from armnn_deploy.audit.audit_report import render_audit
from armnn_deploy.audit.audit_result import AuditResult
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.findings import Finding, Severity, has_errors
from armnn_deploy.base.snapshot import Snapshot, moment
from armnn_deploy.build.outputs import Outputs
from armnn_deploy.build.preparation import Preparation, model_path, prepare
from armnn_deploy.build.program_tests import failed_tests, summary_rows
from armnn_deploy.build.proof import prove
from armnn_deploy.build.pruning.savings import savings
from armnn_deploy.build.publisher import Content
from armnn_deploy.build.request import BuildRequest
from armnn_deploy.build.summary import Summary
from armnn_deploy.link.choices import SHARED_LIBRARIES
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.scons import execute

_WARNINGS_SHOWN = 10

Paperwork = Callable[
    [BuildRequest, Preparation, Path, AuditResult, Outputs | None], Mapping[str, Content]
]
"""What ships beside the program in a work folder. It is given `Outputs` for a release."""


def make_program(
    request: BuildRequest, work: Path, out: Outputs, paperwork: Paperwork
) -> tuple[Summary, Snapshot]:
    """Also returns every file that was read or written for it."""
    since = moment()
    prepared = prepare(
        request.environment, request.application, request.link_choices, request.model_choices
    )
    request.environment.required.refuse_beside(prepared.planner.libraries)
    choices = prepared.planner.choices
    inputs = execute(prepared.plan(), work, f"Compiling and linking {out.name}")

    audit, proof = prove(prepared, work, None if choices.debug else request.max_size)
    tests = _tested(prepared, work)
    # The links that exist for comparison are asked for in order to be seen failing.
    failed = bool(tests) or (has_errors((*audit.findings, *proof.findings)) and choices.uses_stubs)
    program = out.program(failed=failed)
    audit = _as_published(audit, program)
    findings = (*audit.findings, *prepared.findings, *_warnings(work), *proof.findings, *tests)

    about_models = prepared.summary_rows(out.folder)
    saved = savings(prepared.pruning, prepared.planner, work) if prepared.pruning else {}
    reports = {
        "audit.json": render_audit(audit, "json"),
        "audit.html": render_audit(
            audit, "html", savings=[*saved.items()], kept=about_models["kept"]
        ),
    }
    tarball = out.tarball if request.package and not has_errors(findings) else None
    models = {} if failed else prepared.model_outputs  # one may go to a board by itself
    papers = paperwork(request, prepared, work, audit, out if tarball else None)
    files = {**reports, **models, **papers}
    shared = SHARED_LIBRARIES if choices.shared else ()
    written = out.publish(work, shared, files, failed=failed)

    symbols = "for debugging" if choices.debug else "stripped"
    size = f"{audit.size:,} bytes, {_kind(prepared.planner)}, {symbols}"
    is_users = request.application is not None
    rows = {
        "size": [size, *(f"{(work / name).stat().st_size:,} bytes in {name}" for name in shared)],
        "backends": [", ".join(f"{name} {it.status}" for name, it in audit.backends.items())],
        **about_models,
        "saved": [f"{size:>9,} bytes  {step}" for step, size in saved.items()],
        "ran": proof.summary(f"armnn-run, linked as {out.name} is, " if is_users else ""),
        **summary_rows(request.application, tests),
        "package": [str(out.folder / tarball)] if tarball else [],
        "relink": [str(out.folder / out.kit)] if out.kit in files else [],
    }
    given = [*request.model_choices.files, *prepared.data_files, *request.release_files.values()]
    read = Snapshot.take(given, since=since, parts=[inputs])
    return Summary("Built", program, rows, findings), read.and_written(written)


def _kind(planner: Planner) -> str:
    if planner.is_static or planner.choices.shared:
        return "static" if planner.is_static else "shared"
    if planner.has_cxx_runtime:
        return "static but for libc"
    return f"with a shared libc and lib{planner.target.cxx_library}"


def _tested(prepared: Preparation, work: Path) -> list[Finding]:
    application = prepared.planner.application
    shutil.rmtree(work / "models", ignore_errors=True)
    for model in prepared.models if application and application.tests else ():
        write_atomically(work / model_path(model), model.deployed)
    return failed_tests(application, work, prepared.planner.target)


def _as_published(audit: AuditResult, program: Path) -> AuditResult:
    """The reports travel with the program, so they must not name the work folder."""
    linked, published = shlex.quote(audit.file), shlex.quote(str(program))
    findings = (replace(each, fix=each.fix.replace(linked, published)) for each in audit.findings)
    return replace(audit, file=program.name, findings=tuple(findings))


def _warnings(work: Path) -> list[Finding]:
    log = work / "build.log"
    lines = dict.fromkeys(re.findall(r"^\S.*:\d+: warning: .*", log.read_text("utf-8"), re.M))
    if not lines:
        return []
    message = "\n".join(list(lines)[:_WARNINGS_SHOWN])
    return [Finding("compiler-warning", Severity.WARNING, message, f"All the output is in {log}")]
