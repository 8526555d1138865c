import shlex
from pathlib import Path

import click

from armnn_deploy.base.progress import say
from armnn_deploy.cli.options import PATH, comma_separated


@click.command("fix-link")
@click.argument("archives", metavar="ARCHIVE...", type=PATH, nargs=-1, required=True)
@click.option("--out", metavar="DIR", type=PATH, required=True, help="Where to write the archive.")
@click.option(
    "--backends",
    metavar="A,B",
    callback=comma_separated,
    help="The backends to keep.  [default: all that are found]",
)
def command(archives: tuple[Path, ...], out: Path, backends: tuple[str, ...]) -> None:
    """Make your own static link keep its backends.

    Copies the registrars of your archives into one small archive, and prints the arguments to put
    after your objects. Nothing is compiled. Only the arguments go to standard output.

    \b
    Example:
      armnn-deploy fix-link build/*.a acl/libarm_compute-static.a --out registrars
    """
    from armnn_deploy.audit.link_fix import fix_link
    from armnn_deploy.base.text import one_line, printable

    fix = fix_link(archives, out, backends)
    for verb, registrars in (("Took", fix.registrars), ("Left out a second", fix.repeats)):
        for each in registrars:
            ids = ", ".join(each.backends) or "an id that could not be read"
            say(printable(f"{verb} registrar of {ids}: {each.member.label}"))
    if fix.cures_pthread:
        say("The objects were built for a glibc older than 2.34, so libpthread is kept whole.")
    for warning in fix.warnings:
        say(one_line(f"warning: {warning}"))
    say(f"Wrote {fix.archive}. Link with these arguments after your own objects:")
    click.echo(shlex.join(fix.arguments))
