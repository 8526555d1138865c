"""The C++ table through which a program knows its models: see `armnn_deploy/models.hpp`."""

import zlib
from collections.abc import Sequence

from armnn_deploy.base.templates import literal, render
from armnn_deploy.check.checked_model import CheckedModel
from armnn_deploy.link.planner import MODEL_TABLE

_EMBEDDED = "generated/model_{}.tflite"


def model_files(
    models: Sequence[CheckedModel], embedded: Sequence[CheckedModel]
) -> dict[str, str | bytes]:
    """The table's source, and the files that it embeds."""
    entries = [
        {
            "symbol": f"armnn_deploy_model_{number}",
            "name": literal(model.name),
            "size": len(model.content),
            "crc32": zlib.crc32(model.content),
            "pins": [(op, literal(backend)) for op, backend in sorted(model.placement.items())],
            "operators_crc32": zlib.crc32(model.operator_codes) if model.placement else 0,
            # Quoted once for the assembler, and once more for the compiler.
            "file": model in embedded and literal(literal(_EMBEDDED.format(number))),
        }
        for number, model in enumerate(models)
    ]
    files = {_EMBEDDED.format(n): it.content for n, it in enumerate(models) if it in embedded}
    return {MODEL_TABLE: render("models.cpp.j2", models=entries), **files}
