"""`fix-link`, for somebody's own link: which registrars to force in, and with which arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.audit.link_gaps import link_warnings
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.elf.archive import archive_of, read_members
from armnn_deploy.libraries.pinned.symbols import CONFIGURE_LOGGING
from armnn_deploy.link.pthread import PTHREAD_CURE, built_for_weak_threads
from armnn_deploy.link.registrars import (
    Registrar,
    choose_registrars,
    definer_of,
    graph_registrars_among,
    registrars_among,
)

REGISTRARS_ARCHIVE = "libarmnn-registrars.a"


@dataclass(frozen=True)
class LinkFix:
    registrars: tuple[Registrar, ...]
    repeats: tuple[Registrar, ...]
    """Left out, because an earlier member registers the same backend."""
    archive: Path
    """It holds copies of the registrars."""
    arguments: tuple[str, ...]
    cures_pthread: bool
    warnings: tuple[str, ...]
    """Why the link may fail all the same."""


def fix_link(archives: Sequence[Path], out: Path, backends: Sequence[str]) -> LinkFix:
    archive = out / REGISTRARS_ARCHIVE
    inputs = list(dict.fromkeys(path.resolve() for path in archives))
    if archive.resolve() in inputs:
        raise InputError(f"{archive} is what fix-link writes", "Name only your own archives.")
    members = [member for path in inputs for member in read_members(path)]
    if loose := [member.label for member in members if not member.name]:
        raise InputError(
            f"{loose[0]} is not an archive",
            "A linker never drops the registrar of an object or a shared library. Name .a files.",
        )
    found = [*registrars_among(members), *graph_registrars_among(members)]
    registrars, repeats = choose_registrars(found, backends, members)
    warnings = tuple(link_warnings(members, [each.member for each in registrars]))
    cures_pthread = built_for_weak_threads(members)
    arguments = (
        *("-Wl,--whole-archive", str(archive.absolute()), "-Wl,--no-whole-archive"),
        *([f"-Wl,-u,{CONFIGURE_LOGGING}"] if definer_of(CONFIGURE_LOGGING, members) else []),
        # Arm NN's archives refer to each other in circles, so no plain order works.
        *("-Wl,--start-group", *map(str, inputs), "-Wl,--end-group"),
        *(PTHREAD_CURE if cures_pthread else ()),
        *("-pthread", "-ldl"),
    )
    write_atomically(archive, archive_of([each.member for each in registrars]))
    return LinkFix(tuple(registrars), tuple(repeats), archive, arguments, cures_pthread, warnings)
