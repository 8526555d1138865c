"""The samples of a check, chosen so that the model's outputs have something to say."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding
from armnn_deploy.check import tolerance
from armnn_deploy.model.folding import runnable
from armnn_deploy.model.generated_inputs import STYLES, drawn
from armnn_deploy.model.graph import Array, Graph, Values
from armnn_deploy.model.litert import LiteRt, RefusedError, no_reference
from armnn_deploy.model.rewrites.whole_model import without_idle_subgraphs

_TENSOR_LIMIT_MB = 1024


def joined(batches: Sequence[Values]) -> Values:
    return {tensor: np.concatenate([batch[tensor] for batch in batches]) for tensor in batches[0]}


def _liveliness(values: Array) -> float:
    """From 0, if all are alike or at the end of their range, to 1."""
    if values.dtype.kind == "f":
        alive = values[np.isfinite(values) & (np.abs(values) > 1e-6) & (np.abs(values) != 1)]
    elif values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype)
        alive = values[(values > limits.min) & (values < limits.max)]
    else:
        alive = values
    most = min(values.size, 256)
    return math.log1p(min(len(np.unique(alive)), most)) / math.log1p(most or 1)


def seeded_count(graph: Graph) -> int:
    """Emulation is slow; and a large model offers many values to compare in one sample."""
    is_small = graph.total_work < 50_000_000
    if graph.stateful_operators or (graph.others and is_small):
        return len(STYLES)  # each step of a stream builds on those before; branches need variety
    return 3 if is_small else 2 if graph.total_work < 200_000_000 else 1


def seeded(graph: Graph, reference: LiteRt) -> Values:
    return liveliest(graph, partial(drawn, graph), partial(reference.run, graph))


def liveliest(
    graph: Graph, draw: Callable[[int], Values], run: Callable[[Values], Mapping[Any, Array]]
) -> Values:
    """The liveliest of the styles. Raises RefusedError if the reference runs none of them."""
    scored, refusals = [], []
    for style in range(len(STYLES)):
        sample = draw(style)
        try:
            outputs = run(sample)
        except RefusedError as refusal:  # perhaps only an index out of range
            refusals.append(refusal)
            continue
        undefined = any(v.dtype.kind == "f" and not np.isfinite(v).all() for v in outputs.values())
        scored.append((undefined, -sum(map(_liveliness, outputs.values())), style, sample))
    if not scored:
        raise refusals[0]
    best = [sample for *_, sample in sorted(scored)]
    if graph.stateful_operators:  # a result that is no number would spoil all later steps
        defined = [sample for undefined, *_, sample in sorted(scored) if not undefined]
        best = (defined or best) * len(STYLES)
    return joined(best[: seeded_count(graph)])


def reference_values(
    graph: Graph,
    own_samples: Values | None,
    reference: LiteRt,
    original: Graph | None = None,
    observe: Callable[[Values], Values] = lambda _: {},
) -> tuple[Values, list[Finding]]:
    """Every tensor of every sample as LiteRT computes it, and why it may prove nothing.

    LiteRT runs the `original` that `graph` was folded from. What it has no kernel for, `observe`
    answers from the inputs.
    """
    varying = {number: tensor for number, tensor in graph.used.items() if tensor.varies}
    source = runnable(without_idle_subgraphs(original or graph))
    source = source.with_tensors(varying) if varying else source
    tapped = replace(source, outputs=graph.tapped().outputs)
    own = [drawn_like(source, own_samples) | own_samples] if own_samples else []

    def computed(batches: Sequence[Values]) -> Values:
        inputs = joined(batches)
        inputs |= observe(inputs)
        return inputs | reference.run(tapped, inputs)

    try:
        generated = seeded(source, reference)
        known = computed([generated])
    except RefusedError as refusal:
        return joined([*own, drawn(source)]), [no_reference(str(refusal))]
    try:
        known = computed([*own, generated]) if own else known
    except RefusedError as refusal:
        raise InputError(
            f"LiteRT runs the model, but not on the given input: {refusal}",
            "Check its values: an index may be out of range.",
        ) from refusal
    known = tolerance.without_padding(graph, known)
    return known, never_finite(graph, known)


def never_finite(graph: Graph, known: Values, reference: str = "LiteRT") -> list[Finding]:
    return [
        no_reference(f"output '{graph.tensors[n].name}' is never a finite number", reference)
        for n in graph.outputs
        if known[n].size and not np.isfinite(known[n]).any()
    ]


def drawn_like(graph: Graph, values: Values) -> Values:
    """Generated inputs, of as many samples as `values` has."""
    return joined([drawn(graph)] * len(next(iter(values.values()), [None])))


def refuse_if_too_large(graph: Graph, own_samples: Values | None) -> None:
    """Every tensor of every sample is kept for the comparison."""
    count = seeded_count(graph) + len(next(iter((own_samples or {}).values()), ()))
    tensors = [it for n, it in graph.used.items() if it.is_array and n not in graph.constants]
    size = count * sum(tensor.size * np.dtype(tensor.dtype).itemsize for tensor in tensors)
    if size > _TENSOR_LIMIT_MB << 20:
        raise InputError(
            f"the model's tensors come to {size >> 20:,} MB for {count} sample{'s' * (count > 1)}; "
            f"the limit is {_TENSOR_LIMIT_MB:,} MB",
            "Give fewer samples, or a smaller --input-shape.",
        )
