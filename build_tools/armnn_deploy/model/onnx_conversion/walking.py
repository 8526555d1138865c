"""Going through a graph: each node is folded, converted, inlined or refused."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import onnx

from armnn_deploy.model.onnx_conversion import onnx_library
from armnn_deploy.model.onnx_conversion.calls import Call, Held
from armnn_deploy.model.onnx_conversion.nodes.catalogue import DEFINED_BY_ONNX, ENTRIES, reason_for
from armnn_deploy.model.onnx_conversion.provenance import CannotConvertError, Node
from armnn_deploy.model.onnx_conversion.steps import attribute
from armnn_deploy.model.onnx_conversion.values import TYPES, Value

Scope = ChainMap[str, Held]
Opsets = Mapping[str, int]


class _BlockedError(Exception):
    """An input is missing, because an earlier node was refused."""


def operator_name(node: onnx.NodeProto) -> str:
    return ".".join(filter(None, (onnx_library.domain_of(node), node.op_type)))


def needed_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    wanted, needed = {each.name for each in graph.output}, []
    for node in reversed(graph.node):
        if not wanted.isdisjoint(filter(None, node.output)):
            needed.append(node)
            wanted.update(_names_read(node))
    return needed[::-1]


def _names_read(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for graph in (each.g for each in node.attribute if each.HasField("g")):
        yield from _read_in(graph)


def _read_in(graph: onnx.GraphProto) -> Iterator[str]:
    yield from (each.name for each in graph.output)
    yield from (name for node in graph.node for name in _names_read(node))


def _tensors(held: Iterable[Held | None]) -> list[Value]:
    return [it for each in held if each for it in (each if isinstance(each, tuple) else [each])]


class Walker:
    """It goes on past a refusal, so that all are found at once."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.refusals: dict[Node, list[str]] = {}
        self._functions = {(it.domain, it.name, it.overload): it for it in model.functions}
        self._opsets = onnx_library.opsets_of(model)
        self._read = set(_read_in(model.graph)) - {""}
        self._declared = {each.name: each.type for each in model.graph.value_info}

    def convert(self, node: onnx.NodeProto, origin: Node, scope: Scope) -> None:
        """Adds the outputs of a node of the main graph to `scope`, as far as they are known."""
        self._visit(node, scope, self._opsets, origin, "")
        attribute((it.slot for it in _tensors(map(scope.get, node.output))), origin)
        declared = {it: self._declared[it] for it in node.output if it in self._declared}
        for name, stand_in in onnx_library.stand_ins(declared if self.refusals else {}):
            scope.setdefault(name, stand_in)

    def _visit(
        self, node: onnx.NodeProto, scope: Scope, opsets: Opsets, origin: Node, place: str
    ) -> None:
        opset = opsets.get(onnx_library.domain_of(node), 1)
        arguments = [scope.get(name) if name else None for name in node.input]
        run = partial(self._subgraph, scope, opsets, origin)
        call = Call(node, opset, onnx_library.schema_of(node, opset), arguments, run)
        missing = [name for name in node.input if name and name not in scope]
        try:
            if missing:
                self._pass_over(call, missing[0])
            else:
                results = self._results(call, opsets, origin)
                scope.update(it for it in zip(node.output, results, strict=False) if it[0])
        except _BlockedError:
            pass
        except CannotConvertError as error:
            self.refuse(origin, f"{place}{error}")
            scope.update({} if missing else onnx_library.inferred(call))
        except (ValueError, IndexError) as error:
            self.refuse(origin, f"{place}its inputs and attributes do not fit together: {error}")

    def refuse(self, origin: Node, reason: str) -> None:
        if reason not in self.refusals.setdefault(origin, []):
            self.refusals[origin].append(reason)

    def _pass_over(self, call: Call, missing: str) -> None:
        if not self.refusals:
            raise CannotConvertError(f"its input '{missing}' is no tensor that is known by then")
        name = operator_name(call.node)
        if not (name in ENTRIES or name in DEFINED_BY_ONNX or self._function(call.node)):
            raise CannotConvertError(reason_for(name))

    def _function(self, node: onnx.NodeProto) -> onnx.FunctionProto | None:
        return self._functions.get((node.domain, node.op_type, node.overload))

    def _results(self, call: Call, opsets: Opsets, origin: Node) -> Sequence[Held]:
        if function := self._function(call.node):
            return self._inline(call, function, opsets, origin)
        name, tensors = operator_name(call.node), _tensors(call.arguments)
        entry = ENTRIES.get(name)
        if call.schema and call.schema.since_version > onnx_library.NEWEST_OPSET:
            raise CannotConvertError(f"it is newer than opset {onnx_library.NEWEST_OPSET}")
        if not (entry and entry.takes_anything):
            if call.schema and all(it.is_constant for it in tensors) and not _is_random(name):
                return onnx_library.evaluated(call)
            if call.arguments and isinstance(first := call.arguments[0], Value) and not first.size:
                raise CannotConvertError("its first input is empty")
        if not entry and name not in DEFINED_BY_ONNX:
            raise CannotConvertError(reason_for(name))
        if other := next(
            (it for it in tensors if it.dtype not in TYPES and not it.is_constant), None
        ):
            raise CannotConvertError(f"the type {other.dtype} is not supported")
        if not entry:
            return self._inline(call, onnx_library.definition(call, call.opset), opsets, origin)
        result = entry.convert(call)
        results = [result] if isinstance(result, Value) else result
        if extra := next((it for it in call.node.output[len(results) :] if it in self._read), None):
            raise CannotConvertError(f"its output '{extra}' is not supported")
        return results

    def _inline(
        self, call: Call, function: onnx.FunctionProto, opsets: Opsets, origin: Node
    ) -> list[Held]:
        given = zip(call.node.input, call.arguments, strict=True)
        scope: Scope = ChainMap({name: held for name, held in given if held is not None})
        inner = {**opsets, **onnx_library.opsets_of(function)}
        self._visit_all(onnx_library.inlined(call, function), scope, inner, origin)
        return [scope[name] if name else () for name in call.node.output]

    def _subgraph(
        self,
        outer: Scope,
        opsets: Opsets,
        origin: Node,
        graph: onnx.GraphProto,
        inputs: Sequence[Held],
    ) -> list[Held]:
        scope = outer.new_child(dict(onnx_library.initializers(graph)))
        scope.update(zip((each.name for each in graph.input), inputs, strict=False))
        self._visit_all(graph, scope, opsets, origin)
        return [scope[each.name] for each in graph.output]

    def _visit_all(
        self, graph: onnx.GraphProto, scope: Scope, opsets: Opsets, origin: Node
    ) -> None:
        for node in needed_nodes(graph):
            label = f" '{node.name}'" if node.name else ""
            self._visit(node, scope, opsets, origin, f"{node.op_type}{label} inside it: ")
        if missing := next((each.name for each in graph.output if each.name not in scope), None):
            if not self.refusals:
                raise CannotConvertError(f"nothing inside it computes '{missing}'")
            raise _BlockedError


def _is_random(name: str) -> bool:
    return name.startswith("Random") or name in ("Bernoulli", "Multinomial")
