"""The options of the commands that build against Arm NN.

Each has the name of the field that takes it, in `Environment`, `LinkChoices` or `build/request.py`.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from armnn_deploy.cli.options import (
    PATH,
    comma_separated,
    input_range_option,
    input_shape_option,
    model_argument,
    target_option,
)
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices, LinkMode, link_choices
from armnn_deploy.target.backends import BUILT_IN
from armnn_deploy.target.board import Board
from armnn_deploy.target.project import Project, find_project, load_project
from armnn_deploy.target.settings_file import picked

if TYPE_CHECKING:
    from armnn_deploy.model.model import Model

_Decorator = Callable[[Any], Any]


class _Grouped(click.Option):
    def __init__(self, *arguments: Any, heading: str, **others: Any) -> None:
        super().__init__(*arguments, **others)
        self.heading = heading


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if record := option.get_help_record(ctx):
                sections.setdefault(getattr(option, "heading", "Options"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _together(*options: _Decorator) -> _Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _complete_backends(_ctx: click.Context, _param: click.Parameter, start: str) -> Sequence[str]:
    done, comma, last = start.rpartition(",")
    return [f"{done}{comma}{each.id}" for each in BUILT_IN if each.id.startswith(last)]


def _samples(_ctx: object, _param: object, given: tuple[str, ...]) -> dict[str, tuple[Path, ...]]:
    samples: dict[str, tuple[Path, ...]] = {}
    for text in given:
        name, _, file = text.partition("=")
        if not name.strip() or not file:
            raise click.BadParameter(f"{text!r} is not NAME=FILE, such as kws=yes.wav")
        path = Path(os.path.expanduser(file))  # noqa: PTH111 (a shell leaves a ~ after = alone)
        samples[name.strip()] = (*samples.get(name.strip(), ()), path)
    return samples


_link, _model, _library = (
    partial(click.option, cls=_Grouped, heading=heading)
    for heading in ("Link", "Models", "Libraries and tools")
)

environment_options = _together(
    target_option,
    click.option(
        "--project",
        "project_path",
        type=PATH,
        help="A project file, or its folder. Default: the nearest armnn-deploy.toml, if any.",
    ),
    _library(
        "--armnn-root",
        "armnn_roots",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        multiple=True,
        help="Use the archives and headers under this folder, and build no library. Repeatable.",
    ),
)

library_options = _together(
    _library(
        "--sources",
        "source_folders",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        multiple=True,
        envvar="ARMNN_DEPLOY_SOURCES",
        help="A folder that `fetch` filled, to look in before downloading.",
    ),
    _library("--locked", is_flag=True, help="Fail if the project's lock file does not hold."),
    _library("--install-tools", is_flag=True, help="Install what is missing, through apt or pip."),
)

backend_options = _together(
    _link(
        "--backends",
        metavar="A,B",
        callback=comma_separated,
        shell_complete=_complete_backends,
        help="Default: CpuAcc,CpuRef.",
    ),
    _link("--stock-kernels", is_flag=True, help="Use only ACL's own kernels, not the tuned ones."),
)

link_options = _together(
    _link(
        "--shared/--static",
        default=False,
        help="Arm NN's libraries beside the program, or one file (the default).",
    ),
    _link("--dynamic-libc", is_flag=True, help="Take libc from the board. All else stays static."),
    _link(
        "--link",
        "mode",
        type=click.Choice([mode.value for mode in LinkMode], case_sensitive=False),
        default=LinkMode.SELECTIVE.value,
        callback=lambda _ctx, _param, mode: LinkMode(mode),
        help="The other two use no stubs, and are there for comparison.",
    ),
)

model_options = _together(
    _model(
        "--model",
        "models",
        type=PATH,
        multiple=True,
        help="Check this TFLite or ONNX model, and link only what it needs. Repeatable.",
    ),
    input_shape_option(cls=_Grouped, heading="Models"),
    _model(
        "--samples",
        metavar="NAME=FILE",
        multiple=True,
        callback=_samples,
        help="Also check the model NAME on this file, as `check --input` does. Repeatable.",
    ),
    input_range_option(cls=_Grouped, heading="Models"),
    _model("--prune/--no-prune", default=True, help="With --model. Default: prune."),
    _model(
        "--keep-operators",
        metavar="ADD,TANH",
        callback=comma_separated,
        help="Further TFLite operators that pruning must keep.",
    ),
    _model(
        "--embed-model", "embed_models", is_flag=True, help="Put the models inside the program."
    ),
    _model("--allow-failing-models", is_flag=True, help="Ship a model that fails its check."),
)
single_model_options = _together(
    model_argument, environment_options, input_shape_option(), input_range_option(), backend_options
)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not just defaults, and so override the project file."""
    source = click.get_current_context().get_parameter_source
    return {name: it for name, it in options.items() if source(name) is not ParameterSource.DEFAULT}


def boards_meant(board: Board | None, project: Project | None = None) -> list[Board]:
    """The one that --target names, or else the project's."""
    if board:
        return [board]
    if boards := (project := project or find_project()) and project.boards():
        return boards
    raise click.UsageError("Missing option '--target', and no project file lists `boards`.")


def board_meant(board: Board | None, project: Project | None = None) -> Board:
    board, *others = boards_meant(board, project)
    if others:
        raise click.UsageError("The project has several boards: choose one with --target.")
    return board


def project_meant(options: Mapping[str, Any]) -> Project | None:
    return load_project(path) if (path := options["project_path"]) else find_project()


def environments(options: Mapping[str, Any], *, several: bool = False) -> list[Environment]:
    """One for each board that is meant. There must be just one, unless there may be `several`."""
    project, board = project_meant(options), options["board"]
    boards = boards_meant(board, project) if several else [board_meant(board, project)]
    return [picked(Environment, {**options, "project": project, "board": it}) for it in boards]


def model_meant(options: Mapping[str, Any]) -> tuple["Model", Environment, LinkChoices]:
    """The model of `check` or `bench`, and the Arm NN and backends that it would ship with."""
    from armnn_deploy.build.models import require_known
    from armnn_deploy.build.request import model_choices
    from armnn_deploy.check.user_inputs import with_samples
    from armnn_deploy.model.model import read_model

    (environment,), path = environments(options), options["model"]
    project = environment.project
    choices = link_choices(environment, project, options)
    wanted = model_choices(project, {"models": (path,), "input_ranges": options["input_ranges"]})
    require_known(wanted, [path.stem])
    shared_shapes = project.settings.input_shapes if project and project.has_model(path) else {}
    model = read_model(path, options["input_shapes"], shared_shapes, dict(choices.own_operators))
    files = [*options.get("input_files", ()), *wanted.samples.get(model.name, ())]
    return with_samples(model, files, wanted.range_of(model.name)), environment, choices
