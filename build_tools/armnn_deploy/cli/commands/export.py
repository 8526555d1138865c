import sys
from pathlib import Path
from typing import Any

import click

from armnn_deploy.cli import build_options
from armnn_deploy.cli.options import FOLDER


@click.command("export", cls=build_options.GroupedCommand)
@click.option(
    "--out",
    type=FOLDER,
    required=True,
    help="The SDK's folder. An earlier SDK in it is brought up to date.",
)
@click.option(
    "--recipes-only",
    is_flag=True,
    help="Write only the Buildroot package and the Yocto layer, and compile nothing.",
)
@build_options.backend_options
@build_options.model_options
@build_options.environment_options
@build_options.library_options
def command(out: Path, recipes_only: bool, **options: Any) -> None:
    """Write an SDK, and recipes for Buildroot and Yocto.

    The SDK is for CMake, Make or pkg-config. Whatever links to it keeps its backends: a static
    program, a dynamic one or a shared library. The recipes build the project's program, or else
    armnn-run.

    \b
    Example:
      armnn-deploy export --target armv7-wandboard --out sdk --model kws.tflite
      cmake -S . -B build --toolchain sdk/toolchain.cmake
    """
    from armnn_deploy.ship.sdk import export, export_recipes

    (environment,), given = build_options.environments(options), build_options.given(options)
    summary = (export_recipes if recipes_only else export)(environment, out, given)
    click.echo(summary.text())
    sys.exit(0 if summary.ok else 1)
