"""What ships beside a program: its notices, and with `--package` a tarball and a relink kit."""

import importlib.metadata
import os
from collections.abc import Collection, Mapping
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.progress import say
from armnn_deploy.link.choices import SHARED_LIBRARIES
from armnn_deploy.ship.link_files import outside_libraries, spelled_out
from armnn_deploy.ship.notices import render_notices
from armnn_deploy.ship.runtime import runtime_parts
from armnn_deploy.ship.tarball import SUMS, tarball_of

if TYPE_CHECKING:  # a repeated build must not pay for these imports
    from armnn_deploy.audit.audit_result import AuditResult
    from armnn_deploy.build.outputs import Outputs
    from armnn_deploy.build.preparation import Preparation
    from armnn_deploy.build.request import BuildRequest


def paperwork(
    request: "BuildRequest",
    prepared: "Preparation",
    work: Path,
    audit: "AuditResult",
    release: "Outputs | None",
) -> dict[str, bytes]:
    planner, required = prepared.planner, request.environment.required.packages
    target, program, static = planner.target, planner.program, planner.is_static
    further = outside_libraries(spelled_out(program.link_arguments, target, static=static))
    runtime = runtime_parts(target, libc=static, cxx=planner.has_cxx_runtime)
    text = render_notices(
        planner.libraries, target, runtime=runtime, required=required, further_libraries=further
    )
    notices = {"NOTICES.txt": text.encode()}
    if not release:
        return notices

    # Imported late: they are slow to load.
    from armnn_deploy.ship.public_audit import public_reports
    from armnn_deploy.ship.relink_kit import SCRIPT, relink_kit
    from armnn_deploy.ship.sbom import render_sbom

    binaries = [program.name, *(SHARED_LIBRARIES if planner.choices.shared else ())]
    models = {f"{model.name}.tflite": model.deployed for model in prepared.models}
    own = {name: path.read_bytes() for name, path in request.release_files.items()}
    sbom = render_sbom(
        work / program.name,
        planner.libraries,
        target,
        version=_version(request),
        runtime=runtime,
        required=required,
        further_libraries=further,
        models=models,
        files=own,
    )
    files = {
        **notices,
        **{name: (work / name).read_bytes() for name in binaries},
        **{f"models/{name}": models[name] for name in models if not prepared.embeds_models},
        **public_reports(audit),
        "sbom.cdx.json": sbom.encode(),
    }
    require_room(request.release_files, [*files, SUMS])
    scripts = [name for name, path in request.release_files.items() if os.access(path, os.X_OK)]
    folder = release.tarball.removesuffix(".tar.gz")
    papers = {**notices, release.tarball: tarball_of(folder, files | own, [*binaries, *scripts])}
    if lacking := [title for part in runtime for title, path in part.texts.items() if not path]:
        say(f"warning: NOTICES.txt lacks what the toolchain does not have: {'; '.join(lacking)}")
    if static and target.glibc:
        kit = {**notices, **relink_kit(prepared.plan(), work, target)}
        papers[release.kit] = tarball_of(release.kit.removesuffix(".tgz"), kit, [SCRIPT])
    return papers


def _version(request: "BuildRequest") -> str:
    if not (project := request.environment.project):
        return importlib.metadata.version("armnn-deploy")
    if not project.settings.version:
        say(f'warning: the SBOM has no version: write version = "1.0.0" in {project.file}')
    return project.settings.version or ""


def require_room(own: Mapping[str, Path], ours: Collection[str]) -> None:
    for name, path in own.items():
        for taken in ours:
            if PurePath(name).is_relative_to(taken) or PurePath(taken).is_relative_to(name):
                raise InputError(
                    f"release_files: {path} is in the way of the tarball's own {taken}",
                    "Rename it, or leave it out of release_files.",
                )
