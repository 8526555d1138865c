"""`export`: make an SDK, prove it with the runner, and only then write it."""

from pathlib import Path

from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.findings import has_errors
from armnn_deploy.build.preparation import prepare
from armnn_deploy.build.proof import prove
from armnn_deploy.build.publisher import Content, Publisher
from armnn_deploy.build.request import ModelChoices
from armnn_deploy.build.summary import Summary
from armnn_deploy.elf.archive import archive_of, read_members
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.compiler import HELPER_HEADERS
from armnn_deploy.link.scons import execute
from armnn_deploy.link.workspace import working_for
from armnn_deploy.ship.notices import render_notices
from armnn_deploy.ship.sdk_files import render_sdk_files
from armnn_deploy.ship.sdk_plan import ARCHIVE, link_options, plan_sdk


def export(environment: Environment, out: Path, link: LinkChoices, models: ModelChoices) -> Summary:
    environment.hold_to_lock()
    with working_for(out) as work:
        publisher = Publisher(out, "armnn-sdk.json", "export")
        prepared = prepare(environment, None, link, models, for_any_program=True)
        target, libraries = environment.target, environment.libraries
        sdk = plan_sdk(prepared.plan(), target)
        execute(sdk.plan, work, "Compiling the SDK")
        archive = archive_of([member for part in sdk.parts for member in read_members(work / part)])
        write_atomically(work / ARCHIVE, archive)
        execute(sdk.trial, work, "Linking the runner against it, as a trial")
        audit, proof = prove(prepared, work)

        backends = [backend.id for backend in prepared.planner.choices.backends]
        rows = {
            "backends": [", ".join(backends)],
            **prepared.summary_rows(out),
            "ran": proof.summary("armnn-run, linked against it, "),
        }
        findings = (*audit.findings, *prepared.findings, *proof.findings)
        if not has_errors(findings):
            files: dict[str, Content] = {
                ARCHIVE: archive,
                "NOTICES.txt": render_notices(libraries, target, static=False),
                **prepared.model_outputs,
                **_headers(libraries.public_headers, HELPER_HEADERS),
                **render_sdk_files(target, libraries.release, backends, link_options(target)),
            }
            publisher.publish(files)
            publisher.remove(publisher.files.keys() - files.keys())
            rows["use"] = [
                f"cmake --toolchain {out / 'toolchain.cmake'}",
                f"PKG_CONFIG_PATH={out / 'lib/pkgconfig'} pkg-config --cflags --libs armnn",
            ]
        return Summary("Exported", out, rows, findings)


def _headers(*folders: Path) -> dict[str, bytes]:
    """A user's own Arm NN may lie among all the headers of a sysroot."""
    return {
        f"include/{path.relative_to(folder)}": path.read_bytes()
        for folder in folders
        for path in sorted(folder.glob("armnn*/**/*.hpp"))
    }
