"""Mending somebody's own link: which registrars to force in, and with which arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.link.pthread import PTHREAD_CURE, built_for_weak_threads
from armnn_deploy.link.registrars import Registrar, definer_of, registrars_among

REGISTRARS_ARCHIVE = "libarmnn-registrars.a"

# Its object also holds the initialiser that turns logging off.
_CONFIGURE_LOGGING = "_ZN5armnn16ConfigureLoggingEbbNS_11LogSeverityE"


@dataclass(frozen=True)
class Mend:
    registrars: tuple[Registrar, ...]
    repeats: tuple[Registrar, ...]
    """Left out, because an earlier member registers the same backend."""
    archive: Path
    """Where the copies of the registrars belong."""
    arguments: tuple[str, ...]
    cures_pthread: bool


def plan_mend(archives: Sequence[Path], archive: Path, backends: Sequence[str]) -> Mend:
    inputs = list(dict.fromkeys(path.resolve() for path in archives))
    if archive.resolve() in inputs:
        raise InputError(f"{archive} is what fix-link writes", "Name only your own archives.")
    members = [member for path in inputs for member in read_members(path)]
    if loose := [member.label for member in members if not member.name]:
        raise InputError(
            f"{loose[0]} is not an archive",
            "A linker never drops the registrar of an object or a shared library. Name .a files.",
        )
    registrars, repeats = _choose(registrars_among(members), backends, members)
    cures_pthread = built_for_weak_threads(members)
    arguments = (
        *("-Wl,--whole-archive", str(archive.absolute()), "-Wl,--no-whole-archive"),
        *([f"-Wl,-u,{_CONFIGURE_LOGGING}"] if definer_of(_CONFIGURE_LOGGING, members) else []),
        # Arm NN's archives refer to each other in circles, so no plain order works.
        *("-Wl,--start-group", *map(str, inputs), "-Wl,--end-group"),
        *(PTHREAD_CURE if cures_pthread else ()),
        *("-pthread", "-ldl"),
    )
    return Mend(tuple(registrars), tuple(repeats), archive, arguments, cures_pthread)


def _choose(
    found: list[Registrar], backends: Sequence[str], members: list[Member]
) -> tuple[list[Registrar], list[Registrar]]:
    if not found:
        is_lto = any(not m.is_elf or m.mentions(b"__gnu_lto_slim") for m in members)
        raise InputError(
            "no member of these archives registers a backend",
            "Some hold no machine code: build them with -ffat-lto-objects, or without -flto."
            if is_lto
            else "Name libarmnn.a, and the archive of each backend that was built apart from it.",
        )
    known = [backend for registrar in found for backend in registrar.backends]
    for backend in backends:
        if backend not in known:
            hint = suggest(backend, known) if known else "Leave out --backends to take them all."
            raise InputError(f"no member of these archives is known to register {backend}", hint)
    chosen: list[Registrar] = []
    repeats: list[Registrar] = []
    for registrar in found:
        if not backends or set(backends) & set(registrar.backends):
            taken = {backend for earlier in chosen for backend in earlier.backends}
            (repeats if taken & set(registrar.backends) else chosen).append(registrar)
    if len({registrar.member.elf().machine for registrar in chosen + repeats}) > 1:
        raise InputError(
            "these archives hold registrars for different machines",
            "`armnn-deploy audit ARCHIVE --target BOARD` names the members that do not fit.",
        )
    return chosen, repeats
