"""What can be said about an ONNX model: its loose dimensions, and what has no conversion."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.model import onnx_file
from armnn_deploy.model.formats import Format
from armnn_deploy.model.graph import Shape, shape_text, some
from armnn_deploy.model.inspection_report import Inspection, TensorSpec
from armnn_deploy.model.onnx_source import input_sizes

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_CONVERTED = Finding(
    "onnx-model",
    Severity.NOTE,
    "`check` and `build` convert it to TFLite, and hold that to ONNX Runtime.",
    "",
)


def inspect_onnx(path: Path, input_shapes: Mapping[str, Shape]) -> Inspection:
    model = onnx_file.load(path)
    if input_shapes:
        input_sizes.require_fit([*map(onnx_file.spec, onnx_file.real_inputs(model))], input_shapes)
        onnx_file.set_input_shapes(model, input_shapes)
    values, problems = onnx_file.inferred(model)
    specs = {name: onnx_file.spec(value) for name, value in values.items()}
    inputs = tuple(map(onnx_file.spec, onnx_file.real_inputs(model)))
    findings = (
        *_dimensions(model, inputs, specs),
        *(Finding("shape-conflict", Severity.ERROR, line, "Export it again.") for line in problems),
        *_custom_operators(model),
        *_unconvertible(path, input_shapes),
        _CONVERTED,
    )
    outputs = tuple(specs[value.name] for value in model.graph.output)
    names = tuple(node.op_type for node in model.graph.node)
    return Inspection.of(path.stem, Format.ONNX, inputs, outputs, names, findings)


def _unconvertible(path: Path, input_shapes: Mapping[str, Shape]) -> list[Finding]:
    """As warnings: the file may be meant for another runtime."""
    # Without ONNX Runtime, the weights or a conversion, all the rest can still be said.
    with suppress(Exception):
        from armnn_deploy.model.onnx_source.onnx_reading import read_onnx

        *_, findings = read_onnx(path, input_shapes, {})
        lacking = (it for it in findings if it.rule.startswith("unsupported"))
        return [replace(it, severity=Severity.WARNING) for it in lacking]
    return []


def _fix(inputs: tuple[TensorSpec, ...], name: str) -> str:
    """`name` is that of an input, or of a tensor that may follow from any."""
    sized = [it for it in input_sizes.sized(inputs, {}) if it.name == name]
    if not sized:
        return "Export it so that this size follows from the shapes of the inputs."
    if input_sizes.fixed_shapes(sized):
        return (
            f"`check` and `build` take it as {shape_text(sized[0].shape)}; --input-shape sets it."
        )
    return f"Pass {input_sizes.shape_option(sized[0])}, or export with fixed sizes."


def _loose_axes(spec: TensorSpec, *, may_be_empty: bool) -> dict[int, int | str]:
    return {
        axis: size
        for axis, size in enumerate(spec.shape)
        if isinstance(size, str) or size < (0 if may_be_empty else 1)
    }


def _dimensions(
    model: Any, inputs: tuple[TensorSpec, ...], specs: Mapping[str, TensorSpec]
) -> Iterator[Finding]:
    """Each loose dimension at the tensor where it starts, with the tensors that inherit it."""
    starts: dict[str, int | None] = {
        spec.name: None for spec in inputs if _loose_axes(spec, may_be_empty=False)
    }
    origins = {name: {name} for name in starts}
    heirs = defaultdict(list)
    for index, node in enumerate(model.graph.node):
        inherited = {origin for name in onnx_file.reads(node) for origin in origins.get(name, ())}
        for name in node.output:
            # An empty constant stands for an absent optional input.
            loose = name in specs and _loose_axes(specs[name], may_be_empty=not node.input)
            origins[name] = inherited
            if loose and not inherited:
                starts[name], origins[name] = index, {name}
            for origin in inherited if loose else ():
                heirs[origin].append(f"'{name}'")

    for name, producer in starts.items():
        spec = specs[name]
        axes = _loose_axes(spec, may_be_empty=False)
        subject = f"Input '{name}'"
        if producer is not None:
            subject = f"Tensor '{name}', from operator {producer} "
            subject += f"({model.graph.node[producer].op_type}),"
        message = (
            f"{subject} has shape {shape_text(spec.shape)}: {input_sizes.axes_in_words(axes)}."
        )
        if heirs[name]:
            message += f" This spreads to {some(heirs[name], 3)}."
        fix = _fix(inputs, name)
        if all(isinstance(size, str) for size in axes.values()):
            yield Finding("open-dimension", Severity.WARNING, message, fix, producer, name)
        else:
            yield Finding("bad-dimension", Severity.ERROR, message, fix, producer, name)


def _custom_operators(model: Any) -> Iterator[Finding]:
    found = defaultdict(list)
    for index, node in enumerate(model.graph.node):
        if node.domain not in _STANDARD_DOMAINS:
            found[f"{node.domain}.{node.op_type}"].append(index)
    for name, indexes in found.items():
        yield Finding(
            "custom-operator",
            Severity.WARNING,
            f"{name} (operator {some(indexes)}) is not standard ONNX, so converters may lack it.",
            "Export without runtime-specific optimisations.",
            indexes[0],
        )
