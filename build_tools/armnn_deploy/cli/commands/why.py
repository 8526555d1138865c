from pathlib import Path

import click

from armnn_deploy.cli.binary_options import PATH, companion_options


@click.command("why")
@click.argument("file", type=PATH)
@click.argument("symbol")
@companion_options
def command(file: Path, symbol: str, link_map: Path | None, debug_file: Path | None) -> None:
    """Show the chain of references that brought something into a program.

    SYMBOL is a mangled or demangled name, a part of one, an archive or one of its members.

    \b
    Example:
      armnn-deploy why out/armv7-wandboard/armnn-run arm_compute::NEGEMM::configure
    """
    from armnn_deploy.audit.why_report import why_text
    from armnn_deploy.audit.why_steps import why
    from armnn_deploy.elf.linked import Companions

    if not symbol.strip():
        raise click.BadParameter("it is empty", param_hint="SYMBOL")
    click.echo(why_text(why(file, symbol.strip(), Companions(debug_file, link_map))), nl=False)
