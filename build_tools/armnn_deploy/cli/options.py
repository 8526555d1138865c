"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

_Command = TypeVar("_Command", bound=Callable[..., Any])


def complete_board(
    _ctx: click.Context, _param: click.Parameter, start: str
) -> list[CompletionItem]:
    from armnn_deploy.target.board import shipped_boards

    names = [CompletionItem(name) for name in shipped_boards() if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def target_option(*, required: bool = True) -> Callable[[_Command], _Command]:
    """`--target`, passed on as `board`: a `Board`, or None where it is optional and absent."""

    def load(_ctx: click.Context, _param: click.Parameter, target: str | None) -> object:
        from armnn_deploy.target.board import load_board

        return None if target is None else load_board(target)

    return click.option(
        "--target",
        "board",
        metavar="BOARD",
        required=required,
        callback=load,
        shell_complete=complete_board,
        help="A shipped board's name, or the path of a board file.",
    )


def comma_separated(
    _ctx: click.Context, _param: click.Parameter, text: str | None
) -> tuple[str, ...]:
    """A callback that turns "A, B" into ("A", "B"), without repeats."""
    words = (word.strip() for word in (text or "").split(","))
    return tuple(dict.fromkeys(word for word in words if word))


sources_option = click.option(
    "--sources",
    "source_folders",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    envvar="ARMNN_DEPLOY_SOURCES",
    help="A folder that `fetch` filled, to look in before downloading.",
)
