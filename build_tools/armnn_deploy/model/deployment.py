"""The file for the board, from a graph and a placement. `docs/tflite.md` has its format."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from armnn_deploy.model import tflite
from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.rewrites.editor import Editor
from armnn_deploy.model.rewrites.table import Rewritten, for_armnn, for_tflite
from armnn_deploy.model.rewrites.whole_model import with_distinct_outputs
from armnn_deploy.model.stretches import Stretch, in_stretches
from armnn_deploy.model.trailer import with_placement, with_trailer

TFLITE = "TfLite"
"""Stands beside Arm NN's backends, for the kernels of TFLite's interpreter."""

Placement = Mapping[Operator, str]
"""An operator that calls subgraphs always runs on TFLite. Placed there, so does all in them."""

_STRETCH = "ArmNN"
_DESCRIPTION = "armnn-deploy: for TFLite's interpreter"


@dataclass(frozen=True)
class Layout:
    """Where the operators of the main graph went, by their numbers in the user's file."""

    stretches: tuple[tuple[int, ...], ...] = ()
    """For each network that Arm NN loads, the number behind each of its operators."""
    steps: tuple[int | None, ...] = ()
    """What the interpreter runs, in order. None is the next stretch. Empty if Arm NN runs alone."""


@dataclass(frozen=True)
class Deployment:
    content: bytes
    pins: Mapping[int, str]
    """By position in `content`, if Arm NN runs it alone. Any other file has them inside."""
    layout: Layout
    armnn_operators: frozenset[str]
    kernels: frozenset[str] = frozenset()
    """The operators for which it needs TFLite's kernels."""
    kernel_types: frozenset[str] = frozenset()
    rewrites: Mapping[Operator, tuple[str, ...]] = field(default_factory=dict)


def as_it_is(graph: Graph, placement: Placement) -> Deployment:
    """For Arm NN alone, with no rewrite."""
    return Deployment(
        tflite.serialize(graph),
        {n: placement[op] for n, op in enumerate(graph.operators) if op in placement},
        Layout((tuple(op.index for op in graph.operators),)),
        frozenset(op.name for op in graph.operators),
    )


def adapted(graph: Graph, placement: Placement) -> Deployment:
    """Rewritten for whichever runs each operator. `graph` has been folded."""
    builder = _Builder(placement)
    if all(builder.is_for_armnn(op) for op in graph.working_operators):
        return replace(builder.network(Editor(graph), graph), rewrites=builder.rewrites)
    return builder.interpreted(graph)


@dataclass
class _Builder:
    placement: Placement
    rewrites: dict[Operator, tuple[str, ...]] = field(default_factory=dict)
    networks: list[Deployment] = field(default_factory=list)

    def is_for_armnn(self, op: Operator) -> bool:
        return not op.callees and self.placement.get(op) != TFLITE

    def network(self, editor: Editor, part: Graph) -> Deployment:
        """`part` is of the editor's graph."""
        made = {op: self._noted(op, for_armnn(editor, op)) for op in part.operators}
        operators = tuple(new for each in made.values() for new in each)
        graph = Graph(tuple(editor.tensors), operators, part.inputs, part.outputs)
        pinned = (op for op in made if self.placement.get(op, TFLITE) != TFLITE)
        pins = {new: self.placement[op] for op in pinned for new in made[op]}
        return as_it_is(with_distinct_outputs(graph), pins)

    def interpreted(self, model: Graph) -> Deployment:
        everywhere = [op for graph in model.subgraphs for op in graph.operators]
        called = model.called_by(model.operators)
        wholly = model.called_by(op for op in everywhere if self.placement.get(op) == TFLITE)
        main = self._with_stretches(model, splits=True)
        main_stretches = [each.layout.stretches[0] for each in self.networks]
        others = tuple(
            self._with_stretches(model.subgraph(number), splits=number not in wholly)
            if number in called
            else Graph((), (), (), ())
            for number in range(1, len(model.subgraphs))
        )
        whole = replace(main, others=others)
        own = [(it, op) for it in whole.subgraphs for op in it.operators if op.name != _STRETCH]
        inner = [() for _ in self.networks[len(main_stretches) :]]
        steps = tuple(None if op.name == _STRETCH else op.index for op in main.operators)
        return Deployment(
            with_trailer(tflite.serialize(whole, _DESCRIPTION), TFLITE),
            {},
            Layout((*main_stretches, *inner), steps),
            frozenset(name for each in self.networks for name in each.armnn_operators),
            frozenset(op.name for _, op in own),
            frozenset(it.tensors[n].dtype for it, op in own for n in (*op.inputs, *op.outputs)),
            self.rewrites,
        )

    def _with_stretches(self, graph: Graph, *, splits: bool) -> Graph:
        editor, prepared, operators = Editor(graph), set[Operator](), list[Operator]()
        for step in in_stretches(graph, lambda op: splits and self.is_for_armnn(op)):
            if isinstance(step, Operator):
                # What unpacks its weights goes with an operator, and so may be on both sides.
                helpers = {*graph.ancestors(step.inputs, graph.constants)} - prepared
                for op in (*sorted(helpers, key=graph.operators.index), step):
                    operators += self._noted(op, for_tflite(editor, op))
                prepared |= {*helpers, step}
            else:
                operators.append(self._stretch(editor, graph, step))
        return replace(editor.finished(operators), others=())

    def _stretch(self, editor: Editor, graph: Graph, stretch: Stretch) -> Operator:
        part = graph.part(stretch)
        self.networks.append(network := self.network(editor, part))
        file = with_placement(network.content, network.pins)
        return editor.custom(stretch[0], _STRETCH, part.inputs, part.outputs, file)

    def _noted(self, op: Operator, rewritten: Rewritten) -> Iterable[Operator]:
        if rewritten.reasons:
            self.rewrites[op] = rewritten.reasons
        return rewritten.operators
