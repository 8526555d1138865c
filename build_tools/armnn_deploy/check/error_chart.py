"""The geometry of the chart of errors along a network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from armnn_deploy.check.checked_model import Deviation, OperatorResult

_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 990, 10, 190
_LOWEST_POWER, _HIGHEST_POWER = -3, 3


@dataclass(frozen=True)
class Column:
    operator: OperatorResult
    x: float
    own_y: float | None
    drift_y: float | None


@dataclass(frozen=True)
class Chart:
    columns: tuple[Column, ...]
    column_width: float
    ticks: tuple[tuple[str, float], ...]
    limit_y: float
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


def _y(share: float) -> float:
    power = min(math.log10(max(share, 10.0**_LOWEST_POWER)), _HIGHEST_POWER)
    height = (power - _LOWEST_POWER) / (_HIGHEST_POWER - _LOWEST_POWER)
    return round(_BOTTOM - height * (_BOTTOM - _TOP), 1)


def error_chart(operators: Sequence[OperatorResult]) -> Chart | None:
    """Errors are drawn as multiples of the allowance, so that steps and floats share an axis."""
    if not any(op.backend for op in operators):
        return None

    def place(error: Deviation | None) -> float | None:
        return _y(error.of_allowance) if error else None

    width = (_RIGHT - _LEFT) / len(operators)
    columns = (
        Column(op, round(_LEFT + (n + 0.5) * width, 1), place(op.own_error), place(op.drift))
        for n, op in enumerate(operators)
    )
    shares = [10.0**power for power in range(_LOWEST_POWER, _HIGHEST_POWER + 1)]
    ticks = tuple((f"{share:g}", _y(share)) for share in shares)
    return Chart(tuple(columns), round(width, 2), ticks, _y(1))
