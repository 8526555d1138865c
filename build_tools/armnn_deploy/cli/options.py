"""Options that several commands share."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from armnn_deploy.base.units import parse_size

_Command = TypeVar("_Command", bound=Callable[..., Any])

_NUMBER = r"[-+]?(?:\d{1,12}(?:\.\d+)?|\.\d+)"

PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

model_argument = click.argument("model", type=PATH)


def complete_board(_ctx: object, _param: object, start: str) -> list[CompletionItem]:
    from armnn_deploy.target.board import named_targets

    names = [CompletionItem(name) for name in named_targets() if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def _board(_ctx: click.Context, _param: click.Parameter, target: str | None) -> object:
    from armnn_deploy.target.board import load_board

    return None if target is None else load_board(target)


target_option = click.option(
    "--target",
    "board",
    metavar="BOARD",
    callback=_board,
    shell_complete=complete_board,
    help="A shipped board's name, or the path of a board file.",
)


def comma_separated(_ctx: object, _param: object, text: str | None) -> tuple[str, ...]:
    """A callback that turns "A, B" into ("A", "B"), without repeats."""
    words = (word.strip() for word in (text or "").split(","))
    return tuple(dict.fromkeys(word for word in words if word))


def parse_bytes(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


def debug_file_options(command: _Command) -> _Command:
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


def _shapes(_ctx: object, _param: object, given: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for text in given:
        name, equals, sizes = text.rpartition("=")
        words = re.split(r"\s*[,xX]\s*", sizes.strip(" []()").rstrip(","))
        if not equals or not all(re.fullmatch("0*[1-9][0-9]{0,8}", word) for word in words):
            raise click.BadParameter(f"{text!r} is not NAME=1,96,96,3 with sizes of 1 or more")
        shape = tuple(map(int, words))
        if shapes.setdefault(name.strip(), shape) != shape:
            raise click.BadParameter(f"{name} is given two shapes")
    return shapes


input_shape_option = partial(
    click.option,
    "--input-shape",
    "input_shapes",
    metavar="NAME=1,96,96,3",
    multiple=True,
    callback=_shapes,
    help="Fix the open dimensions of an input. Once for each.",
)


def _ranges(_ctx: object, _param: object, given: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
    ranges: dict[str, tuple[float, ...]] = {}
    for text in given:
        name, _, ends = text.rpartition("=")
        found = re.fullmatch(rf"[\s\[(]*({_NUMBER})\s*(?:,|\.\.)\s*({_NUMBER})[\s\])]*", ends)
        if not found:
            raise click.BadParameter(f"{text!r} is not LOW,HIGH, such as -1,1 or NAME=0,255")
        ranges[name.strip()] = tuple(map(float, found.groups()))
    return ranges


input_range_option = partial(
    click.option,
    "--input-range",
    "input_ranges",
    metavar="[NAME=]LOW,HIGH",
    multiple=True,
    callback=_ranges,
    help="The values of black and white, or of a sound's extremes, for the model NAME or for all.",
)


def format_option(*formats: str) -> Callable[[_Command], _Command]:
    choices = click.Choice(["text", *formats], case_sensitive=False)
    return click.option("--format", "style", type=choices, default="text", show_default=True)
