"""No rule may cut a function that a model executes.

A pruned build for every operator would take an hour. QEMU's log of the code that it translates
for the full runner answers the same question in a fraction of a second.
"""

import re
from functools import cache

import numpy as np
import pytest

from armnn_deploy.build.pruning.pruner import Pruner
from armnn_deploy.check.checking import needs_of
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.libraries.pinned.owners import handler_key
from armnn_deploy.libraries.pinned.parser import parser_support
from armnn_deploy.libraries.pinned.symbols import HANDLER
from armnn_deploy.link.runner import Runner
from armnn_deploy.model.deployment import as_it_is
from armnn_deploy.model.model import read_model
from support.executed import executed_functions, functions_of
from support.libraries import environment, runner_for
from support.models import TYPES
from support.networks import random_network, tangled_network
from support.operators import FLOAT_OPERATORS, OPERATORS, operator_model
from support.tool import PI3, PI4, PI5, WANDBOARD, slow_on_aarch64

ALL_OPERATORS = parser_support().all_operators
SET_UPS = {
    "tuned": (True, ("CpuAcc", "CpuRef")),
    "stock": (False, ("CpuAcc", "CpuRef")),
    "reference": (False, ("CpuRef",)),
}
# What Arm NN does not run.
REFUSED = {"conv_grouped"}
WITH_ASSEMBLY = re.compile("conv|depthwise|dense|matmul|pool|lstm")


@cache
def pruner(board=WANDBOARD):
    return Pruner(environment(board).libraries.archives, is_for_runner=True)


def assert_nothing_executed_is_cut(model, set_up, folder, board=WANDBOARD, *, is_refused=False):
    tuned, backends = SET_UPS[set_up]
    program = runner_for(board, stock_kernels=not tuned).program
    log = folder / "translated.log"
    target = environment(board).target
    device = Qemu(target.board, options=("-d", "in_asm", "-D", str(log)))
    (folder / "model.tflite").write_bytes(model)
    graph = read_model(folder / "model.tflite", {}).graph
    inputs = (graph.tensors[number] for number in graph.inputs)
    ones = [np.ones(it.shape, it.dtype).tobytes() for it in inputs]  # some are divisors
    run = Runner(program, device, backends, threads=2).run(model, ones)
    assert bool(run.failure) == is_refused, run.failure
    if is_refused:
        return
    executed = executed_functions(program, log)

    needs = needs_of(as_it_is(graph, {}), run, tuned=tuned)
    rules = pruner(board).rules(needs, target.absent_extensions()).in_order().values()
    assert [names for names in executed if all(any(r(name) for r in rules) for name in names)] == []


def cases():
    """Every operator under every set-up, with the types in turn; in ACL, with every type."""
    for number, name in enumerate([*OPERATORS, *FLOAT_OPERATORS]):
        types = TYPES if name in OPERATORS else ["float32"]
        its_turn = types[number % len(types)]
        yield from ((name, its_turn, set_up, WANDBOARD) for set_up in SET_UPS)
        others = (dtype for dtype in types if dtype != its_turn)
        for dtype in others:
            yield pytest.param(name, dtype, "stock", WANDBOARD, marks=pytest.mark.slow)


def cases_of_aarch64():
    """ACL chooses by the core too: the Pi 3's is in order, and the Pi 5's has dot products."""
    for name in [*OPERATORS, *FLOAT_OPERATORS]:
        for dtype in TYPES if name in OPERATORS else ["float32"]:
            boards = (PI3, PI4, PI5) if WITH_ASSEMBLY.search(name) else (PI4,)
            yield from (slow_on_aarch64(name, dtype, "stock", board) for board in boards)


@pytest.mark.parametrize(("name", "dtype", "set_up", "board"), [*cases(), *cases_of_aarch64()])
def test_one_operator(tmp_path, name, dtype, set_up, board):
    model = operator_model(name, dtype)
    has_no_meaning = name.endswith("quantize") and dtype == "float32"  # they convert to or from it
    is_refused = name in REFUSED or has_no_meaning
    assert_nothing_executed_is_cut(model, set_up, tmp_path, board, is_refused=is_refused)


@pytest.mark.parametrize("set_up", SET_UPS)
@pytest.mark.parametrize("network", [random_network, tangled_network])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("board", [WANDBOARD, *map(slow_on_aarch64, (PI3, PI5))])
def test_a_random_network(tmp_path, board, seed, network, set_up):
    assert_nothing_executed_is_cut(network(seed), set_up, tmp_path, board)


def test_every_operator_has_a_handler_that_can_be_cut_and_layers_that_can_be_kept():
    functions = functions_of(runner_for(stock_kernels=True).program)
    matches = (HANDLER.match(name) for names in functions.values() for name in names)
    handlers = {handler_key(match[1]) for match in matches if match}
    assert [name for name in ALL_OPERATORS if handler_key(name) not in handlers] == []
    assert {"Convolution2d", "Activation"} <= pruner().needs_of_operator("CONV_2D").layers
    assert "Softmax" not in pruner().needs_of_operator("CONV_2D").layers
