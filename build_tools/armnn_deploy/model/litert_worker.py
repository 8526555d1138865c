"""Runs models on LiteRT for `reference.py`, in a process that may crash."""

import pickle
import resource
import signal
import sys
from pathlib import Path
from typing import Any

DONE = "\0done"


def _evaluate(model: bytes, samples: list[list[Any]], kernels: str) -> list[list[Any]]:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType[kernels]
    )
    interpreter.allocate_tensors()
    inputs = [detail["index"] for detail in interpreter.get_input_details()]
    outputs = [detail["index"] for detail in interpreter.get_output_details()]
    results = []
    for sample in samples:
        interpreter.reset_all_variables()
        for index, values in zip(inputs, sample, strict=True):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        results.append([interpreter.get_tensor(index) for index in outputs])
    return results


def serve(mailbox: Path) -> None:
    """Each line of input is a time limit, and means that a job lies in `mailbox`."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for seconds in sys.stdin:
        signal.alarm(int(seconds))
        answer: object
        try:
            answer = _evaluate(*pickle.loads(mailbox.read_bytes()))
        except (RuntimeError, ValueError, MemoryError) as refusal:
            answer = str(refusal)
        signal.alarm(0)
        mailbox.write_bytes(pickle.dumps(answer))
        print(DONE, flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
