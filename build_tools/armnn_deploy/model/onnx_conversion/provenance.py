"""What leads from the converted model back to the user's file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Node:
    """One of the user's nodes. One inside an If, a Loop or a function counts as the outer one."""

    index: int
    """Its position in the main graph."""
    name: str
    """May be empty."""
    op_type: str


@dataclass(frozen=True)
class Counterpart:
    """A TFLite tensor holds this ONNX tensor: as real numbers, if only the former is quantised.

    An int8 one may hold a uint8 one, less 128.
    """

    name: str
    node: Node
    """Which writes it."""
    order: tuple[int, ...] | None
    """Transposing by this, if any, and then reshaping gives the ONNX tensor."""


class CannotConvertError(Exception):
    """Why the node at hand has no equivalent."""


class UnsupportedNodesError(Exception):
    def __init__(self, nodes: tuple[tuple[Node, str], ...]) -> None:
        lines = (f"node {it.index} '{it.name}' ({it.op_type}): {why}" for it, why in nodes)
        super().__init__("\n".join(lines))
        self.nodes = nodes
        """Each with the reason."""
