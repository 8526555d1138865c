"""Telling rounding from faults, tracing them and mending them, on a device with planted faults."""

import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armnn_deploy.base.errors import HostError
from armnn_deploy.check import checking
from armnn_deploy.check.bundle import support_bundle
from armnn_deploy.check.check_report import check_html, check_json, check_text
from armnn_deploy.check.checking import forbidding_fallback
from armnn_deploy.check.shrink import shrink
from armnn_deploy.link.runner import Runner
from armnn_deploy.model import tflite
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from support.faulty_device import CRASH, HANG, FaultyDevice, Misbehaviour
from support.model_reports import valid
from support.models import Net, reference_outputs
from support.tool import WANDBOARD

BOARD = load_board(WANDBOARD)


def chain(dtype="int8", length=6):
    """Operator n is a convolution whose output is named `op<n>`."""
    net = Net(dtype)
    x = net.input(1, 5, 5, 4)
    for index in range(length):
        x = net.conv(x, 4)
        net.graph.tensors[x.index].name = f"op{index}"
    return net.finish(x)


@pytest.fixture
def check(saved):
    def run(model, behave=None, *, device=None, how=checking.check, board=BOARD, **changes):
        runner = Runner(Path(__file__), device or FaultyDevice(behave), ("CpuAcc", "CpuRef"), 4)
        return how(read_model(saved(model), {}), replace(runner, **changes), board)

    return run


def at(name, fault, backends=("CpuAcc",)):
    def behave(step, values):
        if step.name != name or step.backend not in backends:
            return values
        if isinstance(fault, Misbehaviour):
            raise fault
        return fault(values)

    return behave


def one_value_off(amount):
    def fault(values):
        values = values.astype(np.float64)
        values.flat[np.abs(values).argmin()] += amount
        return values

    return fault


def rules(result):
    return {finding.rule: finding for finding in result.findings}


def test_a_right_model_is_ok_after_three_runs(check):
    device = FaultyDevice()
    result = check(chain(), device=device)
    assert (result.verdict, result.findings, device.runs) == ("ok", (), [6, 6, 6])
    assert [op.own_error.amount for op in result.operators] == [0] * 6


def test_rounding_that_piles_up_is_drift_and_no_fault(check):
    result = check(chain(length=10), lambda _, values: np.minimum(values.astype(int) + 1, 127))
    assert result.verdict == "ok"
    assert result.outputs[0].drift.amount > 2
    assert "leans one way" in rules(result)["rounding-drift"].message


@pytest.mark.parametrize(
    ("dtype", "fault"),
    [
        ("int8", one_value_off(3)),
        ("uint8", one_value_off(3)),
        ("float32", one_value_off(0.005)),
        ("float32", one_value_off(np.nan)),
        ("float32", lambda values: values * 1.002),
    ],
)
def test_a_small_fault_is_found_however_little_reaches_the_output(check, dtype, fault):
    result = check(chain(dtype), at("op2", fault))
    assert (result.verdict, result.placement) == ("fallback", {2: "CpuRef"})
    assert rules(result)["wrong-result"].operator == 2


def test_an_operator_that_only_moves_values_must_be_exact(check):
    net = Net("int8")
    model = net.finish(net.transpose(net.input(1, 3, 4, 2), 0, 2, 1, 3))
    assert check(model, at("t2", one_value_off(1))).placement == {0: "CpuRef"}


def test_cancellation_in_floats_is_no_fault(check):
    net = Net()
    weights = np.array([[1e4, -1e4, 1e-3]])
    x = net.input(1, 1)
    same = net.concat([x, x, x], 1)
    inputs = [same, net.tensor((1, 3), data=weights), None]
    model = net.finish(net.op("FULLY_CONNECTED", inputs, net.tensor((1, 1), name="sum")))
    # Another order of summation loses the small term among the large ones.
    assert check(model, at("sum", lambda values: values * 1.5)).verdict == "ok"


