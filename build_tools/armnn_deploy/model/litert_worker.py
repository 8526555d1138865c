"""Runs models on LiteRT for `litert.py`, in a process that may crash."""

import json
import signal
import sys
from pathlib import Path
from typing import Any

import numpy as np

DONE = "\0done"


def _evaluate(model: bytes, samples: list[Any], job: dict[str, Any]) -> list[Any]:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType[job["kernels"]]
    )
    interpreter.allocate_tensors()
    inputs = [detail["index"] for detail in interpreter.get_input_details()]
    outputs = [detail["index"] for detail in interpreter.get_output_details()]
    results = []
    for sample in range(job["count"]):
        if job["restarts"]:
            interpreter.reset_all_variables()
        for index, values in zip(inputs, samples, strict=True):
            interpreter.set_tensor(index, values[sample, ...])
        interpreter.invoke()
        results.append([interpreter.get_tensor(index) for index in outputs])
    stacks = [
        np.concatenate(arrays, axis=None)[np.newaxis] if varies else np.stack(arrays)
        for arrays, varies in zip(zip(*results, strict=True), job["varying"], strict=True)
    ]
    return [each.astype(bytes) if each.dtype == object else each for each in stacks]


def serve(mailbox: Path) -> None:
    """Each line of input is a job, whose model and inputs are in `mailbox`. So is its answer."""
    for job in map(json.loads, sys.stdin):
        with np.load(mailbox) as arrays:
            model, *samples = arrays.values()
        signal.alarm(job["seconds"])
        try:
            outputs = _evaluate(model.tobytes(), samples, job)
            refusal = None
        except (RuntimeError, ValueError) as error:
            outputs, refusal = [], str(error)
        signal.alarm(0)
        np.savez(mailbox, *outputs)
        print(DONE + json.dumps(refusal), flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
