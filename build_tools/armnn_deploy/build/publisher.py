"""Writing results into a user's folder. Only what its record lists is ever replaced or removed."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import copy_atomically, sha256_of, write_atomically

Content = str | bytes | Path
"""A path stands for a copy of that file, with its permissions."""


class _Record(BaseModel):
    format: Literal[1] = 1
    files: list[str] = []
    sha256: dict[str, str] = {}


class Publisher:
    def __init__(
        self,
        folder: Path,
        record_name: str,
        command: str,
        unrecorded: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """`unrecorded` names our files in a folder that has no record."""
        self.folder, self._record, self._command = folder, folder / record_name, command
        try:
            record = _Record.model_validate(json.loads(self._record.read_bytes()))
        except FileNotFoundError:
            record = _Record(files=list(unrecorded()))
        except ValueError as error:
            message = f"{self._record} is damaged, or from a later armnn-deploy"
            raise InputError(message, "Name an empty folder with --out.") from error
        self.files = {name: record.sha256.get(name, "") for name in record.files}
        """Those that we wrote, each with its checksum if that is known."""

    def publish(self, files: Mapping[str, Content]) -> list[Path]:
        """An unchanged file keeps its time, so that the user's build has nothing to do again."""
        contents = {name: it.encode() if isinstance(it, str) else it for name, it in files.items()}
        sums = {
            name: sha256_of(it) if isinstance(it, Path) else sha256(it).hexdigest()
            for name, it in contents.items()
        }
        changed = [name for name in files if self._checksum(name) != sums[name]]
        for name in changed:
            self._require_ours(name)
        self._note(self.files | sums)  # first, so that an interrupted run's files are ours too
        for name in changed:
            if isinstance(content := contents[name], Path):
                copy_atomically(content, self.folder / name)
            else:
                write_atomically(self.folder / name, content)
        return [self.folder / name for name in files]

    def remove(self, names: Iterable[str]) -> None:
        """Not one that has been changed since we wrote it."""
        gone = {
            name
            for name in self.files.keys() & set(names)
            if (self.folder / name).resolve().is_relative_to(self.folder.resolve())
            if not self.files[name] or self._checksum(name) in ("", self.files[name])
        }
        for name in gone:
            (self.folder / name).unlink(missing_ok=True)
        if gone:
            self._note({name: it for name, it in self.files.items() if name not in gone})

    def rename(self, old: str, new: str) -> None:
        if old in self.files and (self.folder / old).is_file():
            self._require_ours(new)
            self._note(self.files | {new: self.files[old]})
            (self.folder / old).replace(self.folder / new)
            self.remove([old])

    def _require_ours(self, name: str) -> None:
        if name not in self.files and os.path.lexists(self.folder / name):
            raise InputError(
                f"{self.folder / name} exists, and no {self._command} wrote it",
                "Move it away, or name another folder with --out.",
            )

    def _checksum(self, name: str) -> str:
        return sha256_of(self.folder / name) if (self.folder / name).is_file() else ""

    def _note(self, files: dict[str, str]) -> None:
        self.files = files
        record = _Record(files=sorted(files), sha256=dict(sorted(files.items())))
        # Not pydantic's own JSON, which refuses a name that is not UTF-8.
        write_atomically(self._record, json.dumps(dict(record), indent=1))