@pytest.mark.parametrize(
    ("fault", "rule", "verdict"),
    [
        (CRASH, "crash", "crash"),
        (HANG, "hang", "crash"),
        (Misbehaviour(-11), "crash", "crash"),
        (Misbehaviour(1, "armnn-run: failed while loading: no\n"), "refusal", "unsupported"),
        (lambda values: values // 2, "wrong-result", "mismatch"),
    ],
)
def test_each_kind_of_fault_is_traced_and_mended_if_it_can_be(check, fault, rule, verdict):
    mended = check(chain(), at("op3", fault))
    assert (mended.verdict, mended.ok) == ("fallback", True)
    assert [op.backend for op in mended.operators] == ["CpuAcc"] * 3 + ["CpuRef"] + ["CpuAcc"] * 2
    assert not forbidding_fallback(mended).ok

    result = check(chain(), at("op3", fault, ("CpuAcc", "CpuRef")))
    assert (result.verdict, result.ok, result.placement) == (verdict, False, {})
    finding = rules(result)[rule]
    assert (finding.operator, finding.severity) == (3, "error")
    assert "int8[1,5,5,4]" in finding.message and "stride_w=1" in finding.message
    (reproducer,) = result.reproducers
    assert len(tflite.parse(reproducer.model, "").operators) == 1
    valid("check", check_json(result))


def test_a_fault_that_exposing_tensors_hides_is_traced_to_its_pair(check):
    def behave(step, values):
        shares_memory = step.name == "op3" and step.fed_by == {"op2"} and step.backend == "CpuAcc"
        return values // 2 if shares_memory else values

    result = check(chain(), behave)
    assert result.reproducers[0].operators == (2, 3)
    assert (result.verdict, result.placement) == ("fallback", {3: "CpuRef"})


def test_a_failure_of_a_part_for_its_own_reasons_does_not_divert_the_search(check):
    def behave(step, values):
        if step.name == "op1" and not step.fed_by:
            raise Misbehaviour(1, "armnn-run: failed while loading: something else\n")
        return at("op4", Misbehaviour(1, "armnn-run: failed while loading: this\n"))(step, values)

    assert check(chain(), behave).placement == {4: "CpuRef"}


def test_many_operators_with_one_fault_do_not_each_cost_a_search(check):
    faulty = {f"op{index}" for index in range(0, 24, 2)}

    def behave(step, values):
        return at(step.name, CRASH)(step, values) if step.name in faulty else values

    device = FaultyDevice(behave)
    result = check(chain(length=24), device=device)
    assert sorted(result.placement) == list(range(0, 24, 2))
    assert len(device.runs) < 80


def deep_division():
    """Whatever the model's input, operator 2 is given only small numbers of one sign."""
    net = Net()
    x = net.op("CAST", [net.unary("RELU6", net.input(2, 5))], net.tensor((2, 5), "int32"))
    x = net.op("FLOOR_DIV", [x, net.integers(3)], net.tensor((2, 5), "int32", name="quotient"))
    return net.finish(net.op("CAST", [x], net.tensor((2, 5))))


def wrong_where(condition, backends=("CpuAcc",)):
    def behave(step, values):
        is_faulty = step.op == "FLOOR_DIV" and step.backend in backends
        return values + condition(step.inputs[0]) if is_faulty else values

    return behave


@pytest.mark.parametrize("condition", [lambda x: x < 0, lambda x: x > 2**24])
def test_a_fault_on_values_that_no_sample_brings_to_an_operator_is_mended_or_named(
    check, condition
):
    mended = check(deep_division(), wrong_where(condition))
    assert (mended.verdict, mended.placement) == ("fallback", {2: "CpuRef"})
    assert "to mend a wrong result" in mended.operators[2].reason
    assert [it.backend for it in mended.runs[1].layers] == ["CpuAcc"] * 2 + ["CpuRef", "CpuAcc"]

    result = check(deep_division(), wrong_where(condition, ("CpuAcc", "CpuRef")))
    assert (result.verdict, rules(result)["wrong-result"].operator) == ("mismatch", 2)
    assert "FLOOR_DIV" in rules(result)["wrong-result"].message
    assert result.operators[2].own_error.of_allowance > 1
    (reproducer,) = result.reproducers
    shown, expected = (
        np.load(io.BytesIO(it[0])) for it in (reproducer.inputs, reproducer.expected)
    )
    assert condition(shown).any()
    assert np.array_equal(reference_outputs(reproducer.model, [shown])[0], expected)
    valid("check", check_json(result))


def test_a_crash_on_edge_values_is_a_fault_but_one_for_being_cut_out_is_not(check):
    def crashing(when):
        def behave(step, values):
            if step.op == "FLOOR_DIV" and when(step):
                raise CRASH
            return values

        return behave

    assert check(deep_division(), crashing(lambda s: s.inputs[0].min() < 0)).verdict == "crash"
    assert check(deep_division(), crashing(lambda s: not s.fed_by)).verdict == "ok"


def test_edge_values_cost_a_right_model_one_more_run(check):
    device = FaultyDevice()
    assert (check(deep_division(), device=device).verdict, device.runs) == ("ok", [4] * 4)


@pytest.mark.parametrize(("cores", "threads"), [(4, 1), (1, 2)])
@pytest.mark.parametrize(("fault", "verdict"), [(CRASH, "crash"), (np.negative, "mismatch")])
def test_a_fault_on_the_other_number_of_threads_is_found(check, cores, threads, fault, verdict):
    def on(*backends):
        faulty = at("op1", fault, backends)
        return lambda step, values: faulty(step, values) if step.threads == threads else values

    mended = check(chain(length=3), on("CpuAcc"), threads=cores)
    assert (mended.verdict, mended.placement) == ("fallback", {1: "CpuRef"})
    assert mended.runs[threads].outputs == mended.runs[cores].outputs

    result = check(chain(length=3), on("CpuAcc", "CpuRef"), threads=cores)
    assert (result.verdict, result.findings[0].operator) == (verdict, 1)
    assert f"on {threads} thread" in result.findings[0].message
    assert f"--threads {threads}" in " ".join(result.reproducers[0].arguments)


def test_a_divisor_among_the_inputs_gets_samples_without_a_zero(check):
    net = Net("int32")
    quotient = net.op("FLOOR_DIV", [net.input(900), net.input(900)], net.tensor((900,)))
    assert check(net.finish(quotient)).verdict == "ok"


def test_without_a_later_backend_the_fix_names_one(check):
    result = check(chain(), at("op1", CRASH), backends=("CpuAcc",))
    assert result.verdict == "crash"
    assert "--backends CpuAcc,CpuRef" in rules(result)["crash"].fix


def test_a_model_that_outgrows_the_board_fails(check):
    result = check(chain(), board=BOARD.model_copy(update={"memory_mb": 1}))
    assert (result.verdict, rules(result)["memory"].severity) == ("unsupported", "error")


def test_outputs_that_are_never_numbers_prove_nothing(check):
    net = Net()
    negative = net.unary("NEG", net.unary("EXP", net.unary("TANH", net.input(1, 4))))
    assert check(net.finish(net.unary("LOG", negative))).verdict == "unverified"


def test_seeded_inputs_avoid_saturation_and_undefined_values(check):
    net = Net()
    gain = net.tensor((1,), data=[40.0])
    model = net.finish(net.unary("TANH", net.binary("MUL", net.input(1, 64), gain)))
    first = np.frombuffer(check(model).inputs[0], np.float32)[:64].reshape(1, 64)
    assert np.abs(reference_outputs(model, [first])[0]).max() < 1

    net = Net()
    assert np.frombuffer(check(net.finish(net.unary("LOG", net.input(9)))).inputs[0], "f").min() > 0


def test_a_result_is_remembered_until_something_changes(check, tmp_path, monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_HOME", str(tmp_path / "home"))
    runner = tmp_path / "runner"

    def runs(model, behave=None, **changes):
        device = FaultyDevice(behave)
        result = check(model, device=device, how=checking.stored_check, program=runner, **changes)
        assert result.content == model
        return len(device.runs)

    runner.write_text("one")
    assert runs(chain()) and not runs(chain())
    assert runs(chain("uint8")) and runs(chain(), backends=("CpuRef",))
    runner.write_text("two")
    assert runs(chain(), at("op1", HANG)) and runs(chain())


def test_a_board_that_kills_a_run_or_stalls_once_gives_no_verdict(check):
    with pytest.raises(HostError, match="killed by SIGKILL on a faulty device"):
        check(chain(), at("op1", Misbehaviour(-9)))

    stalls = [HANG]

    def stalling_once(_, values):
        if stalls:
            raise stalls.pop()
        return values

    with pytest.raises(HostError, match="stalled"):
        check(chain(), stalling_once)


def test_only_a_generous_timeout_can_show_a_hang(check):
    with pytest.raises(HostError, match="the 5 s of --timeout"):
        check(chain(), at("op1", HANG), time_limit=5)
    assert rules(check(chain(), at("op1", HANG), time_limit=500))["hang"].operator == 1


def test_a_drifting_output_is_explained_beside_its_figure(check):
    result = check(chain(length=10), lambda _, values: np.minimum(values.astype(int) + 1, 127))
    assert result.outputs[0].drift.amount > 1
    assert re.search(r"off by up to .*\n  drift +that difference is rounding", check_text(result))
    assert re.search(r"off by up to .*\n<tr><th>drift<", check_html(result))
    assert "that difference" not in check_text(check(chain()))


def test_the_page_breaks_no_word_and_a_long_name_does_not_widen_it(check, browser, tmp_path):
    net = Net("int8")
    x = net.depthwise(net.conv(net.input(1, 5, 5, 4), 4))
    result = check(net.finish(net.op("RELU", [x], net.tensor(x.shape, name="model/conv;" * 40))))
    operators = [replace(op, reason="not supported on CpuAcc: " * 20) for op in result.operators]
    (tmp_path / "check.html").write_text(check_html(replace(result, operators=operators)))
    browser.get((tmp_path / "check.html").as_uri())
    lines = "return [...document.querySelectorAll('td code')].map(it => it.getClientRects().length)"
    assert browser.execute_script(lines) == [1, 1, 1]
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")


def test_the_bundle_holds_a_model_that_gives_its_expected_output(check):
    result = check(chain(), at("op2", lambda values: values // 2))
    bundle = zipfile.ZipFile(io.BytesIO(support_bundle(result, {"armnn": "x"}, "the command")))

    def array(name):
        return np.load(io.BytesIO(bundle.read(f"operator-2/{name}0.npy")))

    (expected,) = reference_outputs(bundle.read("operator-2/model.tflite"), [array("input")])
    assert np.array_equal(array("expected"), expected)
    assert np.array_equal(array("actual"), expected // 2)
    readme = bundle.read("README.txt").decode()
    assert "WEIGHTS" in readme and "the command" in readme
    assert json.loads(bundle.read("versions.json")) == {"armnn": "x"}
    assert b"$ armnn-run" in bundle.read("log.txt")


def test_names_stay_text_in_reports(check):
    net = Net()
    x = net.input(1, 4)
    model = net.finish(net.op("RELU", [x], net.tensor((1, 4), name="<script>\x1b[2J")))
    result = check(model)
    assert "<script>" not in check_html(result) and "&lt;script&gt;" in check_html(result)
    assert "\x1b[2J" not in check_text(result)


def test_the_page_marks_backends_and_the_wrong_operator(check):
    mended = check_html(check(chain(), at("op2", CRASH)))
    assert (mended.count('<rect class="good"'), mended.count('<rect class="warn"')) == (5, 1)
    wrong = check_html(check(chain(), at("op2", one_value_off(9)), backends=("CpuAcc",)))
    assert (wrong.count('<circle class="bad"'), wrong.count('<circle class="good"')) == (1, 5)


@given(st.sets(st.integers(0, 99), min_size=1, max_size=3))
def test_shrinking_finds_exactly_the_culprits_in_few_trials(culprits):
    trials = []
    left = shrink(range(100), lambda kept: trials.append(kept) or culprits <= set(kept))
    assert set(left) == culprits
    assert len(trials) <= 16 * len(culprits)


def test_only_what_a_user_can_mend_is_a_warning(check):
    drifting = check(chain(length=10), lambda _, values: np.minimum(values.astype(int) + 1, 127))
    assert {it.severity for it in drifting.findings} == {"note"}

    net = Net()
    heavy = net.op("RELU", [net.input(1, 9000)], net.tensor((1, 9000), name="heavy"))
    slight = net.op("RELU", [net.input(1, 2)], net.tensor((1, 2), name="slight"))
    model = net.finish(heavy, slight)
    assert rules(check(model, at("heavy", CRASH)))["fallback"].severity == "warning"
    assert rules(check(model, at("slight", CRASH)))["fallback"].severity == "note"
