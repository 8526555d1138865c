import re
import sys
from pathlib import Path

import click

from armnn_deploy.cli.options import PATH, debug_file_options, format_option, parse_bytes

_LEVELS = ("library", "member", "section", "symbol")


@click.command("size")
@click.argument("file", type=PATH)
@click.option("--baseline", metavar="OLD", type=PATH, help="Show what changed since this file.")
@click.option(
    "--max-growth",
    metavar="BYTES|N%",
    help="Exit with 1 if the file grew by more since the baseline, such as 20k or 1%.",
)
@click.option(
    "--by",
    "levels",
    type=click.Choice(_LEVELS, case_sensitive=False),
    multiple=True,
    default=_LEVELS,
    help="Show only this table. May be repeated.",
)
@click.option(
    "--top",
    type=click.IntRange(min=0),
    default=12,
    show_default=True,
    help="Rows in each table; 0 for all. JSON always has all.",
)
@debug_file_options
@format_option("json", "markdown")
def command(
    file: Path,
    baseline: Path | None,
    max_growth: str | None,
    levels: tuple[str, ...],
    top: int,
    link_map: Path | None,
    debug_file: Path | None,
    style: str,
) -> None:
    """Show where a file's bytes go. Each table adds up to the size of the file.

    \b
    Example:
      armnn-deploy size my-app --baseline last-release/my-app --max-growth 1%
    """
    from armnn_deploy.audit.size_report import size_json, size_markdown, size_text
    from armnn_deploy.audit.size_result import Growth, size_of
    from armnn_deploy.elf.linked import DebugFiles

    growth = None
    if max_growth is not None:
        if baseline is None:
            raise click.UsageError("--max-growth needs --baseline")
        percentage = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?%", max_growth.strip())
        amount = float(percentage[1]) if percentage else parse_bytes(max_growth)
        growth = Growth(amount, is_percentage=bool(percentage))
    result = size_of(file, DebugFiles(debug_file, link_map), baseline, growth)
    if style == "json":
        click.echo(size_json(result, levels), nl=False)
    else:
        render = size_text if style == "text" else size_markdown
        click.echo(render(result, levels, top), nl=False)
    sys.exit(1 if result.findings else 0)
