"""What ships beside a program: its notices, and with `--package` a release tarball."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.link.choices import SHARED_LIBRARIES
from armnn_deploy.ship.notices import render_notices
from armnn_deploy.ship.tarball import tarball_of

if TYPE_CHECKING:  # a repeated build must not pay for this import
    from armnn_deploy.build.preparation import Preparation


def paperwork(
    prepared: "Preparation", work: Path, reports: Mapping[str, str], tarball: str | None
) -> dict[str, bytes]:
    planner = prepared.planner
    target, program, shared = planner.target, planner.program, planner.choices.shared
    notices = {"NOTICES.txt": render_notices(planner.libraries, target, static=not shared).encode()}
    if not tarball:
        return notices

    from armnn_deploy.ship.sbom import render_sbom  # its library is slow to import

    binaries = [program.name, *(SHARED_LIBRARIES if shared else ())]
    models = {f"{model.name}.tflite": model.deployed for model in prepared.models}
    words = program.link_arguments
    further = [Path(word) for word in words if word.startswith("/")]
    further += [target.library(f"lib{it[2:]}.a") for it in words if it[:2] == "-l" and not shared]
    sbom = render_sbom(
        work / program.name,
        planner.libraries,
        target,
        static=not shared,
        further_libraries=list({path.name: path for path in further if path.is_file()}.values()),
        models=models,
    )
    files = {
        **notices,
        **{name: (work / name).read_bytes() for name in binaries},
        **{f"models/{name}": models[name] for name in models if not prepared.embeds_models},
        **{name: text.encode() for name, text in {**reports, "sbom.cdx.json": sbom}.items()},
    }
    return {**notices, tarball: tarball_of(tarball.removesuffix(".tar.gz"), files, binaries)}
