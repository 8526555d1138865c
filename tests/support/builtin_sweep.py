"""What becomes of each builtin operator. To write the manual's table anew, in `tests/`:

../.venv/bin/python -m support.builtin_sweep
"""

import tempfile
from pathlib import Path

from armnn_deploy.check.checking import check
from armnn_deploy.model.model import read_model
from armnn_deploy.target.board import load_board
from support.builtins import BUILTINS, NOT_RUN_BY_LITERT
from support.libraries import runner_for
from support.tool import ROOT, WANDBOARD

PAGE = ROOT / "docs" / "operators.md"
_TABLE = "| Operator |"


def checked(name):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"{name}.tflite")).write_bytes(BUILTINS[name]())
        return check(read_model(path, {}), runner_for(), load_board(WANDBOARD))


def row(name, result):
    """The model has other operators only where this one cannot stand alone."""
    own = [op for op in result.operators if op.op == name] or result.operators
    notes = {it.rule for it in result.findings if it.operator == own[0].index}
    if not result.ok:
        where = f"refused: {result.verdict}"
    elif f"{name} (" in "".join(
        it.message for it in result.findings if it.rule == "operator-folded"
    ):
        where = "worked out ahead"
    else:
        where = own[0].backend + ", rewritten" * ("operator-rewritten" in notes)
    return f"| {name} | {where} |"


if __name__ == "__main__":
    rows = [row(name, checked(name)) for name in sorted(BUILTINS)]
    rows += [f"| {name} | LiteRT does not run it |" for name in sorted(NOT_RUN_BY_LITERT)]
    opening = PAGE.read_text().partition(_TABLE)[0]
    PAGE.write_text("\n".join([f"{opening}{_TABLE} Runs on |", "|---|---|", *rows, ""]))
