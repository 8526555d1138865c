"""What the function for an operator is given, and how it enters the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import onnx

from armnn_deploy.model.graph import Array
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError
from armnn_deploy.model.onnx_conversion.values import Value

Held = Value | tuple[Value, ...]
"""What a name in a graph stands for: a tensor, or a sequence of them."""


@dataclass(frozen=True)
class Call:
    """A node with its inputs. Indexing by a name gives an attribute, or its default."""

    node: onnx.NodeProto
    opset: int
    schema: onnx.defs.OpSchema | None
    arguments: Sequence[Held | None]
    run: Callable[[onnx.GraphProto, Sequence[Held]], list[Held]]
    """Converts a subgraph in place."""

    def __getitem__(self, name: str) -> Any:
        return self._attributes[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._attributes.get(name, default)

    @property
    def x(self) -> Value:
        return self.input(0)

    @property
    def inputs(self) -> list[Value]:
        return [self.input(position) for position in range(len(self.arguments))]

    def optional(self, position: int) -> Value | None:
        found = self.arguments[position] if position < len(self.arguments) else None
        if isinstance(found, tuple):
            raise CannotConvertError(f"its input '{self.node.input[position]}' is a sequence")
        return found

    def input(self, position: int) -> Value:
        if found := self.optional(position):
            return found
        raise CannotConvertError(f"it lacks input {position}")

    def sequence(self) -> tuple[Value, ...]:
        if isinstance(self.arguments[0], tuple):
            return self.arguments[0]
        raise CannotConvertError("its first input is no sequence")

    def fixed(self, position: int, attribute: str = "") -> Array | None:
        """An input that must be constant. In older opsets it was that attribute."""
        found = self.optional(position)
        if found is None:
            return np.asarray(self[attribute]) if attribute in self._attributes else None
        if not found.is_constant:
            name = self.node.input[position]
            raise CannotConvertError(f"its input '{name}' must follow from constants and shapes")
        return found.array

    def numbers(self, position: int, attribute: str = "") -> list[Any]:
        """As `fixed`, but flat, and empty if absent."""
        found = self.fixed(position, attribute)
        return [] if found is None else list(found.ravel().tolist())

    def number(self, position: int, attribute: str = "", default: Any = None) -> Any:
        return next(iter(self.numbers(position, attribute)), default)

    @cached_property
    def _attributes(self) -> dict[str, Any]:
        declared = self.schema.attributes if self.schema else {}
        defaults = {
            name: it.default_value for name, it in declared.items() if it.default_value.type
        }
        given = {each.name: each for each in self.node.attribute}
        return {name: _decoded(each) for name, each in (defaults | given).items()}


def _decoded(attribute: onnx.AttributeProto) -> Any:
    if attribute.type == attribute.STRING:
        return attribute.s.decode(errors="replace")
    if attribute.type == attribute.STRINGS:
        return [each.decode(errors="replace") for each in attribute.strings]
    return onnx.helper.get_attribute_value(attribute)


def type_name(element_type: int) -> str:
    return str(onnx.helper.tensor_dtype_to_np_dtype(element_type).name)


Converter = Callable[[Call], Value | Sequence[Held]]
_Function = TypeVar("_Function", bound=Converter)


@dataclass(frozen=True)
class Entry:
    convert: Converter
    limits: str = ""
    """For the manual."""
    takes_anything: bool = False
    """It deals with constant and empty inputs itself, so it is never folded."""


@dataclass(frozen=True)
class Family:
    title: str
    entries: dict[str, Entry] = field(default_factory=dict)
    """By operator, with the domain and a dot in front unless that is ONNX's own."""

    def converts(
        self, *operators: str, limits: str = "", takes_anything: bool = False
    ) -> Callable[[_Function], _Function]:
        def enter(function: _Function) -> _Function:
            self.entries.update(dict.fromkeys(operators, Entry(function, limits, takes_anything)))
            return function

        return enter
