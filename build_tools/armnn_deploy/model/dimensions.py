"""Dimensions that are open or below 1, each reported once: at the tensor where it starts."""

import shlex
from collections.abc import Iterator

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.model.graph import Graph, Tensor, shape_text, some


def shape_option(tensor: Tensor) -> str:
    declared = tensor.signature or tensor.shape
    sizes = [str(size) if size > 0 else "N" if axis else "1" for axis, size in enumerate(declared)]
    return shlex.join(["--input-shape", f"{tensor.name}={','.join(sizes)}"])


def _open_axes(tensor: Tensor) -> list[int]:
    """An open batch is normal, and is not among these."""
    return [axis for axis, size in enumerate(tensor.signature) if size < 0 and axis > 0]


def _is_bad(tensor: Tensor) -> bool:
    return any(size < 1 for size in tensor.shape)


def loose_dimensions(graph: Graph) -> Iterator[Finding]:
    computed = {*graph.inputs, *graph.producers}
    loose = {
        number: tensor
        for number, tensor in graph.used.items()
        if (_is_bad(tensor) or _open_axes(tensor)) and not tensor.varies
        # A constant may be empty: that is how the shape of a scalar is written.
        if number in computed or 0 not in tensor.shape
    }
    origins = {number: {number} for number in loose}
    for op in graph.operators:
        # SHAPE and its arithmetic carry an open dimension as a value, so follow every tensor.
        inherited = {origin for tensor in op.inputs for origin in origins.get(tensor, ())}
        for tensor in op.outputs:
            is_worse = _is_bad(graph.tensors[tensor]) and not any(
                _is_bad(loose[origin]) for origin in inherited
            )
            if inherited and not is_worse:
                origins[tensor] = inherited
    for number in loose:
        if number in origins[number]:
            heirs = [f"'{loose[n].name}'" for n in loose if n != number and number in origins[n]]
            yield _finding(graph, number, heirs)


def _finding(graph: Graph, number: int, heirs: list[str]) -> Finding:
    tensor, op = graph.tensors[number], graph.producers.get(number)
    is_input = number in graph.inputs
    message = f"{'Input' if is_input else 'Tensor'} '{tensor.name}'{f', from {op},' if op else ''}"
    stored = [size for axis, size in enumerate(tensor.shape) if axis in _open_axes(tensor)]
    rule, severity = "open-dimension", Severity.ERROR
    if _is_bad(tensor):
        rule = "bad-dimension"
        message += f" has shape {shape_text(tensor.shape)}, with a dimension below 1."
    elif is_input and max(stored, default=1) == 1:  # what exporters store for an unknown size
        message += f" has open dimensions, {shape_text(tensor.signature)}. Arm NN needs sizes."
    else:
        severity = Severity.WARNING
        message += f" has open dimensions, {shape_text(tensor.signature)}, "
        message += f"and is taken as {shape_text(tensor.shape)}."
    if heirs:
        message += f" This spreads to {some(heirs, 3)}."
    sources = [tensor] if is_input else [graph.tensors[n] for n in graph.inputs]
    fix = f"Pass {' '.join(map(shape_option, sources))}, or export with fixed sizes."
    return Finding(rule, severity, message, fix, op.number if op else None, tensor.name)
