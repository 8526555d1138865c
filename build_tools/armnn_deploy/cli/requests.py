"""From the options and the project file to a request. An option overrides the file."""

from dataclasses import replace
from pathlib import Path

import click

from armnn_deploy.base.errors import InputError
from armnn_deploy.build.request import BuildRequest, LibraryChoices, ModelChoices
from armnn_deploy.cli.build_options import Given
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.target.backends import BUILT_IN, Backend, choose_backends
from armnn_deploy.target.board import Board
from armnn_deploy.target.project import Project


def make_request(
    board: Board, out: Path, project: Project | None, link: Given, models: Given, libraries: Given
) -> BuildRequest:
    if project and "armnn_roots" not in libraries:
        libraries = {**libraries, "armnn_roots": project.armnn_roots(board)}
    library_choices = LibraryChoices(**libraries)
    names = link.get("backends") or (project.settings.backends if project else ())
    backends = _backends(names, project, from_archives=bool(library_choices.armnn_roots))
    return BuildRequest(
        board,
        out,
        LinkChoices(**{**link, "backends": backends}),
        backends_named=bool(names),
        models=_models(project, models),
        libraries=library_choices,
        project=project,
        application=project.application(board) if project else None,
        max_size=project.settings.max_size if project else None,
    )


def _backends(
    names: tuple[str, ...], project: Project | None, *, from_archives: bool
) -> tuple[Backend, ...]:
    known = [*(project.own_backends() if project else ()), *BUILT_IN]
    if from_archives:
        # Which others there are is known only once the archives have been read.
        taken = {backend.id.casefold() for backend in known}
        known += [Backend(name) for name in names if name.casefold() not in taken]
    try:
        return choose_backends(names, known)
    except InputError as error:
        if project and names == project.settings.backends:
            raise InputError(f"{project.file}: backends: {error.message}", error.hint) from error
        raise


def _models(project: Project | None, given: Given) -> ModelChoices:
    choices = ModelChoices()
    if project:
        settings, replaced = project.settings, "files" in given
        choices = ModelChoices(
            files=() if replaced else project.models(),
            input_shapes={} if replaced else settings.input_shapes,
            prune=settings.prune,
            keep_operators=settings.keep_operators,
            embed=settings.embed_models,
        )
    shapes = choices.input_shapes | given.get("input_shapes", {})
    choices = replace(choices, **{**given, "input_shapes": shapes})
    if not choices.files and given.keys() & {"embed", "keep_operators"}:
        raise click.UsageError("--embed-model and --keep-operators need a --model.")
    return choices
