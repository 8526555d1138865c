"""What can be said about an ONNX model: its loose dimensions, and what other tools trip over."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.model import onnx_file
from armnn_deploy.model.formats import ONNX_TO_TFLITE, Format
from armnn_deploy.model.graph import Shape, shape_text, some
from armnn_deploy.model.inspection_report import Inspection, TensorSpec
from armnn_deploy.model.shapes import check_shape

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_EXPORT_FIXED = "Export with fixed sizes, or fix them in the conversion: onnx2tf -ois NAME:SIZES."


def inspect_onnx(path: Path, input_shapes: Mapping[str, Shape]) -> Inspection:
    model = onnx_file.load(path, with_weights=False)
    if input_shapes:
        declared = {
            spec.name: tuple(size if isinstance(size, int) else -1 for size in spec.shape)
            for spec in map(onnx_file.spec, onnx_file.real_inputs(model))
        }
        for name, shape in input_shapes.items():
            check_shape(name, shape, declared)
        onnx_file.set_input_shapes(model, input_shapes)
    values, problems = onnx_file.inferred(model)
    specs = {name: onnx_file.spec(value) for name, value in values.items()}
    inputs = tuple(map(onnx_file.spec, onnx_file.real_inputs(model)))
    findings = (
        *_dimensions(model, inputs, specs),
        *(Finding("shape-conflict", Severity.ERROR, line, "Export it again.") for line in problems),
        *_custom_operators(model),
        Finding("onnx-model", Severity.NOTE, "`check` and `build` take TFLite.", ONNX_TO_TFLITE),
    )
    outputs = tuple(specs[value.name] for value in model.graph.output)
    names = tuple(node.op_type for node in model.graph.node)
    return Inspection.of(path.stem, Format.ONNX, inputs, outputs, names, findings)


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
        listed = ", ".join(
            f"axis {axis} is {f'the symbol {size!r}' if isinstance(size, str) else size}"
            for axis, size in axes.items()
        ).replace("the symbol '?'", "unknown")
        message = f"{subject} has shape {shape_text(spec.shape)}: {listed}."
        if heirs[name]:
            message += f" This spreads to {some(heirs[name], 3)}."
        if all(isinstance(size, str) for size in axes.values()):
            yield Finding(
                "open-dimension", Severity.WARNING, message, _EXPORT_FIXED, producer, name
            )
        else:
            yield Finding("bad-dimension", Severity.ERROR, message, _EXPORT_FIXED, producer, name)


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
