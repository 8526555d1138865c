"""Runs a model on ONNX Runtime for `onnx_runtime.py`, in a process that may crash."""

import os
from functools import cache
from typing import Any

import numpy as np

from armnn_deploy.model.worker import Arrays, serve


@cache
def _session(file: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options, levels = onnxruntime.SessionOptions(), onnxruntime.GraphOptimizationLevel
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = levels.ORT_DISABLE_ALL  # each node as it is written
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def _evaluate(job: dict[str, Any], samples: Arrays) -> Arrays:
    try:
        session = _session(job["file"])
        results = [
            session.run(
                job["outputs"],
                {name: it[sample, ...] for name, it in zip(job["inputs"], samples, strict=True)},
            )
            for sample in range(job["count"])
        ]
    except (ImportError, MemoryError, OSError):
        raise
    except Exception as error:  # its errors share no other base
        raise RuntimeError(str(error).replace(job["file"], "the model")) from error
    return [np.stack(arrays) for arrays in zip(*results, strict=True)]


if __name__ == "__main__":
    serve(_evaluate)
