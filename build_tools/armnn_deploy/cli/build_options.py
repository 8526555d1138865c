"""The options of `build` and `export`, in groups."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from armnn_deploy.cli.model_options import input_shape_option
from armnn_deploy.cli.options import comma_separated, sources_option
from armnn_deploy.link.choices import LinkMode
from armnn_deploy.target.backends import BUILT_IN

_Function = Callable[..., Any]
_Decorator = Callable[[_Function], _Function]

Given = dict[str, Any]
"""The options of a group that were really given, so that they can override the project file."""


def option_group(name: str, title: str, *options: _Decorator) -> _Decorator:
    """Options with a heading in --help, which reach the command as the one argument `name`."""

    def decorate(command: _Function) -> _Function:
        @functools.wraps(command)
        def gathering(**values: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            own = {each.name: values.pop(each.name) for each in members}
            given = {key: own[key] for key in own if source(key) is not ParameterSource.DEFAULT}
            return command(**values, **{name: given})

        function: Any = gathering
        for option in reversed(options):
            function = option(function)
        members = function.__click_params__[-len(options) :]
        for member in members:
            member.heading = title
        return gathering

    return decorate


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if record := option.get_help_record(ctx):
                sections.setdefault(getattr(option, "heading", "Options"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _complete_backends(_ctx: click.Context, _param: click.Parameter, start: str) -> Sequence[str]:
    done, comma, last = start.rpartition(",")
    return [f"{done}{comma}{each.id}" for each in BUILT_IN if each.id.startswith(last)]


backends_option = click.option(
    "--backends",
    metavar="A,B",
    callback=comma_separated,
    shell_complete=_complete_backends,
    help="Default: CpuAcc,CpuRef.",
)
stock_kernels_option = click.option(
    "--stock-kernels", is_flag=True, help="Use ACL's own kernels on armv7."
)

link_options = option_group(
    "link",
    "Link",
    click.option(
        "--shared/--static",
        default=False,
        help="Arm NN's libraries beside the program, or one file (the default).",
    ),
    backends_option,
    click.option(
        "--link",
        "mode",
        type=click.Choice([mode.value for mode in LinkMode], case_sensitive=False),
        default=LinkMode.SELECTIVE.value,
        callback=lambda _ctx, _param, mode: LinkMode(mode),
        help="The other two use no stubs, and are there for comparison.",
    ),
    stock_kernels_option,
)

model_options = option_group(
    "models",
    "Models",
    click.option(
        "--model",
        "files",
        type=click.Path(path_type=Path),
        multiple=True,
        help="Check this TFLite model, and link only what it needs. Repeatable.",
    ),
    input_shape_option,
    click.option("--prune/--no-prune", default=True, help="With --model. Default: prune."),
    click.option(
        "--keep-operators",
        metavar="ADD,TANH",
        callback=comma_separated,
        help="Further TFLite operators that pruning must keep.",
    ),
    click.option("--embed-model", "embed", is_flag=True, help="Put the models inside the program."),
    click.option(
        "--allow-failing-models",
        "allow_failing",
        is_flag=True,
        help="Ship a model that fails its check.",
    ),
)

armnn_root_option = click.option(
    "--armnn-root",
    "armnn_roots",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    multiple=True,
    help="Use the archives and headers under this folder, and build no library. Repeatable.",
)


def library_options(*further: _Decorator) -> _Decorator:
    """The fields of `LibraryChoices`."""
    return option_group(
        "libraries",
        "Libraries and tools",
        *further,
        sources_option,
        click.option(
            "--locked", is_flag=True, help="Fail if the project's lock file does not hold."
        ),
        click.option(
            "--install-tools", is_flag=True, help="Install missing system packages through apt."
        ),
    )
