"""The steps of `size`."""

from pathlib import Path

from armnn_deploy.audit.size_result import Growth, SizeResult
from armnn_deploy.audit.subject import Subject
from armnn_deploy.elf.linked import Companions, Linked
from armnn_deploy.elf.sizes import measure


def size_of(
    path: Path, companions: Companions, baseline: Path | None, max_growth: Growth | None
) -> SizeResult:
    files = [Subject(path, None, companions).linked or path]
    if baseline:
        files.append(Subject(baseline, None, Companions()).linked or baseline)
    # Two files must be divided up alike, or everything would seem to have moved.
    linked = [file for file in files if isinstance(file, Linked)]
    by_map = all(file.link_map for file in linked)
    by_symbol = all(file.symbols for file in linked) or not any(file.symbols for file in linked)
    new, *old = (measure(file, by_map=by_map, by_symbol=by_symbol) for file in files)
    has_names = by_symbol and all(file.symbols or file.elf.dynamic_symbols for file in linked)
    basis = "map" if by_map else "namespaces" if has_names else "sections"
    return SizeResult(
        file=str(path),
        sizes=new,
        basis=basis if isinstance(files[0], Linked) else "members",
        baseline_file=str(baseline) if baseline else None,
        baseline=old[0] if old else None,
        max_growth=max_growth,
    )
