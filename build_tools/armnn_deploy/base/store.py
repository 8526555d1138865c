"""The store of results: builds, full runners and checked models, kept while they hold.

An entry is a folder with `entry.json`, and `arrays.npz` for the bytes in its record. One that is
absent, damaged or of another format is a miss, and the work is done anew.
"""

import hashlib
import io
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from armnn_deploy.base.files import sha256_of_tree, write_atomically
from armnn_deploy.base.locations import TOOL_FILES, cache_home
from armnn_deploy.base.snapshot import Snapshot

_FORMAT = 2
_Record = TypeVar("_Record")


def digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


@dataclass(frozen=True)
class Entry(Generic[_Record]):
    kind: type[_Record]
    name: object
    """A later result of the same kind and name replaces this one."""
    depends_on: object = None
    """All else that decides the result, apart from the tool itself and the watched files."""

    def load(self) -> _Record | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            entry = json.loads((self._folder / "entry.json").read_bytes())
            arrays = (self._folder / "arrays.npz").read_bytes() if entry["has_arrays"] else b""
            watched = Snapshot(**entry["watched"])
            if entry == self._entry(entry["record"], watched, arrays) and watched.holds():
                record = _with_arrays(entry["record"], arrays) if arrays else entry["record"]
                return TypeAdapter(self.kind).validate_python(record)
        return None

    def save(self, record: _Record, watching: Snapshot | None = None) -> None:
        plain, arrays = _without_arrays(TypeAdapter(self.kind).dump_python(record))
        entry = self._entry(plain, watching or Snapshot(), arrays)
        if arrays:
            write_atomically(self._folder / "arrays.npz", arrays)
        write_atomically(self._folder / "entry.json", json.dumps(entry))

    @property
    def _folder(self) -> Path:
        return cache_home() / "results" / self.kind.__name__ / digest(self.name)[:32]

    def _entry(self, record: object, watched: Snapshot, arrays: bytes) -> dict[str, object]:
        return {
            "format": _FORMAT,
            "key": digest(self.name, self.depends_on, _tool_digest()),
            "checksum": digest(record, watched, hashlib.sha256(arrays).hexdigest()),
            "has_arrays": bool(arrays),
            "watched": vars(watched),
            "record": record,
        }


@cache
def _tool_digest() -> str:
    return sha256_of_tree(*TOOL_FILES)


def _without_arrays(record: object) -> tuple[Any, bytes]:
    """The record as JSON's types, and an `.npz` of the bytes that it now only refers to."""
    numbers: dict[bytes, int] = {}

    def plain(value: bytes | Path | frozenset[str]) -> object:
        if isinstance(value, bytes):
            return {"$array": f"arr_{numbers.setdefault(value, len(numbers))}"}
        return str(value) if isinstance(value, Path) else sorted(value)

    text, stream = json.dumps(record, default=plain), io.BytesIO()
    if numbers:
        import numpy as np  # a repeated build must not pay for this import

        np.savez(stream, *(np.frombuffer(content, np.uint8) for content in numbers))
    return json.loads(text), stream.getvalue()


def _with_arrays(record: object, npz: bytes) -> Any:
    import numpy as np

    arrays = np.load(io.BytesIO(npz))
    return json.loads(
        json.dumps(record),
        object_hook=lambda it: arrays[it["$array"]].tobytes() if "$array" in it else it,
    )
