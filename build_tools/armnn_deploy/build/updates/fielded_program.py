"""A built program, as its file alone describes it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from armnn_deploy.audit.kernel_rules import gather_kernels
from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.errors import InputError
from armnn_deploy.build.updates.program_record import ProgramRecord, read_record, usual_board
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.linked import DebugFiles
from armnn_deploy.elf.notes import marked_extensions
from armnn_deploy.libraries.pinned.symbols import APPLIES_PLACEMENT, PARSES_MODELS
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.target.backends import BUILT_IN
from armnn_deploy.target.board import Board
from armnn_deploy.target.cpu_fit import extensions_of_cpu
from armnn_deploy.target.extensions import described, in_order
from armnn_deploy.target.project import Project


@dataclass(frozen=True)
class FieldedProgram:
    """The record says what the link was offered. The rest is what the application took of it."""

    path: Path
    record: ProgramRecord
    parses_models: bool
    applies_placement: bool
    kernels: frozenset[str] | None
    """Those of TFLite's interpreter. None if it has no interpreter."""
    extensions: tuple[str, ...]
    """Those of aarch64 without which it does not start."""

    @classmethod
    def read(cls, path: Path) -> Self:
        record, elf = read_record(path), Elf.open(path)
        interpreter = gather_kernels(Subject(path, None, DebugFiles())).state
        return cls(
            path,
            record,
            parses_models=any(map(elf.loads, PARSES_MODELS)),
            applies_placement=elf.loads(APPLIES_PLACEMENT),
            kernels=frozenset(interpreter.kernels) if interpreter else None,
            extensions=marked_extensions(elf),
        )

    def board(self, named: Board | None, project: Project | None) -> Board:
        """A board file knows more than the record does: its toolchain, and its own sources."""
        arch, recorded = self.record.arch, self.record.board
        if named and named.arch != arch:
            message = f"{self.path} is for {arch}, but {named.name} is {named.arch}"
            raise InputError(message, "Leave out --target.")
        if named and (lacked := self._lacked_by(named)):
            message = f"{self.path} does not start on {named.name}, which lacks {lacked}"
            raise InputError(message, "Leave out --target, or build it again for that board.")
        listed = project.boards() if project and not named else []
        listed = [it for it in listed if it.arch == arch and not self._lacked_by(it)]
        alike = (it for it in listed if it.name == (recorded or it).name)
        board = named or next(alike, recorded or usual_board(arch, self.extensions))
        # The check must run the program's kernels, though the board could run better ones.
        return board.model_copy(update={"extensions": in_order(self.extensions)})

    def _lacked_by(self, board: Board) -> str:
        unlisted = [it for it in self.extensions if it not in board.extensions]
        present = (unlisted and extensions_of_cpu(board)) or ()
        return " and ".join(described(it) for it in unlisted if it not in present)

    def choices(self, of_project: LinkChoices) -> LinkChoices:
        """A last backend that was left out stays, so that it can be named if the model needs it."""
        ids = self.record.checked_on
        if ids and ids[0] not in self.record.backends:
            ids = self.record.backends or ids
        return replace(
            of_project,
            backends=tuple(it for name in ids for it in BUILT_IN if it.id == name),
            backends_named=True,
            stock_kernels=self.record.stock_kernels,
        )
