"""Options of the commands that read binaries."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])

_UNITS = {"": 1, "k": 1000, "m": 1000**2, "g": 1000**3, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}

PATH = click.Path(path_type=Path)


def parse_bytes(text: str) -> int:
    found = re.fullmatch(
        r"(\d{1,15}(?:\.\d+)?) ?([kmg]i?)?b?", re.sub(r"[,_](?=\d{3})", "", text.strip().lower())
    )
    if not found:
        raise click.BadParameter(f"{text} is not a size such as 2750000, 800k, 2.5MB or 4MiB")
    return round(float(found[1]) * _UNITS[found[2] or ""])


def companion_options(command: _Command) -> _Command:
    """`--map` and `--debug-file`, passed on as `link_map` and `debug_file`."""
    link_map = click.option(
        "--map", "link_map", type=PATH, help="The link map.  [default: FILE.map, if it fits]"
    )
    debug_file = click.option(
        "--debug-file",
        type=PATH,
        help="The file with the symbols.  [default: FILE.debug, if it fits]",
    )
    return link_map(debug_file(command))
