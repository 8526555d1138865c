"""Boards, as `targets` shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_deploy.base.json_reports import JsonReport
from armnn_deploy.base.text import aligned
from armnn_deploy.target.board import Board


def board_table(boards: Sequence[Board]) -> str:
    rows = [
        (it.name, it.cpu, it.fpu or "", str(it.cores), f"{it.memory_mb} MB", it.description)
        for it in boards
    ]
    return aligned([("Board", "CPU", "FPU", "Cores", "Memory", ""), *rows])


@dataclass(frozen=True)
class TargetsReport(JsonReport):
    boards: tuple[Board, ...]
