"""Running the user's ONNX file in ONNX Runtime, whose results count as right."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from armnn_deploy.model.graph import Array, Graph, Values
from armnn_deploy.model.litert import RefusedError
from armnn_deploy.model.onnx_source import onnx_runtime_worker
from armnn_deploy.model.onnx_source.source import Source
from armnn_deploy.model.worker import Refusal, Worker

# Its codes, and the places in its own C++, would crowd out what it has to say.
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Load model from the model failed:"
    r"|\S+\.(cc|h):\d+ ([\w:<>*&, ]*::\w+\(.*?\)( const)?( \[with .*?\])? )?"
)


class OnnxRuntime:
    def __init__(self, source: Source, graph: Graph) -> None:
        """`graph` has the inputs of `source`, in their order."""
        self._source, self._graph = source, graph
        self._worker = Worker("ONNX Runtime", onnx_runtime_worker.__name__)

    def __enter__(self) -> Self:
        from armnn_deploy.model.onnx_source.unsigned_weights import with_unsigned_weights

        self._folder = tempfile.TemporaryDirectory()
        self._file = Path(self._folder.name, "model.onnx")
        self._file.write_bytes(with_unsigned_weights(self._source.content))
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()
        self._folder.cleanup()

    def run(self, names: Sequence[str], values: Values) -> dict[str, Array]:
        """These tensors, for each sample. Raises RefusedError."""
        count, names = len(next(iter(values.values()), [None])), list(dict.fromkeys(names))
        job = {
            "file": str(self._file),
            "inputs": self._source.inputs,
            "outputs": names,
            "count": count,
        }
        steps = count * self._graph.total_work + len(self._source.content)
        answer = self._worker.ask(job, (values[number] for number in self._graph.inputs), steps)
        if isinstance(answer, Refusal):
            raise RefusedError(_NOISE.sub("", answer.reason))
        return dict(zip(names, answer, strict=True))
