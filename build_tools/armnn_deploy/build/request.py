"""What `build` is asked for. A field takes the option of its name, or else the project's key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.build.release_files import release_files
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import LinkChoices, link_choices
from armnn_deploy.target.application import Application
from armnn_deploy.target.project import Project
from armnn_deploy.target.settings_file import picked


@dataclass(frozen=True)
class ModelChoices:
    models: tuple[Path, ...] = ()
    input_shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    samples: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    input_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Like `samples`, by the name of the model. "" stands for all models."""
    prune: bool = True
    keep_operators: tuple[str, ...] = ()
    embed_models: bool = False
    allow_failing_models: bool = False

    def range_of(self, model: str) -> tuple[float, float] | None:
        return self.input_ranges.get(model) or self.input_ranges.get("")

    @property
    def files(self) -> list[Path]:
        return [*self.models, *(path for paths in self.samples.values() for path in paths)]


@dataclass(frozen=True)
class BuildRequest:
    environment: Environment
    out: Path
    application: Application | None
    """The project's, for this board. Without one, the bundled runner is the program."""
    link_choices: LinkChoices
    model_choices: ModelChoices
    max_size: int | None = None
    package: bool = False
    release_files: Mapping[str, Path] = field(default_factory=dict)
    """The project's own, by their names in the tarball."""


def make_request(environment: Environment, out: Path, options: Mapping[str, Any]) -> BuildRequest:
    project = environment.project
    if options.get("debug") and options.get("package"):
        raise InputError("--debug makes no program to release", "Leave out --debug or --package.")
    parts = {
        "environment": environment,
        "out": out,
        "link_choices": link_choices(environment, project, options),
        "model_choices": model_choices(project, options),
        "application": project.application(environment.board) if project else None,
        "release_files": release_files(environment, out) if options.get("package") else {},
    }
    return picked(BuildRequest, {**dict(project.settings if project else ()), **options, **parts})


def model_choices(project: Project | None, options: Mapping[str, Any]) -> ModelChoices:
    values = {**dict(project.settings if project else ()), "input_shapes": {}, **options}
    if project and "models" not in options:
        values["models"] = project.models()
        values["input_shapes"] = project.settings.input_shapes | values["input_shapes"]
    if not values.get("models") and options.keys() & {"embed_models", "keep_operators"}:
        raise InputError("--embed-model and --keep-operators need a --model")
    samples, ranges = project.samples_for(options.get("models")) if project else ({}, {})
    given_ranges = options.get("input_ranges", {})
    values["samples"] = samples | options.get("samples", {})
    values["input_ranges"] = given_ranges if "" in given_ranges else ranges | given_ranges
    return picked(ModelChoices, values)
