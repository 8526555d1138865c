from pathlib import Path

import click

from armnn_deploy.cli.options import PATH, debug_file_options


@click.command("why")
@click.argument("file", type=PATH)
@click.argument("symbol")
@debug_file_options
def command(file: Path, symbol: str, link_map: Path | None, debug_file: Path | None) -> None:
    """Show the chain of references that brought something into a program.

    SYMBOL is a mangled or demangled name, a part of one, an archive or one of its members.

    \b
    Example:
      armnn-deploy why out/armv7-wandboard/armnn-run arm_compute::NEGEMM::configure
    """
    from armnn_deploy.audit.reference_chain import why
    from armnn_deploy.elf.linked import DebugFiles

    if not symbol.strip():
        raise click.BadParameter("it is empty", param_hint="SYMBOL")
    click.echo(why(file, symbol.strip(), DebugFiles(debug_file, link_map)).text(), nl=False)
