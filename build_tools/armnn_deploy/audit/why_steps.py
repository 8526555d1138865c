"""The steps of `why`."""

from pathlib import Path

from armnn_deploy.audit.reference_chain import Why, explain
from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.image import why_unreadable
from armnn_deploy.elf.linked import Companions


def why(path: Path, wanted: str, companions: Companions) -> Why:
    file = Subject(path, None, companions).linked
    if file is None:
        raise InputError(f"{path} is not linked yet", "Name the program or the shared library.")
    if not file.symbols:
        raise InputError(
            f"{path} has no symbols, and no {path.name}.debug from the same link is beside it",
            "Name the unstripped file, or add --debug-file.",
        )
    if file.walker is None:
        raise InputError(f"cannot follow the references in {path}: {why_unreadable(file.elf)}")
    return explain(file, file.walker, wanted)
