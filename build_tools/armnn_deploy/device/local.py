"""Running a board's programs on this machine: under QEMU, or as they are if it is that board."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import HostError
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.target.board import Board


@dataclass(frozen=True)
class Native:
    description = "this machine"

    def command(self, program: Path, arguments: Sequence[str]) -> list[str]:
        return [str(program.absolute()), *arguments]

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
        if outcome.was_killed_from_outside:
            raise HostError(f"{program.name} {outcome.ending}")
        return outcome

    def run_attached(self, program: Path, arguments: Sequence[str]) -> int:
        """On our own standard streams. Returns the status."""
        return subprocess.call(process.announced(self.command(program, arguments)))


def local_device(board: Board, runtime_root: Path | None = None) -> Qemu | Native:
    return Native() if board.is_native else Qemu(board, runtime_root)


def where(device: Qemu | Native) -> str:
    return f"{'on' if isinstance(device, Native) else 'under'} {device.description}"
