"""The members of static libraries that register a backend, recognised by what their code does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from armnn_deploy.base.errors import InputError, suggest
from armnn_deploy.elf import tables
from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.file import decoding
from armnn_deploy.elf.image import WORD_SIZES
from armnn_deploy.elf.object_image import link_objects
from armnn_deploy.link.backend_classes import known_id
from armnn_deploy.link.graph_backends import GRAPH_BASE_CLASS, graph_registrations
from armnn_deploy.link.id_tracing import IdTracer
from armnn_deploy.link.registrations import REGISTER_SYMBOL, Registration, When, find_registrations

_LEVELS_OF_HELPERS = 3


@dataclass(frozen=True)
class Registrar:
    member: Member
    registrations: tuple[Registration, ...]

    @property
    def backends(self) -> tuple[str, ...]:
        """The ids that could be read."""
        return tuple(dict.fromkeys(each.backend for each in self.registrations if each.backend))


def find_registrars(archives: Sequence[Path]) -> list[Registrar]:
    return registrars_among([member for path in archives for member in read_members(path)])


def registrars_among(members: Iterable[Member]) -> list[Registrar]:
    members = [member for member in members if member.is_elf]
    registrars: dict[Member, Registrar] = {}
    # A registrar may leave the call to a function in another member, so follow those too.
    helpers: dict[str, Member | None] = {REGISTER_SYMBOL: None}
    newest = list(helpers)
    for _ in range(_LEVELS_OF_HELPERS):
        users = [m for m in members if any(m.mentions(name.encode()) for name in newest)]
        newest = []
        for member in users:
            others = [m for name, m in helpers.items() if m and member.mentions(name.encode())]
            found, names = _registrations(member, [m for m in others if m is not member], members)
            if found:
                registrars[member] = Registrar(member, found)
            newest += [name for name in names if name not in helpers]
            helpers |= {name: helpers.get(name, member) for name in names}
    return [registrars[member] for member in members if member in registrars]


def graph_registrars_among(members: Iterable[Member]) -> Iterator[Registrar]:
    """Those of the Compute Library's graph library."""
    for member in members:
        if member.is_elf and member.mentions(f"_ZTI{GRAPH_BASE_CLASS}".encode()):
            with decoding(member.label):
                if (elf := member.elf()).machine in WORD_SIZES:
                    found = graph_registrations(Walker(link_objects([elf])))
                    if before_main := tuple(each for each in found if each.slot):
                        yield Registrar(member, before_main)


def definer_of(symbol: str, members: Iterable[Member]) -> Member | None:
    for member in members:
        if member.mentions(symbol.encode()) and member.is_elf:
            symbols = member.elf().symbols
            if any(
                s.name == symbol and s.section and s.binding != tables.STB_LOCAL for s in symbols
            ):
                return member
    return None


def _registrations(
    member: Member, others: list[Member], members: list[Member]
) -> tuple[tuple[Registration, ...], list[str]]:
    """What the member's initialisers register, and its functions that register when called."""
    own = member.elf()
    if own.tables.type != tables.ET_REL or own.machine not in WORD_SIZES:
        return (), []

    @cache
    def imported_id(function: str) -> str | None:
        nearest_first = sorted(members, key=lambda other: other.archive != member.archive)
        definer = definer_of(function, nearest_first)
        if definer is None or (elf := definer.elf()).machine != own.machine:
            return known_id(function)
        image = link_objects([elf])
        return IdTracer(Walker(image)).returned_id(image.exports[function])

    objects = [elf for m in dict.fromkeys(others) if (elf := m.elf()).machine == own.machine]
    with decoding(own.name):
        image = link_objects([own, *objects])
        result = find_registrations(Walker(image), imported_id)
    removed = {each.backend for each in result.removals if each.slot}
    found = [
        replace(each, when=When.SOMETIMES)
        if each.when is When.ALWAYS and removed & {each.backend, None}
        else each
        for each in result.found
    ]
    if_called = {each.function for each in found if each.when is When.IF_CALLED}
    defined = (s.name for s in own.symbols if s.section and s.binding == tables.STB_GLOBAL)
    helpers = [name for name in defined if image.exports[name] in if_called]
    return tuple(each for each in found if each.when is not When.IF_CALLED), helpers


def choose_registrars(
    found: list[Registrar], backends: Sequence[str], members: list[Member]
) -> tuple[list[Registrar], list[Registrar]]:
    """Those of `backends`, or all; and the repeats, whose backend an earlier one registers."""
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
    machines = {each.member.elf().machine: each.member.label for each in chosen + repeats}
    if len(machines) > 1:
        named = ", ".join(f"{label} for {machine}" for machine, label in machines.items())
        raise InputError(
            f"these archives hold registrars for different machines: {named}",
            "`armnn-deploy audit ARCHIVE --target BOARD` names the members that do not fit.",
        )
    return chosen, repeats
