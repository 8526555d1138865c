"""What a converted model keeps of its ONNX file. This needs no package of the `onnx` extra."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.model.generated_inputs import drawn
from armnn_deploy.model.graph import Graph, Values
from armnn_deploy.model.onnx_conversion.provenance import Counterpart, Node
from armnn_deploy.model.onnx_source.integer_inputs import Meaning

CONVERSION_FAULT = "conversion-fault"


@dataclass(frozen=True)
class Source:
    content: bytes = field(repr=False)
    """The user's model with its weights and fixed input shapes. Its counterparts are outputs."""
    nodes: tuple[Node, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    data_files: tuple[Path, ...]
    """Those that hold its external data."""
    has_given_shapes: bool
    meanings: Mapping[str, Meaning]
    """Of the integer inputs whose use shows what they are."""
    counterparts: Mapping[int, Counterpart] = field(default_factory=dict)
    """By number, the tensors of the conversion that hold one of the user's."""

    def drawn(self, graph: Graph, style: int) -> Values:
        """One sample for each input."""
        values = drawn(graph, style)
        for number, name in zip(graph.inputs, self.inputs, strict=True):
            if meaning := self.meanings.get(name):
                tensor = graph.tensors[number]
                values[number] = meaning.draw(tensor.shape, style).astype(tensor.dtype)[None]
        return values


def conversion_fault(what: str, node: Node | None = None, tensor: str | None = None) -> Finding:
    return Finding(
        CONVERSION_FAULT,
        Severity.ERROR,
        f"The conversion from ONNX is wrong. That is a fault of armnn-deploy, not of your model.\n"
        f"{what}",
        "Please report it: `check --bundle FILE.zip` packs what is needed. Until it is mended, "
        "express that step with other operators, and export again.",
        node.index if node else None,
        tensor,
    )
