"""Boards, as `targets` shows them."""

import json
from collections.abc import Sequence

from armnn_deploy.config.board import Board
from armnn_deploy.report.document import json_document
from armnn_deploy.report.table import aligned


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
