"""The models of a build: read, checked, and held to their verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from armnn_deploy.base.errors import DeployError, InputError, suggest
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.model.graph import Shape
from armnn_deploy.model.model import Model, read_model


def read_models(paths: Sequence[Path], input_shapes: Mapping[str, Shape]) -> list[Model]:
    """Needs no library, so whatever is wrong here is said before any is built."""
    distinct = {path.resolve(): path for path in paths}.values()
    models = [read_model(path, {}, input_shapes) for path in distinct]
    inputs = {name for model in models for name in model.input_names}
    for name in sorted(input_shapes.keys() - inputs):
        hint = suggest(name, inputs) if inputs else "Name a model with --model."
        raise InputError(f"no model has an input named {name}", hint)
    names = [model.name for model in models]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two models are named {name}", "Rename one of the files.")
    return models


def require_passed(model: CheckedModel) -> None:
    if not model.ok:
        errors = [each.message for each in model.findings if each.severity is Severity.ERROR]
        raise DeployError(
            "\n  ".join([f"{model.name} fails its check: {model.verdict}", *errors]),
            "`armnn-deploy check` has the details and the fixes. "
            "--allow-failing-models ships it anyway.",
        )


def model_findings(model: CheckedModel) -> list[Finding]:
    """What the user should know of a model that is shipped. Its errors have been accepted."""
    return [
        replace(finding, severity=Severity.WARNING, message=f"{model.name}: {finding.message}")
        for finding in model.findings
        if finding.severity is not Severity.NOTE
    ]
