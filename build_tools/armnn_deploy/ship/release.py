"""`build --package`: all that a release of the program consists of."""

from collections.abc import Mapping
from pathlib import Path

from armnn_deploy.build.preparation import Preparation
from armnn_deploy.build.request import BuildRequest
from armnn_deploy.link.choices import SHARED_LIBRARIES
from armnn_deploy.ship.sbom import render_sbom
from armnn_deploy.ship.tarball import tarball_of
from armnn_deploy.target.target import Toolchain


def release_tarball(
    request: BuildRequest,
    toolchain: Toolchain,
    prepared: Preparation,
    work: Path,
    reports: Mapping[str, str],
) -> bytes:
    shared = request.choices.shared
    binaries = [request.name, *(SHARED_LIBRARIES if shared else ())]
    models = {f"{check.name}.tflite": check.model for check in prepared.checks}
    words = request.application.link_arguments if request.application else ()
    sbom = render_sbom(
        work / request.name,
        prepared.libraries,
        toolchain,
        static=not shared,
        further_libraries=_libraries_among(words, toolchain, shared=shared),
        models=models,
    )
    files = {
        **{name: (work / name).read_bytes() for name in binaries},
        **{f"models/{name}": models[name] for name in models if not request.models.embed},
        **{name: text.encode() for name, text in {**reports, "sbom.cdx.json": sbom}.items()},
    }
    return tarball_of(f"{request.name}-{request.board.name}", files, binaries)


def _libraries_among(words: tuple[str, ...], toolchain: Toolchain, *, shared: bool) -> list[Path]:
    paths = [Path(word) for word in words if word.startswith("/")]
    if not shared:
        paths += [toolchain.library(f"lib{word[2:]}.a") for word in words if word.startswith("-l")]
    return list({path.name: path for path in paths if path.is_file()}.values())
