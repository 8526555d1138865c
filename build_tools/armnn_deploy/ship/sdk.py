"""`export`: make an SDK, prove it with the runner, and only then write it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.findings import Finding, has_errors
from armnn_deploy.build.preparation import Preparation, prepare
from armnn_deploy.build.program import examine, fixed_models
from armnn_deploy.build.request import BuildRequest
from armnn_deploy.elf.archive import archive_of, read_members
from armnn_deploy.libraries.environment import toolchain_to_build_with
from armnn_deploy.link.compiler import HELPER_HEADERS
from armnn_deploy.link.scons import execute
from armnn_deploy.link.workspace import working_for
from armnn_deploy.ship.notices import render_notices
from armnn_deploy.ship.sdk_files import render_sdk_files
from armnn_deploy.ship.sdk_plan import ARCHIVE, link_options, plan_sdk
from armnn_deploy.target.target import Toolchain

_MANIFEST = "armnn-sdk.json"


class _Manifest(BaseModel):
    """Which files of the folder are the SDK's, and so may be replaced."""

    format: Literal[1] = 1
    files: list[str] = []


@dataclass(frozen=True)
class ExportResult:
    folder: Path
    backends: list[str]
    models: dict[str, str]
    files_to_ship: list[Path]
    kept: list[str]
    emulator: str
    proofs: list[str]
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)


def export(request: BuildRequest) -> ExportResult:
    toolchain = toolchain_to_build_with(request)
    with working_for(request.out) as work:
        earlier = _read_manifest(request.out)
        prepared = prepare(request, toolchain, work, for_any_program=True)
        sdk = plan_sdk(prepared.plan, toolchain)
        execute(sdk.plan, work, "Compiling the SDK")
        archive = archive_of([member for part in sdk.parts for member in read_members(work / part)])
        write_atomically(work / ARCHIVE, archive)
        execute(sdk.trial, work, "Linking the runner against it, as a trial")
        audit, proof = examine(request, toolchain, prepared, work)

        fixed = {} if request.models.embed else fixed_models(prepared.checks, request)
        result = ExportResult(
            request.out,
            backends=[backend.id for backend in prepared.choices.backends],
            models={check.name: check.verdict for check in prepared.checks},
            files_to_ship=[request.out / name for name in fixed],
            kept=prepared.pruning.needs.summary() if prepared.pruning else [],
            emulator=proof.device.description,
            proofs=proof.held,
            findings=[*audit.findings, *prepared.findings, *proof.findings],
        )
        if result.ok:
            files = {ARCHIVE: archive, **fixed, **_other_files(prepared, toolchain)}
            _write(request.out, files, earlier)
        return result


def _other_files(prepared: Preparation, toolchain: Toolchain) -> dict[str, bytes]:
    armnn = prepared.libraries.package("armnn")
    backends = [backend.id for backend in prepared.choices.backends]
    texts = render_sdk_files(toolchain, armnn.version, backends, link_options(toolchain))
    texts["NOTICES.txt"] = render_notices(prepared.libraries, toolchain, static=False)
    headers = {
        f"include/{path.relative_to(folder)}": path.read_bytes()
        for folder in (armnn.folder / "include", HELPER_HEADERS)
        for path in sorted(folder.rglob("*.hpp"))
    }
    return headers | {name: text.encode() for name, text in texts.items()}


def _read_manifest(folder: Path) -> _Manifest:
    try:
        return _Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
    except FileNotFoundError:
        return _Manifest()
    except ValidationError as error:
        message = f"{folder / _MANIFEST} is damaged, or from a later armnn-deploy"
        raise InputError(message, "Export to an empty folder.") from error


def _write(folder: Path, files: Mapping[str, bytes], earlier: _Manifest) -> None:
    """An unchanged file keeps its time, so that the user's build has nothing to do again."""
    changed = [
        name
        for name, content in files.items()
        if not (folder / name).is_file() or (folder / name).read_bytes() != content
    ]
    for name in changed:
        if name not in earlier.files and (folder / name).exists():
            raise InputError(
                f"{folder / name} exists, and no export wrote it", "Export to an empty folder."
            )
    for name in set(earlier.files) - set(files):
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    write_atomically(folder / _MANIFEST, _Manifest(files=sorted(files)).model_dump_json(indent=1))
    for name in changed:
        write_atomically(folder / name, files[name])
