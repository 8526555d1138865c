"""The C++ table through which a program knows its models: see `armnn_deploy/models.hpp`."""

import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from armnn_deploy.base.templates import render


@dataclass(frozen=True)
class TableEntry:
    name: str
    content: bytes
    placement: Mapping[int, str] = field(default_factory=dict)
    """The backend of each operator that must not be left to Arm NN's choice."""
    embed_from: Path | None = None
    """A file with `content`, as the compiler will find it, if the model goes into the program."""


def render_model_table(entries: Sequence[TableEntry] = ()) -> str:
    models = [
        {
            "symbol": f"armnn_deploy_model_{index}",
            "name": _literal(entry.name),
            "size": len(entry.content),
            "crc32": zlib.crc32(entry.content),
            "pins": [(op, _literal(backend)) for op, backend in sorted(entry.placement.items())],
            # Quoted once for the assembler, and once more for the compiler.
            "file": entry.embed_from and _literal(_literal(str(entry.embed_from))),
        }
        for index, entry in enumerate(entries)
    ]
    return render("models.cpp.j2", models=models)


def _literal(text: str) -> str:
    """A string literal that C++ and the GNU assembler read alike."""
    characters = (
        chr(byte) if 0x20 <= byte < 0x7F and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in os.fsencode(text)
    )
    return f'"{"".join(characters)}"'
