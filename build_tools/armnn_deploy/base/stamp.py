"""Remembering a result for as long as nothing that it came from has changed."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from armnn_deploy.base.files import write_atomically

_FileState = tuple[int, int] | None


class _Record(BaseModel):
    format: Literal[1] = 1
    key: str
    files: dict[Path, _FileState]
    result: Any


@dataclass(frozen=True)
class Stamp:
    """Where it is absent, damaged or of another format, the work is simply done anew."""

    path: Path
    question: str
    """All that decides the result, apart from the files."""

    def recall(self) -> Any:
        try:
            record = _Record.model_validate_json(self.path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        unchanged = all(_state(path) == state for path, state in record.files.items())
        return record.result if unchanged and record.key == self._key else None

    def remember(self, result: Any, files: Iterable[Path]) -> None:
        states = {path.absolute(): _state(path) for path in files}
        record = _Record(key=self._key, files=states, result=result)
        write_atomically(self.path, record.model_dump_json())

    def forget(self) -> None:
        self.path.unlink(missing_ok=True)

    @property
    def _key(self) -> str:
        return hashlib.sha256(self.question.encode(errors="surrogateescape")).hexdigest()


def _state(path: Path) -> _FileState:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    # Not the modification time, which copying tools set at will.
    return status.st_size, status.st_ctime_ns
