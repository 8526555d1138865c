"""Fitting what a user chose to what the libraries can do."""

from dataclasses import replace
from functools import cache

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.link.choices import NEEDS_NEON, LinkChoices
from armnn_deploy.link.registrars import Registrar, choose_registrars, registrars_among
from armnn_deploy.target.backends import Backend
from armnn_deploy.target.target import Target


def fitted(choices: LinkChoices, target: Target, libraries: Libraries) -> LinkChoices:
    """The choices with just the backends and kernels that will be linked."""
    if choices.shared and not libraries.can_be_shared:
        raise InputError("--armnn-root makes static programs only", "Leave out --shared.")
    if target.board.arch == "x86_64" or not libraries.takes_tuned_kernels:
        choices = replace(choices, stock_kernels=True)
    if target.board.arch == "x86_64":
        choices = _without_neon(choices)
    if libraries.takes_stubs:
        return choices
    found = sorted({it for each in own_registrars(choices, libraries) for it in each.backends})
    ids = _not_the_users(choices) if choices.backends_named else found
    users = [backend for backend in choices.backends if backend.is_users_own]
    return replace(choices, backends=(*users, *map(Backend, ids)))


def _without_neon(choices: LinkChoices) -> LinkChoices:
    if possible := tuple(backend for backend in choices.backends if not backend.needs_neon):
        return replace(choices, backends=possible)
    raise InputError(NEEDS_NEON, "Add CpuRef to the backends.")


def own_registrars(choices: LinkChoices, libraries: Libraries) -> list[Registrar]:
    """The members of the libraries' archives that take the place of stubs."""
    (members, found), ids = _scanned(libraries), _not_the_users(choices)
    chosen, _ = choose_registrars(found, ids if choices.backends_named else [], members)
    return chosen if ids or not choices.backends_named else []


def _not_the_users(choices: LinkChoices) -> list[str]:
    return [backend.id for backend in choices.backends if not backend.is_users_own]


@cache
def _scanned(libraries: Libraries) -> tuple[list[Member], list[Registrar]]:
    members = [member for path in libraries.archives for member in read_members(path)]
    return members, registrars_among(members)
