import sys
from pathlib import Path

import click

from armnn_deploy.cli.model_options import input_shape_option
from armnn_deploy.cli.options import comma_separated, sources_option, target_option
from armnn_deploy.config.backends import choose_backends
from armnn_deploy.config.board import Board
from armnn_deploy.link.choices import LinkChoices, LinkMode


@click.command("build")
@target_option()
@click.option(
    "--static/--shared", default=True, help="One file (the default), or libraries beside it."
)
@click.option("--backends", metavar="A,B", callback=comma_separated, help="Default: CpuAcc,CpuRef.")
@click.option(
    "--model",
    "model_files",
    type=click.Path(path_type=Path),
    multiple=True,
    help="Check this TFLite model, and link only what it needs. Repeatable.",
)
@input_shape_option
@click.option("--prune/--no-prune", default=True, help="With --model. Default: prune.")
@click.option(
    "--keep-operators",
    metavar="ADD,TANH",
    callback=comma_separated,
    help="Further TFLite operators that pruning must keep.",
)
@click.option("--embed-model", is_flag=True, help="Put the models inside the program.")
@click.option("--allow-failing-models", is_flag=True, help="Ship a model that fails its check.")
@click.option(
    "--link",
    type=click.Choice([mode.value for mode in LinkMode], case_sensitive=False),
    default=LinkMode.SELECTIVE.value,
    help="The other two use no stubs, and are there for comparison.",
)
@click.option("--stock-kernels", is_flag=True, help="Use ACL's own kernels on armv7.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the results go. Default: out/BOARD.",
)
@sources_option
@click.option("--install-tools", is_flag=True, help="Install missing system packages through apt.")
def command(
    board: Board,
    static: bool,
    backends: tuple[str, ...],
    model_files: tuple[Path, ...],
    input_shapes: dict[str, tuple[int, ...]],
    prune: bool,
    keep_operators: tuple[str, ...],
    embed_model: bool,
    allow_failing_models: bool,
    link: str,
    stock_kernels: bool,
    out: Path | None,
    source_folders: tuple[Path, ...],
    install_tools: bool,
) -> None:
    """Build a program for a board, audit it and run it under QEMU.

    \b
    Example:
      armnn-deploy build --target armv7-wandboard --static
      armnn-deploy build --target armv7-wandboard --model kws.tflite --embed-model
    """
    from armnn_deploy.pipeline.build import build
    from armnn_deploy.pipeline.request import BuildRequest, ModelChoices
    from armnn_deploy.report.build import build_summary

    if not model_files and (embed_model or keep_operators):
        raise click.UsageError("--embed-model and --keep-operators need a --model.")
    result = build(
        BuildRequest(
            board,
            out or Path("out", board.name),
            LinkChoices(choose_backends(backends), LinkMode(link), not static, stock_kernels),
            backends_named=bool(backends),
            models=ModelChoices(
                model_files, input_shapes, prune, keep_operators, embed_model, allow_failing_models
            ),
            source_folders=source_folders,
            install_tools=install_tools,
        )
    )
    click.echo(build_summary(result))
    sys.exit(0 if result.ok else 1)
