"""Runs the node tests of the onnx package through the converter and LiteRT."""

import importlib
import warnings
from dataclasses import dataclass
from enum import Enum

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case import node as node_cases

from armnn_deploy.model import tflite
from armnn_deploy.model.litert import RefusedError
from armnn_deploy.model.onnx_conversion.converting import UnsupportedNodesError, convert
from armnn_deploy.model.onnx_conversion.nodes.catalogue import DEFINED_BY_ONNX, ENTRIES
from armnn_deploy.model.onnx_conversion.values import TYPES
from armnn_deploy.model.onnx_conversion.walking import operator_name

# A float32 sum that cancels is off by this much of its terms, which a case's 1e-7 does not allow.
ROUNDING = 1e-6
_OF_CONSTANTS = {name for name, entry in ENTRIES.items() if entry.limits == "constant inputs"}


class Verdict(Enum):
    WRONG = "wrong"
    AGREES = "agrees"
    REFUSED = "refused"


@dataclass(frozen=True)
class Outcome:
    case: str
    operators: frozenset[str]
    in_scope: bool
    """Its operators are all in the table, and its inputs and outputs of supported types."""
    verdict: Verdict
    detail: str


def all_cases():
    with warnings.catch_warnings(action="ignore"):
        return node_cases.collect_testcases(None)


def cases_of(modules):
    """Importing a module makes its cases, and making all of them takes long."""
    with warnings.catch_warnings(action="ignore"):
        for name in modules:
            importlib.import_module(f"{node_cases.__name__}.{name}")
    ours = {name.replace("_", "") for name in modules}
    made = vars(node_cases)["_NodeTestCases"]
    return [case for case in made if case.model.graph.node[0].op_type.lower() in ours]


def run_converted(litert, content, feeds):
    graph = tflite.parse(content, "the conversion")
    values = {n: np.asarray(feeds[graph.tensors[n].name])[np.newaxis] for n in graph.inputs}
    results = litert.run(graph, values)
    return [results[number][0] for number in graph.outputs]


def outcome(case, litert):
    """A case gives even weights, axes and sizes as inputs. So it is also run as exporters would
    write it, with all but the first input stored. Neither form may be wrong."""
    graph = case.model.graph
    inputs, expected = ([*map(_array, side)] for side in case.data_sets[0])
    feeds = dict(zip((each.name for each in graph.input), inputs, strict=False))
    operators = frozenset(map(operator_name, graph.node))
    are_arrays = all(isinstance(each, np.ndarray) for each in (*inputs, *expected))
    in_scope = (
        operators <= {*ENTRIES, *DEFINED_BY_ONNX}
        and are_arrays
        and all(each.dtype.name in TYPES for each in (*inputs, *expected))
    )
    forms = [[]]
    if are_arrays and all(
        ENTRIES[it].limits == "constant inputs" if it in ENTRIES else False for it in operators
    ):
        forms.append(list(feeds))
    elif are_arrays and len(feeds) > 1:
        forms.append(list(feeds)[1:])
    tried = [_attempt(case, feeds, stored, expected, litert) for stored in forms]
    verdict, detail = min(reversed(tried), key=lambda it: list(Verdict).index(it[0]))
    return Outcome(case.name, operators, in_scope, verdict, detail)


def _array(item):
    if isinstance(item, onnx.TensorProto):
        return numpy_helper.to_array(item)
    return np.asarray(item) if isinstance(item, np.generic) else item


def _attempt(case, feeds, stored, expected, litert):
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    model.graph.initializer.extend(numpy_helper.from_array(feeds[it], it) for it in stored)
    shapes = {name: getattr(each, "shape", ()) for name, each in feeds.items()}
    try:
        results = run_converted(litert, convert(model, shapes).content, feeds)
    except UnsupportedNodesError as error:
        return Verdict.REFUSED, str(error)
    except RefusedError as error:
        return Verdict.WRONG, f"LiteRT: {error}"
    for got, wanted in zip(results, expected, strict=True):
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            return Verdict.WRONG, f"{got.dtype}{got.shape} for {wanted.dtype}{wanted.shape}"
        if not _agrees(got, wanted, case):
            return Verdict.WRONG, f"{got.ravel()[:8]} for {wanted.ravel()[:8]}"
    return Verdict.AGREES, ""


def _agrees(got, wanted, case):
    if wanted.dtype.kind != "f":
        return np.array_equal(got, wanted)
    largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return np.allclose(got, wanted, case.rtol, case.atol + ROUNDING * largest, equal_nan=True)
