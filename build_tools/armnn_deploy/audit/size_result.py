"""A file's sizes added up by one level, and compared with an earlier file's."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.elf.linked import DebugFiles, Linked
from armnn_deploy.elf.sizes import Sizes, measure

Basis = Literal["map", "members", "namespaces", "sections"]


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
    basis: Basis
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


def size_of(
    path: Path, debug_files: DebugFiles, baseline: Path | None, max_growth: Growth | None
) -> SizeResult:
    files = [Subject(path, None, debug_files).linked or path]
    if baseline:
        files.append(Subject(baseline, None, DebugFiles()).linked or baseline)
    # Two files must be divided up alike, or everything would seem to have moved.
    linked = [file for file in files if isinstance(file, Linked)]
    by_map = all(file.link_map for file in linked)
    by_symbol = all(file.symbols for file in linked) or not any(file.symbols for file in linked)
    new, *old = (measure(file, by_map=by_map, by_symbol=by_symbol) for file in files)
    has_names = by_symbol and all(file.symbols or file.elf.dynamic_symbols for file in linked)
    basis: Basis = "map" if by_map else "namespaces" if has_names else "sections"
    return SizeResult(
        file=str(path),
        sizes=new,
        basis=basis if isinstance(files[0], Linked) else "members",
        baseline_file=str(baseline) if baseline else None,
        baseline=old[0] if old else None,
        max_growth=max_growth,
    )


def _totals(sizes: Sizes, level: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for owner, size in sizes.items():
        name = getattr(owner, level)
        if level == "member" and not owner.library.startswith("["):
            name = f"{owner.library}({name})"
        totals[name] += size
    return totals
