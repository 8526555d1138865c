"""The output folder. An executable under its own name there is always the last build's result."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.files import copy_atomically, write_atomically
from armnn_deploy.link.choices import SHARED_LIBRARIES

_REPORTS = ("audit.json", "audit.html", "NOTICES.txt")


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    name: str
    board: str

    @property
    def tarball(self) -> Path:
        return self.path / f"{self.name}-{self.board}.tar.gz"

    def program(self, *, failed: bool) -> Path:
        return self.path / (f"{self.name}.failed" if failed else self.name)

    def withdraw(self) -> None:
        """Take back the last result. Its executable is NAME.previous until there is a new one."""
        if (self.path / self.name).is_file():
            (self.path / self.name).replace(self._previous)
        for name in (*_with_companions(self.name, *SHARED_LIBRARIES), *_REPORTS):
            (self.path / name).unlink(missing_ok=True)
        self.program(failed=True).unlink(missing_ok=True)
        self.tarball.unlink(missing_ok=True)

    def publish(
        self, work: Path, libraries: list[str], files: Mapping[str, str | bytes], *, failed: bool
    ) -> list[Path]:
        """Returns all that was written. The executable is the last."""
        for name, content in files.items():
            write_atomically(self.path / name, content)
        names = ["compile_commands.json", *_with_companions(*libraries, self.name)]
        copies = {name: self.path / name for name in names}
        copies[self.name] = self.program(failed=failed)
        for name, destination in copies.items():
            copy_atomically(work / name, destination)
        if not failed:
            self._previous.unlink(missing_ok=True)
        return [*(self.path / name for name in files), *copies.values()]

    @property
    def _previous(self) -> Path:
        return self.path / f"{self.name}.previous"


def _with_companions(*binaries: str) -> list[str]:
    return [f"{name}{suffix}" for name in binaries for suffix in (".debug", ".map", "")]
