import sys
from dataclasses import replace
from pathlib import Path

import click

from armnn_deploy.cli.binary_options import parse_bytes
from armnn_deploy.cli.build_options import (
    Given,
    GroupedCommand,
    armnn_root_option,
    library_options,
    link_options,
    model_options,
)
from armnn_deploy.cli.options import target_option
from armnn_deploy.target.board import Board


@click.command("build", cls=GroupedCommand)
@target_option(required=False)
@click.option(
    "--project",
    "project_path",
    type=click.Path(path_type=Path),
    help="A project file, or its folder. Default: the nearest armnn-deploy.toml, if there is one.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the results go. Default: out/BOARD.",
)
@click.option(
    "--max-size", metavar="BYTES", type=parse_bytes, help="Fail if the program is larger."
)
@click.option("--package", is_flag=True, help="Also write a release tarball, with an SBOM.")
@link_options
@model_options
@library_options(armnn_root_option)
def command(
    board: Board | None,
    project_path: Path | None,
    out: Path | None,
    max_size: int | None,
    package: bool,
    link: Given,
    models: Given,
    libraries: Given,
) -> None:
    """Build a program for a board, audit it and run it under QEMU.

    The program is the project's, or else armnn-run. Options override the project file. Without
    --target, a project is built for each of its boards.

    \b
    Example:
      armnn-deploy build --target armv7-wandboard --static
      armnn-deploy build --target armv7-wandboard --model kws.tflite --embed-model
    """
    from armnn_deploy.build.build_report import build_summary
    from armnn_deploy.build.building import build
    from armnn_deploy.cli.requests import make_request
    from armnn_deploy.target.project import find_project, load_project

    project = load_project(project_path) if project_path else find_project()
    boards = [board] if board else project.boards() if project else []
    if not boards:
        raise click.UsageError("Missing option '--target', and no project file lists `boards`.")

    def folder_for(board: Board) -> Path:
        if out:
            return out / board.name if len(boards) > 1 else out
        return project.out_folder(board) if project else Path("out", board.name)

    requests = [make_request(it, folder_for(it), project, link, models, libraries) for it in boards]
    ok = True
    for request in requests:
        budget = request.max_size if max_size is None else max_size
        result = build(replace(request, max_size=budget, package=package))
        click.echo(build_summary(result))
        ok &= result.ok
    sys.exit(0 if ok else 1)
