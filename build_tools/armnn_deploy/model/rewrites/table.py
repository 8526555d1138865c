"""The rewrites, in the order in which they apply. Each sees what the earlier ones left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.rewrites import (
    activations,
    broadcasts,
    convolutions,
    floats,
    older_kernels,
    weights,
)
from armnn_deploy.model.rewrites.draft import Draft
from armnn_deploy.model.rewrites.editor import Editor

_Table = dict[Callable[[Draft], None], str]

_FOR_ALL: _Table = {
    convolutions.mediapipe_transposed: "It became the TRANSPOSE_CONV that MediaPipe means by it.",
}
_FOR_REFERENCE: _Table = {**_FOR_ALL, weights.packed_hybrid: "Its weights became plain int8."}
_FOR_BOTH: _Table = {
    **_FOR_ALL,
    weights.sparse: "Its sparse weights were made dense, which the fast kernels need.",
    weights.narrow: "Its weights were widened to int8, which the fast kernels need.",
}
_FOR_ARMNN: _Table = {
    **_FOR_BOTH,
    floats.quantized_gelu: "It is computed in float, as Arm NN has no table to look it up in.",
    floats.sixteen_bits: "It is computed in float, as Arm NN has no fast kernel for 16 bits.",
    activations.gelu: "It became x times the LOGISTIC of a polynomial, as Arm NN lacks GELU.",
    activations.bounded_relu: "It became a clamp from other operators, as Arm NN lacks it.",
    activations.fused_bounded_relu: "Its RELU_N1_TO_1 was taken out, as Arm NN cannot fuse that.",
    convolutions.one_channel_groups: "It became a DEPTHWISE_CONV_2D, as Arm NN lacks groups.",
    convolutions.grouped: "Its groups became plain convolutions, as Arm NN lacks groups.",
    broadcasts.product_with_weights: "It became a FULLY_CONNECTED, which packs its weights once.",
    broadcasts.product_batches: "Its operands got equal batches, as CpuAcc broadcasts none.",
    broadcasts.comparison_ranks: "Its operands got equal ranks, which Arm NN needs.",
    broadcasts.broadcast_to: "It became a TILE, a MUL by ones or a RESHAPE, as Arm NN lacks it.",
    broadcasts.add_n: "It became a chain of ADDs, as Arm NN lacks it.",
}
_FOR_TFLITE: _Table = {
    **_FOR_BOTH,
    weights.hybrid: "Its 8-bit weights are unpacked, so that its inputs are not rounded.",
    older_kernels.wide_sums: "It got a 64-bit bias of zeros, so that its sums cannot overflow.",
    older_kernels.older_version: "It became an older version, which the pinned TFLite has.",
}


@dataclass(frozen=True)
class Rewritten:
    operators: tuple[Operator, ...]
    """They read what the operator read, constants apart, and write what it wrote."""
    reasons: tuple[str, ...]
    """A sentence for each rewrite that applied."""


def for_armnn(editor: Editor, op: Operator) -> Rewritten:
    """The shapes of the operator's tensors must be fixed, and right."""
    return _rewritten(editor, op, _FOR_ARMNN)


def for_tflite(editor: Editor, op: Operator) -> Rewritten:
    return _rewritten(editor, op, _FOR_TFLITE)


def for_reference(graph: Graph) -> Graph:
    """The model in operators that LiteRT has reference kernels for."""
    editor = Editor(graph)
    rewritten = (_rewritten(editor, op, _FOR_REFERENCE) for op in graph.operators)
    operators = tuple(op for each in rewritten for op in each.operators)
    others = tuple(map(for_reference, graph.others))
    if (operators, others) == (graph.operators, graph.others):
        return graph
    return replace(editor.finished(operators), others=others)


def _rewritten(editor: Editor, op: Operator, table: _Table) -> Rewritten:
    operators: Sequence[Operator] = [op]
    reasons = []
    for rewrite, reason in table.items():
        drafts = [Draft(editor, each) for each in operators]
        for draft in drafts:
            rewrite(draft)
        if any(draft.operators for draft in drafts):
            operators = [each for draft in drafts for each in draft.operators or [draft.op]]
            reasons.append(reason)
    return Rewritten(tuple(operators), tuple(reasons))
