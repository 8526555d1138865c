"""Every operator and type against LiteRT, on edge values, under each set of kernels."""

import re
from dataclasses import replace
from functools import cache

import pytest

from armnn_deploy.libraries.pinned.parser import parser_support
from armnn_deploy.model.graph import DETECTION
from armnn_deploy.model.litert import LiteRt
from support import sweep
from support.libraries import runner_for
from support.tool import PI4, PI5, WANDBOARD, slow_on_aarch64

BOARDS = [WANDBOARD, pytest.param(PI4, marks=pytest.mark.aarch64)]
_COMPARING = "(not_)?equal|less|greater"
# The forms to try. Arm NN refuses others in these types, on any input.
TAKEN = {
    "float32": "(?!conv_grouped)",
    "int8": "(?!conv_grouped)",
    "uint8": "(?!conv_grouped)",
    "int16": "(?!conv|dense|pad_with|.*mirror_pad)",
    "int32": "(?!nearest|pad_with|mirror|strided|space|depth|batch|split|unpack|transpose)",
    "int64": f"(add|sub|mul|m..imum|{_COMPARING}).*_rows|neg|mean|sum|reduce|cast|gather_(ro|nd)",
    "bool": f"({_COMPARING})_(rows|crosswise|.._scalar)|logical_not|cast|reshape",
}


@pytest.fixture(scope="module")
def reference():
    with LiteRt(restarts=True) as litert:  # as Arm NN alone does
        yield litert


@cache
def cases(dtype, reference):
    names = (name for name in sweep.names_for(dtype) if re.match(TAKEN[dtype], name))
    return [case for name in names if (case := sweep.case(name, dtype, reference))]


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("backends", ["CpuAcc,CpuRef", "CpuRef"])
@pytest.mark.parametrize("dtype", TAKEN)
def test_stock_kernels(reference, board, backends, dtype):
    runner = replace(runner_for(board, stock_kernels=True), backends=backends.split(","))
    assert len(cases(dtype, reference)) > 10
    assert sweep.faults(cases(dtype, reference), runner, reference) == {}


@pytest.mark.parametrize("board", [WANDBOARD, *map(slow_on_aarch64, (PI4, PI5))])
@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8", "int16", "int32"])
def test_the_tuned_kernels(reference, board, dtype):
    assert len(cases(dtype, reference)) > 50
    assert sweep.faults(cases(dtype, reference), runner_for(board), reference) == {}


def test_no_operator_is_left_out(reference):
    swept = {op.name for t in TAKEN for case in cases(t, reference) for op in case.graph.operators}
    assert {*parser_support().all_operators} - swept == {DETECTION}
