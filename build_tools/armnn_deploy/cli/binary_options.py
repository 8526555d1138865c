"""Options of the commands that read binaries."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from armnn_deploy.base.units import parse_size

_Command = TypeVar("_Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)


def parse_bytes(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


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
