"""The files of a build's folder. An executable under its own name is the last build's result."""

import re
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from armnn_deploy.build.publisher import Content, Publisher
from armnn_deploy.link.choices import SHARED_LIBRARIES

_COMMANDS = "compile_commands.json"
_REPORTS = ("audit.json", "audit.html", "NOTICES.txt")


class Outputs:
    def __init__(self, folder: Path, name: str, board: str) -> None:
        self.folder, self.name = folder, name
        self.tarball = f"{name}-{board}.tar.gz"
        # Not .tar.gz: scripts publish all of those, and this one has the program's symbols.
        self.kit = f"{name}-{board}-relink.tgz"
        self._failed, self._previous = f"{name}.failed", f"{name}.previous"
        self._publisher = Publisher(folder, ".armnn-deploy.json", "build", self._of_first_release)

    def program(self, *, failed: bool) -> Path:
        return self.folder / (self._failed if failed else self.name)

    def withdraw(self) -> None:
        """Take back the last result. Its executable is NAME.previous until there is a new one."""
        self._publisher.rename(self.name, self._previous)
        binaries = _with_debug_files(self.name, *SHARED_LIBRARIES)
        self._publisher.remove([*binaries, *_REPORTS, self._failed, self.tarball, self.kit])

    def publish(
        self, work: Path, libraries: Sequence[str], files: Mapping[str, Content], *, failed: bool
    ) -> list[Path]:
        """The executable is written last."""
        copies = {
            name: work / name for name in (_COMMANDS, *_with_debug_files(*libraries, self.name))
        }
        copies[self.program(failed=failed).name] = copies.pop(self.name)
        written = self._publisher.publish({**files, **copies})
        dropped = (
            it for it in self._publisher.files if it.startswith("models/") and it not in files
        )
        self._publisher.remove([] if failed else [self._previous, *dropped])
        return written

    def _of_first_release(self) -> Iterator[str]:
        """That release kept no record. Its compile commands show that a folder is its own."""
        commands = self.folder / _COMMANDS
        if not commands.is_file() or not re.search(rb'/work/[0-9a-f]{16}"', commands.read_bytes()):
            return
        yield from (_COMMANDS, *_REPORTS, self._failed, self._previous)
        yield from (path.name for path in self.folder.glob("*.fixed.tflite"))
        for path in self.folder.glob("*.debug"):
            if path.with_suffix(".map").exists():
                yield from _with_debug_files(path.stem)
        for path in self.folder.glob("*.tar.gz"):
            with suppress(tarfile.TarError, EOFError), tarfile.open(path) as tarball:
                if f"{path.name.removesuffix('.tar.gz')}/sbom.cdx.json" in tarball.getnames():
                    yield path.name


def _with_debug_files(*binaries: str) -> list[str]:
    return [f"{name}{suffix}" for name in binaries for suffix in (".debug", ".map", "")]
