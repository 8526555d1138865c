"""The layers of an optimised network, and what Arm NN's names and messages say about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

PLUMBING = frozenset(("Constant", "Input", "MemCopy", "MemImport", "Output"))
"""These belong to no operator, and are named after tensors."""

_SOURCE_LOCATION = re.compile(r" \[\S+:\d+\]")


@dataclass(frozen=True)
class Layer:
    name: str
    type: str
    backend: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    """Like `inputs`, their data types."""
    stretch: int = 0
    """The number of its network, where Arm NN runs several parts of a model."""
    operators: tuple[int, ...] = field(default=(), compare=False)
    """The numbers of the user's operators that it does the work of, once they are known."""

    @property
    def operator_positions(self) -> list[int]:
        """The parser names layers "Conv2D:0:3", and the optimiser joins the names that it fuses."""
        return [] if self.type in PLUMBING else list(map(int, re.findall(r":0:(\d+)", self.name)))


def refusals(layers: Sequence[Layer], messages: Sequence[str]) -> set[str]:
    """Arm NN's reasons for passing a backend over, for layers of these types."""
    types = "|".join(layer.type for layer in layers)
    pattern = rf"of type (?:{types}) is not supported on requested backend (.*), falling back"
    found = (re.search(pattern, message, re.DOTALL) for message in messages)
    reasons = (_SOURCE_LOCATION.sub("", " ".join(match[1].split())) for match in found if match)
    return {f"not supported on {reason}" for reason in reasons}
