"""`export`: make an SDK, prove it with the runner, and only then write it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.findings import Finding, Severity, has_errors
from armnn_deploy.build.preparation import prepare
from armnn_deploy.build.proof import prove
from armnn_deploy.build.publisher import Content, Publisher
from armnn_deploy.build.request import model_choices
from armnn_deploy.build.summary import Summary
from armnn_deploy.elf.archive import archive_of, read_members
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import for_own_programs, link_choices
from armnn_deploy.link.compiler import HELPER_HEADERS
from armnn_deploy.link.scons import execute
from armnn_deploy.link.workspace import working_for
from armnn_deploy.ship.distributions.packaging_files import FOLDERS, Packaging, packaging
from armnn_deploy.ship.notices import render_notices
from armnn_deploy.ship.sdk_files import render_sdk_files
from armnn_deploy.ship.sdk_plan import ARCHIVE, SHARED_LIBRARY, plan_sdk
from armnn_deploy.ship.sdk_shared import prove_shared_library, with_shared_library

# Under tensorflow/lite: the C API, and all that it includes.
_C_API_HEADERS = (
    *(
        f"{it}/{name}"
        for it in ("c", "core/c")
        for name in ("c_api.h", "c_api_types.h", "common.h")
    ),
    *("builtin_ops.h", "core/async/c/types.h", "core/c/registration_external.h"),
)


def export(environment: Environment, out: Path, options: Mapping[str, Any]) -> Summary:
    # An SDK serves any program, so the project's models and backends have no say in it.
    link, models = link_choices(environment, None, options), model_choices(None, options)
    environment.hold_to_lock()
    with working_for(out) as work:
        link = for_own_programs(link, environment.target)
        publisher = _publisher(out)
        prepared = prepare(environment, None, link, models, for_any_program=True)
        prepared = replace(prepared, planner=replace(prepared.planner, is_for_sdk=True))
        target, libraries = environment.target, environment.libraries
        sdk = plan_sdk(prepared.plan(), prepared.planner)
        execute(sdk.plan, work, "Compiling the SDK")
        archive = archive_of([member for part in sdk.parts for member in read_members(work / part)])
        write_atomically(work / ARCHIVE, archive)
        trials = with_shared_library(sdk.trial, prepared.planner)
        execute(trials, work, "Linking against it, as a trial")
        audit, proof = prove(prepared, work)
        shared = prove_shared_library(prepared, work)

        backends = [backend.id for backend in prepared.planner.choices.backends]
        rows = {
            "backends": [", ".join(backends)],
            **prepared.summary_rows(out),
            "ran": proof.summary("armnn-run, linked against it, "),
            "shared": shared.summary,
        }
        findings = (*audit.findings, *prepared.findings, *proof.findings, *shared.findings)
        if not has_errors(findings):
            try:
                recipes = packaging(environment, out, options)
            except InputError as error:  # the SDK is of use without them
                recipes = Packaging({}, {})
                message = f"There are no recipes for Buildroot and Yocto: {error.message}"
                findings += (Finding("no-recipes", Severity.NOTE, message, error.hint),)
            files: dict[str, Content] = {
                **recipes.files,
                ARCHIVE: archive,
                "NOTICES.txt": render_notices(libraries, target),
                **prepared.model_outputs,
                **_headers(libraries.public_headers, HELPER_HEADERS),
                **_c_api_headers(libraries.c_api_headers if libraries.parses_models else None),
                **({f"lib/{SHARED_LIBRARY}": shared.file} if shared.file else {}),
                **render_sdk_files(
                    target, libraries.release, backends, has_shared_library=bool(shared.file)
                ),
            }
            publisher.publish(files)
            publisher.remove(publisher.files.keys() - files.keys())
            rows["use"] = [
                f"cmake --toolchain {out / 'toolchain.cmake'}",
                f"PKG_CONFIG_PATH={out / 'lib/pkgconfig'} pkg-config --cflags --libs armnn",
            ]
            rows |= recipes.rows
        return Summary("Exported", out, rows, findings)


def export_recipes(environment: Environment, out: Path, options: Mapping[str, Any]) -> Summary:
    """Needs no compiler, except to hold it to the lock file. An SDK in the folder stays."""
    if environment.locked:
        environment.hold_to_lock()
    with working_for(out):
        publisher, recipes = _publisher(out), packaging(environment, out, options)
        publisher.publish(recipes.files)
        earlier = publisher.files.keys() - recipes.files.keys()
        publisher.remove(name for name in earlier if name.startswith(FOLDERS))
    return Summary("Exported", out, recipes.rows, ())


def _publisher(out: Path) -> Publisher:
    return Publisher(out, "armnn-sdk.json", "export")


def _headers(*folders: Path) -> dict[str, bytes]:
    """A user's own Arm NN may lie among all the headers of a sysroot."""
    return {
        f"include/{path.relative_to(folder)}": path.read_bytes()
        for folder in folders
        for path in sorted(folder.glob("armnn*/**/*.hpp"))
    }


def _c_api_headers(folder: Path | None) -> dict[str, bytes]:
    if folder is None:
        return {}
    folders = {**dict.fromkeys(_C_API_HEADERS, folder), "c/c_api_experimental.h": HELPER_HEADERS}
    return {
        f"include/tensorflow/lite/{name}": (it / "tensorflow/lite" / name).read_bytes()
        for name, it in folders.items()
    }
