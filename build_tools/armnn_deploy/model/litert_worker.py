"""Runs models on LiteRT for `litert.py`, in a process that may crash."""

from typing import Any

import numpy as np

from armnn_deploy.model.worker import Arrays, serve


def _evaluate(job: dict[str, Any], arrays: Arrays) -> Arrays:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    model, samples = arrays[0].tobytes(), arrays[1:]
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


if __name__ == "__main__":
    serve(_evaluate)
