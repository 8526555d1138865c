"""Running a program under QEMU's user-mode emulation of the board's own CPU."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.target.board import Board


@dataclass(frozen=True)
class Qemu:
    board: Board
    runtime_root: Path | None = None
    """Where a dynamic program's loader and C libraries are."""
    options: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()
    """The command to use in place of the installed QEMU."""

    @property
    def description(self) -> str:
        return f"{self.board.qemu_program} -cpu {self.board.qemu_cpu}"

    def command(self, program: Path, arguments: Sequence[str]) -> list[str]:
        root = ["-L", str(self.runtime_root)] if self.runtime_root else []
        emulator = [*(self.emulator or [self.board.qemu_program]), "-cpu", self.board.qemu_cpu]
        return [*emulator, *root, *self.options, str(program.absolute()), *arguments]

    def run(
        self,
        program: Path,
        arguments: Sequence[str],
        *,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None,
    ) -> process.Outcome:
        return process.run(self.command(program, arguments), cwd=folder, env=env, timeout=timeout)

    def run_attached(self, program: Path, arguments: Sequence[str]) -> int:
        """On our own standard streams. Returns the status."""
        return subprocess.call(process.announced(self.command(program, arguments)))
