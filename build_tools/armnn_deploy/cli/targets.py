"""Which boards a command is about, where --target may be left to the project file."""

import click

from armnn_deploy.target.board import Board
from armnn_deploy.target.project import find_project


def boards_meant(target: Board | None) -> list[Board]:
    if target:
        return [target]
    project = find_project()
    if boards := project and project.boards():
        return boards
    raise click.UsageError("Missing option '--target', and no project file lists `boards`.")


def board_meant(target: Board | None) -> Board:
    board, *others = boards_meant(target)
    if others:
        raise click.UsageError("The project has several boards: choose one with --target.")
    return board
