"""The steps of `audit`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.audit.audit_result import AuditResult
from armnn_deploy.audit.auditing import apply_rules
from armnn_deploy.audit.subject import Expectations, Subject
from armnn_deploy.elf.linked import Companions
from armnn_deploy.elf.sizes import measure

if TYPE_CHECKING:
    from armnn_deploy.target.board import Board


def audit_file(
    path: Path,
    *,
    board: "Board | None" = None,
    require: Sequence[str] = (),
    static: bool = False,
    sysroot: Path | None = None,
    max_size: int | None = None,
    link_map: Path | None = None,
    link_folder: Path | None = None,
    debug_file: Path | None = None,
    with_sizes: bool = True,
) -> AuditResult:
    """`with_sizes` adds the breakdown that only the HTML report shows."""
    subject = Subject(path, sysroot, Companions(debug_file, link_map, link_folder))
    result = apply_rules(subject, Expectations(board, tuple(require), static, max_size))
    return replace(result, sizes=measure(subject.linked or path)) if with_sizes else result
