"""Options of the commands that read a model."""

import re
from pathlib import Path

import click

model_argument = click.argument("model", type=click.Path(path_type=Path))


def _shapes(
    _ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]
) -> dict[str, tuple[int, ...]]:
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


input_shape_option = click.option(
    "--input-shape",
    "input_shapes",
    metavar="NAME=1,96,96,3",
    multiple=True,
    callback=_shapes,
    help="Fix the open dimensions of an input. Once for each.",
)
