"""A file's sizes added up by one level, and compared with an earlier file's."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.elf.sizes import Owner, Sizes

LEVELS = Owner._fields


class Row(NamedTuple):
    name: str
    size: int
    before: int

    @property
    def change(self) -> int:
        return self.size - self.before


@dataclass(frozen=True)
class Growth:
    """How much a file may grow."""

    amount: float
    is_percentage: bool


@dataclass(frozen=True)
class SizeResult:
    file: str
    sizes: Sizes
    basis: str
    """What tells libraries apart: "map", "members", "namespaces" or "sections"."""
    baseline_file: str | None = None
    baseline: Sizes | None = None
    max_growth: Growth | None = None

    def rows(self, level: str) -> list[Row]:
        """Largest first; or, with a baseline, only what changed, the greatest change first."""
        now, before = _totals(self.sizes, level), _totals(self.baseline or Counter(), level)
        rows = (Row(name, now[name], before[name]) for name in now.keys() | before.keys())
        return sorted((r for r in rows if r.change), key=lambda r: (-abs(r.change), r.name))

    @property
    def findings(self) -> list[Finding]:
        if self.baseline is None or self.max_growth is None:
            return []
        before, limit = self.baseline.total(), self.max_growth
        allowed = int(limit.amount * before / 100 if limit.is_percentage else limit.amount)
        growth = self.sizes.total() - before
        if growth <= allowed:
            return []
        worst = max(self.rows("member"), key=lambda row: row.change)
        message = (
            f"It grew by {growth:,} bytes, and {allowed:,} are allowed. "
            f"{worst.name} grew most, by {worst.change:,}."
        )
        fix = "Ask `armnn-deploy why FILE NAME` what brought it in, or raise --max-growth."
        return [Finding("size-growth", Severity.ERROR, message, fix)]


def _totals(sizes: Sizes, level: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for owner, size in sizes.items():
        name = getattr(owner, level)
        if level == "member" and not owner.library.startswith("["):
            name = f"{owner.library}({name})"
        totals[name] += size
    return totals
