"""The steps from a request to a proven program."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from armnn_deploy.audit.audit_report import render_audit
from armnn_deploy.audit.audit_result import AuditResult
from armnn_deploy.audit.audit_steps import audit_file
from armnn_deploy.base.findings import Finding, Severity, has_errors
from armnn_deploy.build.outputs import OutputFolder
from armnn_deploy.build.preparation import Preparation, prepare
from armnn_deploy.build.proof import Proof
from armnn_deploy.build.pruning.savings import savings
from armnn_deploy.build.request import BuildRequest, BuildResult
from armnn_deploy.check.checked_model import CheckResult
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.link.choices import SHARED_LIBRARIES
from armnn_deploy.link.scons import execute
from armnn_deploy.ship.notices import render_notices
from armnn_deploy.ship.release import release_tarball
from armnn_deploy.target.application import bundled_runner
from armnn_deploy.target.backends import cpu_backend_ids
from armnn_deploy.target.target import Toolchain

_WARNINGS_SHOWN = 10


def make(
    request: BuildRequest, toolchain: Toolchain, work: Path, out: OutputFolder
) -> tuple[BuildResult, list[Path]]:
    """Returns the result, and every file that was read or written for it."""
    name = request.name
    prepared = prepare(request, toolchain, work)
    choices, pruning = prepared.choices, prepared.pruning
    inputs = execute(prepared.plan, work, f"Compiling and linking {name}")

    audit, proof = examine(request, toolchain, prepared, work)
    # The links that exist for comparison are asked for in order to be seen failing.
    failed = has_errors((*audit.findings, *proof.findings)) and choices.uses_stubs
    audit = _as_published(audit, out.program(failed=failed))
    findings = (*audit.findings, *prepared.findings, *_warnings(work), *proof.findings)

    saved = savings(pruning, work, name) if pruning else {}
    kept = pruning.needs.summary() if pruning else []
    shared = list(SHARED_LIBRARIES) if choices.shared else []
    fixed = {} if request.models.embed else fixed_models(prepared.checks, request)
    reports = {
        "audit.json": render_audit(audit, "json"),
        "audit.html": render_audit(audit, "html", savings=list(saved.items()), kept=kept),
        "NOTICES.txt": render_notices(prepared.libraries, toolchain, static=not choices.shared),
    }
    files: dict[str, str | bytes] = {**reports, **fixed}
    if request.package and not has_errors(findings):
        files[out.tarball.name] = release_tarball(request, toolchain, prepared, work, reports)
    written = out.publish(work, shared, files, failed=failed)
    result = BuildResult(
        program=written[-1],
        size=written[-1].stat().st_size,
        libraries={library: (work / library).stat().st_size for library in shared},
        backends={backend: state.status for backend, state in audit.backends.items()},
        models={check.name: check.verdict for check in prepared.checks},
        files_to_ship=tuple(out.path / name for name in fixed),
        kept=tuple(kept),
        savings=saved,
        emulator=proof.device.description,
        proofs=tuple(proof.held),
        findings=findings,
        package=out.tarball if out.tarball.name in files else None,
    )
    return result, [*inputs, *request.models.files, *written]


def examine(
    request: BuildRequest, toolchain: Toolchain, prepared: Preparation, work: Path
) -> tuple[AuditResult, Proof]:
    """Audit the program that was linked in `work`, and run the runner there."""
    choices = prepared.choices
    wanted = [backend.id for backend in choices.backends]
    root = toolchain.runtime_root if choices.shared else None
    audit = audit_file(
        work / request.name,
        board=request.board,
        require=wanted,
        static=not choices.shared,
        sysroot=root,
        max_size=request.max_size,
    )
    proof = Proof(work / bundled_runner().name, Qemu(request.board, root))
    proof.lists_backends(wanted)
    on_cpu = cpu_backend_ids(choices.backends)
    if on_cpu and not prepared.pruning:
        proof.passes_self_test(on_cpu)
    for baseline in prepared.baselines:
        proof.repeats(baseline, on_cpu)
    return audit, proof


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


def fixed_models(checks: Sequence[CheckResult], request: BuildRequest) -> dict[str, bytes]:
    """A model whose open dimensions were fixed is a new file, which must go with the program."""
    originals = {path.read_bytes() for path in request.models.files}
    changed = [check for check in checks if check.model not in originals]
    return {f"{check.name}.fixed.tflite": check.model for check in changed}
