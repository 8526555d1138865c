"""The steps from a request to a proven program."""

from pathlib import Path

from armnn_deploy.base.findings import has_errors
from armnn_deploy.config.application import bundled_runner
from armnn_deploy.config.toolchain import Toolchain
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.link.choices import SHARED_LIBRARIES
from armnn_deploy.link.planner import Planner
from armnn_deploy.link.scons import execute
from armnn_deploy.model.table import render_model_table
from armnn_deploy.packages.cache import LibraryCache
from armnn_deploy.packages.notices import render_notices
from armnn_deploy.pipeline.audit import audit_file
from armnn_deploy.pipeline.outputs import OutputFolder
from armnn_deploy.pipeline.proof import Proof
from armnn_deploy.pipeline.request import BuildRequest, BuildResult
from armnn_deploy.report.audit import render_audit


def make(
    request: BuildRequest, toolchain: Toolchain, work: Path, out: OutputFolder
) -> tuple[BuildResult, list[Path]]:
    """Returns the result, and every file that was read or written for it."""
    choices, name = request.choices, request.application.name
    libraries = LibraryCache().provide(toolchain, request.source_folders)

    # Another application's options are unknown, so a runner that is linked alike stands in for it.
    runner = bundled_runner()
    applications = list(dict.fromkeys([request.application, runner]))
    plan = Planner(toolchain, libraries, choices, applications, render_model_table()).plan()
    inputs = execute(plan, work, f"Compiling and linking {name}")

    wanted = [backend.id for backend in choices.backends]
    root = toolchain.runtime_root if choices.shared else None
    audit = audit_file(
        work / name, board=request.board, require=wanted, static=not choices.shared, sysroot=root
    )
    proof = Proof(work / runner.name, Qemu(request.board, root))
    proof.lists_backends(wanted)
    proof.passes_self_test(wanted)
    findings = (*audit.findings, *proof.findings)

    shared = list(SHARED_LIBRARIES) if choices.shared else []
    reports = {
        "audit.json": render_audit(audit, "json"),
        "audit.html": render_audit(audit, "html"),
        "NOTICES.txt": render_notices(libraries, toolchain, static=not choices.shared),
    }
    # The links that exist for comparison are asked for in order to be seen failing.
    failed = has_errors(findings) and choices.uses_stubs
    written = out.publish(work, shared, reports, failed=failed)
    result = BuildResult(
        program=written[-1],
        size=written[-1].stat().st_size,
        libraries={library: (work / library).stat().st_size for library in shared},
        backends={backend: state.status for backend, state in audit.backends.items()},
        emulator=proof.device.description,
        proofs=tuple(proof.held),
        findings=findings,
    )
    return result, [*inputs, *written]
