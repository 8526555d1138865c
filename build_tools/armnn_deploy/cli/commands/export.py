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
@build_options.backend_options
@build_options.model_options
@build_options.environment_options
@build_options.library_options
def command(out: Path, **options: Any) -> None:
    """Write an SDK for CMake, Make or pkg-config.

    Whatever links to it keeps its backends: a static program, a dynamic one or a shared library.

    \b
    Example:
      armnn-deploy export --target armv7-wandboard --out sdk --model kws.tflite
      cmake -S . -B build --toolchain sdk/toolchain.cmake
    """
    from armnn_deploy.build.request import model_choices
    from armnn_deploy.link.choices import link_choices
    from armnn_deploy.ship.sdk import export

    (environment,), given = build_options.environments(options), build_options.given(options)
    # An SDK serves any program, so the project's models and backends have no say in it.
    link, models = link_choices(environment, None, given), model_choices(None, given)
    summary = export(environment, out, link, models)
    click.echo(summary.text())
    sys.exit(0 if summary.ok else 1)
