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
from armnn_deploy.libraries.pinned.symbols import APPLIES_PLACEMENT, PARSES_MODELS
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.target.backends import BUILT_IN
from armnn_deploy.target.board import Board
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
        )

    def board(self, named: Board | None, project: Project | None) -> Board:
        """A board file knows more than the record does: its toolchain, and its own sources."""
        arch, recorded = self.record.arch, self.record.board
        if named and named.arch != arch:
            message = f"{self.path} is for {arch}, but {named.name} is {named.arch}"
            raise InputError(message, "Leave out --target.")
        listed = project.boards() if project and not named else []
        alike = (it for it in listed if it.arch == arch and it.name == (recorded or it).name)
        return named or next(alike, recorded or usual_board(arch))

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
