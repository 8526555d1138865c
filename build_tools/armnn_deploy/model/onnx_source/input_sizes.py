"""The fixed shape of each input of an ONNX model, from the file and from `--input-shape`."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.model.graph import Shape, shape_text
from armnn_deploy.model.inspection_report import TensorSpec
from armnn_deploy.model.shapes import check_shape

UNNAMED = "?"


def require_fit(inputs: Sequence[TensorSpec], given: Mapping[str, Shape]) -> None:
    declared = {it.name: tuple(n if isinstance(n, int) else -1 for n in it.shape) for it in inputs}
    for name, shape in given.items():
        check_shape(name, shape, declared)


def _is_open(size: int | str) -> bool:
    return isinstance(size, str) or size < 1


def _is_symbol(size: int | str) -> bool:
    return isinstance(size, str) and size != UNNAMED


def _batch_axes(spec: TensorSpec) -> list[int]:
    """Recurrent models put it second, and then say so."""
    named = [axis for axis, size in enumerate(spec.shape) if "batch" in str(size).lower()]
    return [axis for axis in named or range(len(spec.shape))[:1] if _is_open(spec.shape[axis])]


def sized(inputs: Sequence[TensorSpec], given: Mapping[str, Shape]) -> list[TensorSpec]:
    """A symbol has one size in all inputs, and an open batch is otherwise 1. The rest stay open."""
    symbols = {it.shape[axis]: 1 for it in inputs for axis in _batch_axes(it)}
    for spec in inputs:
        symbols |= zip(spec.shape, given.get(spec.name, ()), strict=False)

    def size(spec: TensorSpec, axis: int) -> int | str:
        stored = spec.shape[axis]
        if _is_symbol(stored):
            return symbols.get(stored, stored)
        return 1 if axis in _batch_axes(spec) else stored

    return [
        replace(it, shape=given.get(it.name) or tuple(size(it, n) for n in range(len(it.shape))))
        for it in inputs
    ]


def fixed_shapes(inputs: Sequence[TensorSpec]) -> dict[str, Shape]:
    closed = (it for it in inputs if not any(map(_is_open, it.shape)))
    return {it.name: tuple(map(int, it.shape)) for it in closed}


def shape_option(spec: TensorSpec) -> str:
    sizes = ("N" if _is_open(size) else str(size) for size in spec.shape)
    return shlex.join(["--input-shape", f"{spec.name}={','.join(sizes)}"])


def axes_in_words(axes: Mapping[int, int | str]) -> str:
    def said(size: int | str) -> str:
        return "unknown" if size == UNNAMED else f"the symbol {size!r}" if _is_symbol(size) else ""

    return ", ".join(f"axis {axis} is {said(size) or size}" for axis, size in axes.items())


def open_dimensions(
    stored: Sequence[TensorSpec], inputs: Sequence[TensorSpec]
) -> Iterator[Finding]:
    """`inputs` are the `stored` ones, once they are `sized`."""
    for was, spec in zip(stored, inputs, strict=True):
        if axes := {axis: size for axis, size in enumerate(spec.shape) if _is_open(size)}:
            yield Finding(
                "open-dimension",
                Severity.ERROR,
                f"Input '{spec.name}' has open dimensions, {shape_text(was.shape)}: "
                f"{axes_in_words(axes)}. Arm NN needs sizes.",
                f"Pass {shape_option(spec)}, or export with fixed sizes.",
                tensor=spec.name,
            )
