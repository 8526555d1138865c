"""Boards, as `targets` shows them."""

import json
from collections.abc import Sequence

from armnn_deploy.base.json_reports import json_document
from armnn_deploy.base.table import aligned
from armnn_deploy.target.board import Board


def board_table(boards: Sequence[Board]) -> str:
    rows = [
        (it.name, it.cpu, it.fpu or "", str(it.cores), f"{it.memory_mb} MB", it.description)
        for it in boards
    ]
    return aligned([("Board", "CPU", "FPU", "Cores", "Memory", ""), *rows])


def board_keys(board: Board) -> str:
    """A board file that needs no other."""
    values = board.model_dump(mode="json", exclude_none=True, exclude={"extends"})
    return "\n".join(f"{key} = {json.dumps(it, ensure_ascii=False)}" for key, it in values.items())


def boards_json(boards: Sequence[Board]) -> str:
    listed = [board.model_dump(mode="json", exclude={"format"}) for board in boards]
    return json_document(1, (), boards=listed)
