"""Running a model in LiteRT, whose reference kernels give the results that count as right."""

import textwrap
from dataclasses import replace
from typing import Self

import numpy as np

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model import litert_worker, tflite
from armnn_deploy.model.graph import Graph, Operator, Tensor, Values
from armnn_deploy.model.rewrites.table import for_reference
from armnn_deploy.model.worker import Refusal, Worker


class RefusedError(Exception):
    """The reference cannot run this model on these inputs."""

    def __init__(self, reason: str) -> None:
        super().__init__(textwrap.shorten(reason, 240, placeholder=" ..."))


def no_reference(reason: str, reference: str = "LiteRT") -> Finding:
    return Finding(
        "no-reference",
        Severity.ERROR,
        f"{reference} gives no result, so nothing shows that the board's is right: {reason}",
        "Export the model again with a current converter.",
    )


def is_hybrid(graph: Graph, op: Operator) -> bool:
    """Whether `op` applies quantised weights to float activations."""
    return (
        op.is_weighted
        and all(graph.tensors[tensor].dtype == "float32" for tensor in op.outputs)
        and any(graph.tensors[t].quantized and t in graph.constants for t in op.inputs)
    )


def in_floats(tensor: Tensor) -> Tensor:
    """A quantised tensor as the real numbers that it stands for."""
    data = tensor.data
    if data is not None:
        stored = np.frombuffer(data, tensor.dtype, tensor.size).reshape(tensor.shape)
        try:
            data = memoryview(tensor.real(stored).tobytes())
        except ValueError as error:
            raise RefusedError(f"its shapes or scales do not fit together: {error}") from error
    return replace(tensor, dtype="float32", scales=(), zero_points=(), data=data)


def _without_hybrids(graph: Graph) -> Graph:
    # LiteRT would round the activations to 8 bits for speed. Arm NN unpacks the weights instead,
    # which is what the model means, so the reference must do the same.
    weights = {
        number: in_floats(graph.tensors[number])
        for op in graph.operators
        if is_hybrid(graph, op)
        for number in op.inputs
        if graph.tensors[number].quantized and graph.tensors[number].data is not None
    }
    others = tuple(map(_without_hybrids, graph.others))
    if not weights and others == graph.others:
        return graph
    return replace(graph.with_tensors(weights), others=others)


def foreign_operators(graph: Graph) -> list[Operator]:
    """The custom operators that LiteRT cannot run."""
    known = interpreter_support().kernels
    if not any(op.custom for op in graph.operators):
        return []
    return [op for op in for_reference(graph).operators if op.custom and op.name not in known]


class LiteRt:
    """LiteRT, in a process of its own: a faulty model can crash it, too."""

    def __init__(self, *, restarts: bool = False) -> None:
        """The samples of a run are a stream, unless it `restarts` an LSTM's state for each."""
        self._restarts = restarts
        self._worker = Worker("LiteRT", litert_worker.__name__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()

    def run(self, graph: Graph, values: Values, *, optimized: bool = False) -> Values:
        """The outputs of `graph`, whose inputs are among `values`."""
        kernels = "BUILTIN_WITHOUT_DEFAULT_DELEGATES" if optimized else "BUILTIN_REF"
        count = len(next(iter(values.values()), [None]))
        model = np.frombuffer(tflite.serialize(_without_hybrids(for_reference(graph))), np.uint8)
        job = {
            "kernels": kernels,
            "count": count,
            "restarts": self._restarts,
            "varying": [graph.tensors[tensor].varies for tensor in graph.outputs],
        }
        arrays = (model, *(values[tensor] for tensor in graph.inputs))
        answer = self._worker.ask(job, arrays, count * graph.total_work)
        if not isinstance(answer, Refusal):
            return dict(zip(graph.outputs, answer, strict=True))
        if answer.aborted and not optimized:
            # Some reference kernels assert what the usual ones do not need: SOFTMAX, a large scale.
            return self.run(graph, values, optimized=True)
        raise RefusedError(answer.reason)
