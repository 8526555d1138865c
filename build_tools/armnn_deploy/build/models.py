"""The models of a build: read, checked, and held to their verdicts."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from armnn_deploy.base.errors import DeployError, InputError, suggest
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.build.request import ModelChoices
from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.check.checking import check_as_it_is, stored_check
from armnn_deploy.check.user_inputs import SCALING, with_samples
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.model import Model, read_model
from armnn_deploy.target.board import Board


def read_models(
    wanted: ModelChoices, own_operators: Collection[str], *, install_tools: bool = False
) -> list[Model]:
    """Needs no library, so whatever is wrong here is said before any is built."""
    distinct, input_shapes = {it.resolve(): it for it in wanted.models}, wanted.input_shapes
    models = [
        read_model(path, {}, input_shapes, own_operators, install_tools=install_tools)
        for path in distinct.values()
    ]
    inputs = {name for model in models for name in model.input_names}
    for name in sorted(input_shapes.keys() - inputs):
        hint = suggest(name, inputs) if inputs else "Name a model with --model."
        raise InputError(f"no model has an input named {name}", hint)
    names = [model.name for model in models]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two models are named {name}", "Rename one of the files.")
    require_known(wanted, names)
    return [
        with_samples(model, wanted.samples.get(model.name, ()), wanted.range_of(model.name))
        for model in models
    ]


def require_known(wanted: ModelChoices, names: Sequence[str]) -> None:
    for name in sorted({*wanted.samples, *wanted.input_ranges} - {"", *names}):
        hint = suggest(name, names) if names else "Name a model with --model, or in `models`."
        raise InputError(
            f"samples or a range are given for {name}, but no model has that name",
            f"A model's name is that of its file, without the suffix. {hint}",
        )


def checked_for_shipping(model: Model, runner: Runner, board: Board) -> CheckedModel:
    """On the backends in their order, and in the usual one too, which many applications ask for."""
    checked, usual = stored_check(model, runner, board), tuple(sorted(runner.backends))
    if checked.needs and checked.backends != usual and not checked.kernels:
        other = stored_check(model, replace(runner, backends=usual), board)
        if other.ok and other.needs and other.content == checked.content:
            placement = {**other.placement, **checked.placement}
            return replace(checked, placement=placement, needs=checked.needs | other.needs)
    return checked


def parser_form(model: Model, runner: Runner, board: Board) -> CheckedModel | None:
    """An LSTM model in Arm NN alone, for programs that give the user's file to Arm NN's parser."""
    if not (model.suits_armnn and model.graph.stateful_operators):
        return None
    checked = stored_check(model, runner, board, check_as_it_is)
    return checked if checked.ok else None


def restarts(model: CheckedModel) -> Finding:
    return Finding(
        "state-not-kept",
        Severity.WARNING,
        f"{model.name}: only models/{model.name}.tflite carries the state from one inference to "
        "the next, as LiteRT does. Your own file runs too, in Arm NN alone, but starts anew.",
        "Ship that file. In an application, load it with armnn_deploy::Model.",
    )


def require_passed(model: CheckedModel, hint: str = "", *, may_fail: bool = False) -> None:
    """Even one that `may_fail` needs a file to ship."""
    if model.ok or (may_fail and model.content):
        return
    errors = [each for each in model.findings if each.severity is Severity.ERROR]
    if not model.content:
        hint = " ".join(dict.fromkeys(each.fix for each in errors))
    messages = (each.message for each in errors)
    raise DeployError(
        "\n  ".join([f"{model.name} fails its check: {model.verdict}", *messages]),
        hint
        or "`armnn-deploy check` has the details and the fixes. "
        "--allow-failing-models ships it anyway.",
    )


def model_findings(model: CheckedModel) -> list[Finding]:
    """What the user should know of a model that is shipped. Its errors have been accepted."""
    return [
        replace(
            finding,
            severity=Severity.WARNING if finding.severity is Severity.ERROR else finding.severity,
            message=f"{model.name}: {finding.message}",
        )
        for finding in model.findings
        if finding.severity is not Severity.NOTE or finding.rule == SCALING
    ]
