"""The part of cpu-mismatch for aarch64, whose files do not record what they were compiled for."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from armnn_deploy.audit.extension_uses import (
    ExtensionUse,
    Guard,
    uses_in_linked,
    uses_in_objects,
)
from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.text import some_of
from armnn_deploy.elf.image import why_unreadable
from armnn_deploy.elf.notes import RECORD_MARK, marked_extensions
from armnn_deploy.target.cpu_fit import extensions_of_cpu, how_to_fit
from armnn_deploy.target.extensions import described, in_order

if TYPE_CHECKING:
    from armnn_deploy.target.board import Board

_RULE = "cpu-mismatch"
_DOUBTS = {
    Guard.UNKNOWN: (Severity.WARNING, "Nothing proves that it is used only where the CPU has it."),
    Guard.LIKELY: (Severity.NOTE, "It seems to be chosen at run time, but that is not proven."),
}


def extension_mismatch(subject: Subject, board: "Board") -> Iterator[Finding]:
    if members := [it for it in subject.members if it.is_elf]:
        marked = [name for it in members for name in marked_extensions(it.elf())]
        yield from _judged(subject.path.name, marked, list(uses_in_objects(members)), board)
    for file in (it for it in subject.files if it.elf.machine == "aarch64"):
        uses = list(uses_in_linked(file))
        if not file.symbols and file.elf.loads(RECORD_MARK):
            # `build` has judged those with the symbols at hand.
            uses = [it for it in uses if it.guard is not Guard.LIKELY]
        yield from _judged(file.path.name, marked_extensions(file.elf), uses, board)
        if reason := why_unreadable(file.elf):
            message = f"Nothing proves that {file.path.name} fits the board's CPU: {reason}."
            yield Finding(_RULE, Severity.WARNING, message, "Audit the file as it was linked.")


def _judged(
    name: str, marked: Sequence[str], uses: Sequence[ExtensionUse], board: "Board"
) -> Iterator[Finding]:
    wanted = dict.fromkeys([*marked, *in_order(it.extension for it in uses)])
    if not (unlisted := [it for it in wanted if it not in board.extensions]):
        return
    present = extensions_of_cpu(board)
    for extension in (it for it in unlisted if it not in (present or ())):
        own = [it for it in uses if it.extension == extension]
        guard = next((it for it in Guard if any(use.guard is it for use in own)), Guard.NONE)
        places = some_of((f"{it.instruction} in {it.place}" for it in own if it.guard is guard), 20)
        verb = "may lack" if present is None else "lacks"
        message = f"{board.name} ({board.cpu}) {verb} {described(extension)}, which {name} "
        message += "was built for" if extension in marked else "uses"
        message += f": {places}." if places else "."
        severity, fix = Severity.ERROR, how_to_fit(board)
        if extension in marked:
            message += " Without that it stops as it starts."
            fix = "Build it again for this board."
        elif guard in _DOUBTS:
            severity, doubt = _DOUBTS[guard]
            message += f" {doubt}"
            fix = f"Run it on the board's CPU, or audit it with its symbols. If it fails: {fix}"
        if present is None:
            severity = Severity.WARNING if severity is Severity.ERROR else severity
            fix = "List the CPU's `extensions` in the board file, or install its compiler."
        yield Finding(_RULE, severity, message, fix)
