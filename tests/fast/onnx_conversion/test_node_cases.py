"""The node tests that come with the onnx package, and the page that counts them."""

import re
import runpy

import pytest

from support.onnx_node_cases import Verdict, all_cases, cases_of, outcome
from support.tool import ROOT


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_no_case_is_wrong_and_nine_in_ten_of_ours_agree(litert):
    outcomes = [outcome(case, litert) for case in all_cases()]
    assert [(it.case, it.detail) for it in outcomes if it.verdict is Verdict.WRONG] == []
    ours = [each.verdict for each in outcomes if each.in_scope]
    assert ours.count(Verdict.AGREES) >= 0.9 * len(ours) > 1000


def test_the_cases_of_some_operators_agree(litert):
    names = "conv convtranspose einsum gathernd gru lstm pad resize slice softmax stft topk"
    outcomes = [outcome(case, litert) for case in cases_of(names.split())]
    assert [(it.case, it.detail) for it in outcomes if it.verdict is Verdict.WRONG] == []
    assert [each.verdict for each in outcomes].count(Verdict.AGREES) > 100


def test_the_page_lists_the_operators_of_the_table():
    generator = runpy.run_path(ROOT / "docs/onnx_operators.py")
    page = generator["PAGE"].read_text()
    assert page.startswith(generator["INTRODUCTION"])
    assert re.sub(r"\| \d+ of \d+ \|", "|  |", page).endswith(generator["table"]([]))
