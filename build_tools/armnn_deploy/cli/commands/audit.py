import sys
from pathlib import Path
from typing import Any

import click

from armnn_deploy.cli.options import (
    PATH,
    comma_separated,
    debug_file_options,
    format_option,
    parse_bytes,
    target_option,
)


@click.command("audit")
@click.argument("file", type=PATH)
@target_option
@click.option(
    "--require",
    metavar="A,B",
    callback=comma_separated,
    help="Backends that must be proven registered.",
)
@click.option("--static", is_flag=True, help="Fail unless the program is static.")
@click.option(
    "--max-size",
    metavar="BYTES",
    type=parse_bytes,
    help="Fail if the file is larger, such as 2750000 or 3MB.",
)
@click.option("--sysroot", type=PATH, help="The board's files, where libraries are looked for.")
@debug_file_options
@click.option("--link-folder", type=PATH, help="Where the linker ran.  [default: the map's folder]")
@format_option("json", "html", "junit", "markdown")
def command(file: Path, style: str, **expected: Any) -> None:
    """Say what is wrong with an Arm NN binary, why, and how to fix it.

    FILE is an executable, a shared library, an object or an archive, from any build, stripped or
    not. It is read, never run.

    \b
    Example:
      armnn-deploy audit my-app --target armv7-wandboard --require CpuAcc,CpuRef
    """
    from armnn_deploy.audit.audit_report import render_audit
    from armnn_deploy.audit.auditing import audit_file

    result = audit_file(file, with_sizes=style == "html", **expected)
    click.echo(render_audit(result, style), nl=False)
    sys.exit(0 if result.ok else 1)
