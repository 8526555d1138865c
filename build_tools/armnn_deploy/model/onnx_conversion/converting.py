"""An ONNX model as a TFLite file with the same inputs and outputs."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import onnx

from armnn_deploy.model import tflite
from armnn_deploy.model.onnx_conversion import onnx_library, ports
from armnn_deploy.model.onnx_conversion.calls import Held
from armnn_deploy.model.onnx_conversion.eight_bits import use_eight_bits
from armnn_deploy.model.onnx_conversion.fusing import absorb_transposes, fuse
from armnn_deploy.model.onnx_conversion.provenance import (
    CannotConvertError,
    Counterpart,
    Node,
    UnsupportedNodesError,
)
from armnn_deploy.model.onnx_conversion.steps import Routine, Slot, attribute, steps_behind
from armnn_deploy.model.onnx_conversion.values import TYPES, Value, picked, plain_layout
from armnn_deploy.model.onnx_conversion.walking import Scope, Walker, needed_nodes
from armnn_deploy.model.onnx_conversion.writing import written

__all__ = ["Conversion", "Counterpart", "Node", "UnsupportedNodesError", "convert"]

Ports = list[tuple[str, Slot]]


@dataclass(frozen=True)
class Conversion:
    content: bytes
    """A TFLite file with fixed shapes; the same bytes on every run."""
    origins: tuple[Node, ...]
    """For each operator of its main subgraph."""
    counterparts: Mapping[int, Counterpart]
    """By the number of a tensor of its main subgraph."""


def convert(model: onnx.ModelProto, input_shapes: Mapping[str, tuple[int, ...]]) -> Conversion:
    """The model's external data must be loaded. Raises UnsupportedNodesError."""
    inputs, outputs = _Tracer(model).trace(input_shapes)
    results = [slot for _, slot in outputs]
    _optimise(results)
    origins = {step: step.origin for step in steps_behind(results) if step.origin}
    steps = sorted(steps_behind(results), key=lambda step: origins[step].index)
    names = {slot: name for name, slot in (*inputs, *outputs)}
    graph, numbers = written(steps, Routine([slot for _, slot in inputs], results), names)
    return Conversion(
        tflite.serialize(graph, "converted from ONNX"),
        tuple(origins[step] for step in steps),
        {number: slot.holds for slot, number in numbers.items() if slot.holds and slot.step},
    )


def _optimise(outputs: Sequence[Slot]) -> None:
    fuse(outputs)
    use_eight_bits(outputs)
    absorb_transposes(outputs)
    for step in steps_behind(outputs):
        for routine in step.routines.values():
            _optimise(routine.outputs)


class _Tracer:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._nodes = [Node(n, it.name, it.op_type) for n, it in enumerate(model.graph.node)]
        pairs = list(zip(model.graph.node, self._nodes, strict=True))
        self._writers = {name: node for it, node in pairs for name in it.output if name}
        self._readers = {name: node for it, node in reversed(pairs) for name in it.input}
        try:
            self._model = onnx_library.upgraded(model)
        except CannotConvertError as error:
            raise UnsupportedNodesError(((self._node_at(""), str(error)),)) from error
        self._walker = Walker(self._model)
        self._scope: Scope = ChainMap(dict(onnx_library.initializers(self._model.graph)))

    def trace(self, input_shapes: Mapping[str, tuple[int, ...]]) -> tuple[Ports, Ports]:
        inputs = list(self._inputs(input_shapes))
        nodes = needed_nodes(self._model.graph)
        for node, origin in zip(nodes, self._origins(nodes), strict=True):
            self._walker.convert(node, origin, self._scope)
            for name in node.output:
                if name in self._writers and name in self._scope:
                    _label(self._scope[name], name, origin)
        outputs = self._outputs()
        if refusals := sorted(self._walker.refusals.items(), key=lambda it: it[0].index):
            raise UnsupportedNodesError(tuple((node, "; ".join(why)) for node, why in refusals))
        return inputs, outputs

    def _node_at(self, tensor: str) -> Node:
        """The one to answer for a tensor, though a model may have none that touches it."""
        last = self._nodes[-1] if self._nodes else Node(0, tensor, "Identity")
        return self._writers.get(tensor) or self._readers.get(tensor, last)

    def _origins(self, nodes: Sequence[onnx.NodeProto]) -> list[Node]:
        """A node that the upgrade has added belongs to the next of the user's."""
        origins = [self._node_at("")]
        for node in reversed(nodes):
            own = (self._writers[name] for name in node.output if name in self._writers)
            origins.append(next(own, origins[-1]))
        return origins[:0:-1]

    def _inputs(self, shapes: Mapping[str, tuple[int, ...]]) -> Iterator[tuple[str, Slot]]:
        for each in [it for it in self._model.graph.input if it.name not in self._scope]:
            try:
                slot = ports.input_slot(each, shapes.get(each.name, ()))
                self._scope[each.name] = ports.input_value(slot)
                if slot.dtype not in TYPES:
                    raise CannotConvertError(f"the type {slot.dtype} is not supported")
                yield each.name, slot
            except CannotConvertError as error:
                self._walker.refuse(self._node_at(each.name), str(error))

    def _outputs(self) -> Ports:
        outputs: Ports = []
        for name in (each.name for each in self._model.graph.output):
            node = self._node_at(name)
            try:
                if name in self._scope:
                    slot = ports.output_slot(name, self._scope[name], [it for _, it in outputs])
                    attribute([slot], node)
                    slot.holds = Counterpart(name, node, None) if name in self._writers else None
                    outputs.append((name, slot))
                elif not self._walker.refusals:
                    raise CannotConvertError(f"nothing computes the model's output '{name}'")
            except CannotConvertError as error:
                self._walker.refuse(node, str(error))
        return outputs


def _label(held: Held, name: str, node: Node) -> None:
    """A slot is named after the first tensor that it holds, if it can be compared with that."""
    if not isinstance(held, Value) or held.slot.holds or not held.slot.step:
        return
    slot = held.slot
    if slot.grid and slot.dtype != held.dtype and {slot.dtype, held.dtype} != {"int8", "uint8"}:
        return
    long_axes = [axis for axis, size in enumerate(slot.shape) if size != 1]
    lying = held.long_axes(held.layout)
    if held.lies_in(plain_layout(held.rank)):
        slot.holds = Counterpart(name, node, None)
    elif picked(slot.shape, long_axes) == picked(held.shape, lying):
        units = (axis for axis in range(len(slot.shape)) if axis not in long_axes)
        order = (long_axes[lying.index(axis)] for axis in sorted(lying))
        slot.holds = Counterpart(name, node, (*units, *order))
