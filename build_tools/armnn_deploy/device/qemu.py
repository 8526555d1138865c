"""Running a program under QEMU's user-mode emulation of the board's own CPU."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import HostError
from armnn_deploy.device.shown_cpu import cpu_option, shown_root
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
        root = ["-L", str(shown_root(self.board, self.runtime_root))]
        emulator = [*(self.emulator or [self.board.qemu_program]), "-cpu", cpu_option(self.board)]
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
        command = self.command(program, arguments)
        outcome = process.run(command, cwd=folder, env=env, timeout=timeout)
        if self._itself_failed(outcome):
            ending = f"{self.board.qemu_program} {outcome.ending}"
            raise HostError(f"{ending}\n{outcome.last_words}".strip())
        return outcome

    def run_attached(self, program: Path, arguments: Sequence[str]) -> int:
        """On our own standard streams. Returns the status."""
        return subprocess.call(process.announced(self.command(program, arguments)))

    def _itself_failed(self, outcome: process.Outcome) -> bool:
        """QEMU ends as its guest does, but says so when that is by a crash."""
        if outcome.status < 0:
            return not outcome.timed_out and "uncaught target signal" not in outcome.stderr
        return not outcome.ok and outcome.last_words.startswith(f"{self.board.qemu_program}: ")
