"""Every builtin operator that LiteRT runs is right, and pruning cuts nothing that it executes."""

from itertools import cycle

import pytest

from armnn_deploy.device.qemu import Qemu
from armnn_deploy.libraries.pinned.interpreter_cuts import for_other_types
from armnn_deploy.link.runner import Runner
from armnn_deploy.model import tflite
from armnn_deploy.model.deployment import TFLITE, adapted
from armnn_deploy.model.generated_inputs import STYLES, drawn
from armnn_deploy.target.board import load_board
from support import builtin_sweep
from support.builtins import BUILTINS
from support.executed import executed_functions
from support.libraries import runner_for
from support.models import TYPES
from support.operators import OPERATORS, operator_model
from support.tool import WANDBOARD


def assert_no_executed_variant_is_cut(folder, model, types, inputs, samples=1):
    program, log = runner_for().with_interpreter().program, folder / "translated.log"
    device = Qemu(load_board(WANDBOARD), options=("-d", "in_asm", "-D", str(log)))
    run = Runner(program, device, threads=1).run(model, inputs, samples=samples)
    assert not run.failure, run.log
    executed = executed_functions(program, log)
    assert [it for it in executed if all(for_other_types(name, types) for name in it)] == []


@pytest.mark.parametrize("name", BUILTINS)
def test_a_builtin_is_right_and_runs_where_the_manual_says(tmp_path, name):
    checked = builtin_sweep.checked(name)
    assert checked.ok, checked.findings
    assert builtin_sweep.row(name, checked) in builtin_sweep.PAGE.read_text().splitlines()
    if checked.kernels:
        shipped = (checked.content, checked.needs.tflite_types, checked.inputs, checked.samples)
        assert_no_executed_variant_is_cut(tmp_path, *shipped)


# One form of each operator, with the types in turn.
FORMS = list({name.partition("_")[0]: name for name in OPERATORS}.values())
TYPE_OF = dict(zip(FORMS, cycle(TYPES)))
# TFLite 2.14 lacks the type whose turn it is for these.
TYPE_OF |= dict.fromkeys(("ceil", "div", "elu", "floor_div", "neg", "pow", "rsqrt"), "float32")
TYPE_OF |= dict.fromkeys(("sqrt", "square"), "float32")
TYPE_OF |= dict.fromkeys(("concat_rescaled", "detection_by_class", "quantize"), "uint8")


@pytest.mark.parametrize(("name", "dtype"), TYPE_OF.items())
def test_arm_nns_operators_keep_their_variants_on_tflite(tmp_path, name, dtype):
    graph = tflite.parse(operator_model(name, dtype), name)
    deployment = adapted(graph, dict.fromkeys(graph.operators, TFLITE))
    inputs = [values.tobytes() for values in drawn(graph, len(STYLES) - 1).values()]
    assert_no_executed_variant_is_cut(tmp_path, deployment.content, deployment.kernel_types, inputs)
