import sys
from pathlib import Path
from typing import Any

import click

from armnn_deploy.cli import build_options
from armnn_deploy.cli.options import FOLDER, parse_bytes


@click.command("build", cls=build_options.GroupedCommand)
@click.option("--out", type=FOLDER, help="Where the results go. Default: out/BOARD.")
@click.option(
    "--max-size", metavar="BYTES", type=parse_bytes, help="Fail if the program is larger."
)
@click.option("--package", is_flag=True, help="Also write a release tarball, with an SBOM.")
@click.option("--debug", is_flag=True, help="Do not optimise the application; keep its symbols.")
@build_options.link_options
@build_options.backend_options
@build_options.model_options
@build_options.environment_options
@build_options.library_options
def command(out: Path | None, **options: Any) -> None:
    """Build a program for a board, audit it and run it under QEMU.

    The program is the project's, or else armnn-run. Options override the project file. Without
    --target, a project is built for each of its boards.

    \b
    Example:
      armnn-deploy build --target armv7-wandboard --static
      armnn-deploy build --target armv7-wandboard --model kws.tflite --embed-model
    """
    from armnn_deploy.build.building import build
    from armnn_deploy.build.request import make_request
    from armnn_deploy.ship.release import paperwork
    from armnn_deploy.target.project import out_folder

    environments, requests = build_options.environments(options, several=True), []
    for each in environments:
        folder = out / each.board.name if out and len(environments) > 1 else out
        folder = folder or out_folder(each.project, each.board)
        requests.append(make_request(each, folder, build_options.given(options)))
    ok = True
    for request in requests:
        summary = build(request, paperwork)
        click.echo(summary.text())
        ok &= summary.ok
    sys.exit(0 if ok else 1)
