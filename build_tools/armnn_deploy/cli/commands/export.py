import sys
from pathlib import Path

import click

from armnn_deploy.cli.build_options import (
    Given,
    GroupedCommand,
    backends_option,
    library_options,
    model_options,
    option_group,
    stock_kernels_option,
)
from armnn_deploy.cli.options import target_option
from armnn_deploy.target.board import Board


@click.command("export", cls=GroupedCommand)
@target_option()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The SDK's folder. An earlier SDK in it is brought up to date.",
)
@option_group("link", "Link", backends_option, stock_kernels_option)
@model_options
@library_options()
def command(board: Board, out: Path, link: Given, models: Given, libraries: Given) -> None:
    """Write an SDK for CMake, Make or pkg-config.

    Whatever links to it keeps its backends: a static program, a dynamic one or a shared library.

    \b
    Example:
      armnn-deploy export --target armv7-wandboard --out sdk --model kws.tflite
      cmake -S . -B build --toolchain sdk/toolchain.cmake
    """
    from armnn_deploy.build.build_report import export_summary
    from armnn_deploy.cli.requests import make_request
    from armnn_deploy.ship.sdk import export

    result = export(make_request(board, out, None, link, models, libraries))
    click.echo(export_summary(result))
    sys.exit(0 if result.ok else 1)
