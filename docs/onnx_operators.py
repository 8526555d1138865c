"""Writes onnx-operators.md: the converter's table, and how onnx's node tests fare with it.

PYTHONPATH=tests .venv/bin/python docs/onnx_operators.py
"""

from collections import Counter
from pathlib import Path

import onnx

from armnn_deploy.model.litert import LiteRt
from armnn_deploy.model.onnx_conversion.nodes.catalogue import DEFINED_BY_ONNX, FAMILIES
from armnn_deploy.model.onnx_conversion.onnx_library import NEWEST_OPSET, OLDEST_OPSET
from armnn_deploy.model.onnx_conversion.values import TYPES
from support.onnx_node_cases import ROUNDING, Verdict, all_cases, outcome

PAGE = Path(__file__).with_name("onnx-operators.md")
INTRODUCTION = f"""\
# ONNX operators

What the [conversion from ONNX](onnx.md) takes, in opsets {OLDEST_OPSET} to {NEWEST_OPSET}. \
The onnx library upgrades an older
model first. `docs/onnx_operators.py` writes this page.

- At run time a tensor is one of {", ".join(TYPES)}. It has a fixed shape,
  and no model's output is empty.
- "Constant" includes all that follows from constants and shapes. A node of any operator of the
  standard is worked out ahead if all its inputs are constant, unless it is random.
- A model's own functions are inlined. Nodes that no output needs are dropped.
- Any other node is refused, by name and with the reason.
"""


def rows():
    """Family, operator and limits."""
    for family in FAMILIES:
        yield from ((family.title, name, it.limits) for name, it in sorted(family.entries.items()))
    yield from (("Inlined from ONNX's definition", name, "") for name in DEFINED_BY_ONNX)


def counts(outcomes):
    def line(title, chosen):
        verdicts = Counter(each.verdict for each in chosen)
        agree, refused, wrong = (
            verdicts[it] for it in (Verdict.AGREES, Verdict.REFUSED, Verdict.WRONG)
        )
        share = agree / len(chosen)
        return f"| {title} | {len(chosen)} | {agree} ({share:.1%}) | {refused} | {wrong} |"

    return f"""\
## Node tests

The cases of onnx {onnx.__version__}, converted and then run by LiteRT on the host.

| Cases | Count | Agree | Refused by name | Wrong |
|---|---:|---:|---:|---:|
{line("All", outcomes)}
{line("Of the operators below, in the types above", [it for it in outcomes if it.in_scope])}

A case gives even weights, axes and sizes as inputs. So it also runs as an exporter would write it,
with all inputs but the first stored, or all where the operator takes only constants. It agrees if
one form does and neither is wrong. Integers must be equal. Floats have the case's own tolerance,
plus {ROUNDING:g} of the largest expected value for sums that cancel.
"""


def table(outcomes):
    lines, last = [], None
    for family, name, limits in rows():
        if family != last:
            lines += [
                "",
                f"## {family}",
                "",
                "| Operator | Limits | Cases that agree |",
                "|---|---|---:|",
            ]
        own = [it.verdict for it in outcomes if it.in_scope and it.operators == {name}]
        share = f"{own.count(Verdict.AGREES)} of {len(own)}" if own else ""
        lines.append(f"| {name} | {limits} | {share} |")
        last = family
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    with LiteRt() as litert:
        outcomes = [outcome(case, litert) for case in all_cases()]
    PAGE.write_text(f"{INTRODUCTION}\n{counts(outcomes)}{table(outcomes)}")
