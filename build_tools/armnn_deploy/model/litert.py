"""Running a model in LiteRT, whose reference kernels give the results that count as right."""

import json
import os
import signal
import subprocess
import tempfile
import textwrap
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from armnn_deploy.base import process
from armnn_deploy.base.errors import HostError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.model import litert_worker, tflite
from armnn_deploy.model.graph import Graph, Operator, Tensor, Values
from armnn_deploy.model.rewrites.table import for_reference

_SLOWEST_STEPS_A_SECOND = 5_000_000


class RefusedError(Exception):
    """LiteRT cannot run this model on these inputs."""

    def __init__(self, reason: str) -> None:
        super().__init__(textwrap.shorten(reason, 240, placeholder=" ..."))


def no_reference(reason: str) -> Finding:
    return Finding(
        "no-reference",
        Severity.ERROR,
        f"LiteRT gives no result, so nothing shows that the board's is right: {reason}",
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
        self._cleanup = ExitStack()
        self._worker: subprocess.Popen[str] | None = None
        self._mailbox = Path()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker = None
        self._cleanup.close()

    def run(self, graph: Graph, values: Values, *, optimized: bool = False) -> Values:
        """The outputs of `graph`, whose inputs are among `values`."""
        kernels = "BUILTIN_WITHOUT_DEFAULT_DELEGATES" if optimized else "BUILTIN_REF"
        count = len(next(iter(values.values()), [None]))
        seconds = min(30 + count * graph.total_work // _SLOWEST_STEPS_A_SECOND, 86_400)
        model = np.frombuffer(tflite.serialize(_without_hybrids(for_reference(graph))), np.uint8)
        worker = self._worker or self._start()
        assert worker.stdin and worker.stdout
        np.savez(self._mailbox, model, *(values[tensor] for tensor in graph.inputs))
        job = {
            "kernels": kernels,
            "count": count,
            "seconds": seconds,
            "restarts": self._restarts,
            "varying": [graph.tensors[tensor].varies for tensor in graph.outputs],
        }
        with suppress(BrokenPipeError):  # how it ended is told below
            os.write(worker.stdin.fileno(), f"{json.dumps(job)}\n".encode())
        said = [""]
        for line in worker.stdout:
            _, done, answer = line.partition(litert_worker.DONE)
            if done and (refusal := json.loads(answer)) is not None:
                raise RefusedError(refusal)
            if done:
                with np.load(self._mailbox) as outputs:
                    return dict(zip(graph.outputs, outputs.values(), strict=True))
            said.append(line)
        outcome = process.Outcome((), worker.wait(), "", "")
        self.__exit__()
        if outcome.status == -signal.SIGALRM:
            raise HostError(f"LiteRT did not finish within {seconds} s")
        if outcome.was_killed_from_outside or said[-1].startswith(("OSError", "MemoryError")):
            raise HostError(f"LiteRT {outcome.ending}\n{said[-1]}".strip())
        if outcome.status > 0:  # a model can bring about a signal, but not this
            raise RuntimeError(f"the LiteRT worker {outcome.ending}:\n{''.join(said)}")
        if outcome.status == -signal.SIGABRT and not optimized:
            # Some reference kernels assert what the usual ones do not need: SOFTMAX, a large scale.
            return self.run(graph, values, optimized=True)
        raise RefusedError(f"LiteRT {outcome.ending}. {said[-1]}")

    def _start(self) -> "subprocess.Popen[str]":
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
        self._mailbox = Path(folder, "arrays.npz")
        command: process.Command = [*process.python_tool(litert_worker.__name__), self._mailbox]
        self._worker = self._cleanup.enter_context(
            process.started(command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
        )
        return self._worker
