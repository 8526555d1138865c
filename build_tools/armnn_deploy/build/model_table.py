"""The C++ table through which a program knows its models: see `armnn_deploy/models.hpp`."""

import os
import zlib
from collections.abc import Sequence

from armnn_deploy.base.templates import render
from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.link.planner import MODEL_TABLE

_EMBEDDED = "generated/model_{}.tflite"


def model_files(models: Sequence[CheckedModel], *, embed: bool) -> dict[str, str | bytes]:
    """The table's source, and the files that it embeds."""
    entries = [
        {
            "symbol": f"armnn_deploy_model_{number}",
            "name": _literal(model.name),
            "size": len(model.content),
            "crc32": zlib.crc32(model.content),
            "pins": [(op, _literal(backend)) for op, backend in sorted(model.placement.items())],
            # Quoted once for the assembler, and once more for the compiler.
            "file": embed and _literal(_literal(_EMBEDDED.format(number))),
        }
        for number, model in enumerate(models)
    ]
    embedded = {_EMBEDDED.format(n): model.content for n, model in enumerate(models) if embed}
    return {MODEL_TABLE: render("models.cpp.j2", models=entries), **embedded}


def _literal(text: str) -> str:
    """A string literal that C++ and the GNU assembler read alike."""
    characters = (
        chr(byte) if 0x20 <= byte < 0x7F and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in os.fsencode(text)
    )
    return f'"{"".join(characters)}"'
