"""The backends that a program can have, and what a stub needs to know to register one."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_deploy.base.errors import InputError, suggest


@dataclass(frozen=True)
class Backend:
    id: str
    header: str = ""
    """Empty where the user's own archives hold the registrar, so that no stub is made."""
    class_name: str = ""
    needs_neon: bool = False

    @property
    def is_users_own(self) -> bool:
        return bool(self.header) and self not in BUILT_IN


CPU_ACC = Backend("CpuAcc", "neon/NeonBackend.hpp", "armnn::NeonBackend", needs_neon=True)
CPU_REF = Backend("CpuRef", "reference/RefBackend.hpp", "armnn::RefBackend")
BUILT_IN = (CPU_ACC, CPU_REF)


def choose_backends(
    names: Sequence[str], known: Sequence[Backend], possible: Sequence[Backend] = ()
) -> tuple[Backend, ...]:
    """The named backends, in that order; all the `known` ones if none is named."""
    by_name = {backend.id.casefold(): backend for backend in (*possible, *known)}
    for name in names:
        if name.casefold() not in by_name:
            raise InputError(f"unknown backend {name}", suggest(name, [each.id for each in known]))
    return tuple(dict.fromkeys(by_name[name.casefold()] for name in names)) or tuple(known)
