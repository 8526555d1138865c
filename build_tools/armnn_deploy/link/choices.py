"""What a user can choose about a link."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.target.backends import BUILT_IN, CPU_ACC, CPU_REF, Backend, choose_backends
from armnn_deploy.target.project import Project
from armnn_deploy.target.settings_file import picked
from armnn_deploy.target.target import Target

SHARED_LIBRARIES = ("libarmnn.so", "libarmnnTfLiteParser.so")
NEEDS_NEON = "CpuAcc needs an Arm CPU: on x86-64 Arm NN has only CpuRef."


class LinkMode(StrEnum):
    SELECTIVE = "selective"
    WHOLE_ARCHIVE = "whole-archive"
    PLAIN = "plain"


@dataclass(frozen=True)
class LinkChoices:
    backends: tuple[Backend, ...] = BUILT_IN
    backends_named: bool = False
    """If not, any that the libraries lack or the models do not use are left out."""
    mode: LinkMode = LinkMode.SELECTIVE
    shared: bool = False
    dynamic_libc: bool = False
    """All else is static."""
    stock_kernels: bool = False
    debug: bool = False
    """The program's own sources are not optimised, and it keeps its symbols."""
    own_operators: tuple[tuple[str, str], ...] = ()
    """Each custom operator of the project, with the function that registers its kernel."""

    @property
    def links_libc(self) -> bool:
        return not (self.shared or self.dynamic_libc)

    @property
    def uses_stubs(self) -> bool:
        return self.mode is LinkMode.SELECTIVE

    @property
    def uses_tuned_kernels(self) -> bool:
        return self.uses_stubs and CPU_ACC in self.backends and not self.stock_kernels

    @property
    def cpu_backends(self) -> list[str]:
        """The ids of those that can run under QEMU."""
        return [it.id for it in self.backends if it.id in (CPU_ACC.id, CPU_REF.id)]


def link_choices(
    environment: Environment, project: Project | None, options: Mapping[str, Any]
) -> LinkChoices:
    """An option overrides the project's key."""
    names = options.get("backends") or (project.settings.backends if project else ())
    known = [*(project.own_backends() if project else ()), *BUILT_IN]
    try:
        backends = choose_backends(names, known, environment.further_backends(names))
    except InputError as error:
        if project and names == project.settings.backends:
            raise InputError(f"{project.file}: backends: {error.message}", error.hint) from error
        raise
    own_operators = tuple(project.settings.own_operators.items()) if project else ()
    found = {"backends": backends, "backends_named": bool(names), "own_operators": own_operators}
    found["dynamic_libc"] = bool(options.get("dynamic_libc") or environment.board.dynamic_libc)
    return picked(LinkChoices, {**options, **found})


def for_own_programs(choices: LinkChoices, target: Target) -> LinkChoices:
    """Those that only run here are static where they can be, but nobody has asked for that."""
    archives = ("libc.a", f"lib{target.cxx_library}.a")
    is_possible = not choices.dynamic_libc and all(map(target.has_library, archives))
    return replace(choices, shared=False, dynamic_libc=not is_possible)


def advice_to_prefer(backend: str, choices: LinkChoices) -> str:
    """Models are checked, and a program is pruned, for the first backend that takes each layer."""
    order = list(dict.fromkeys([backend, *(each.id for each in choices.backends)]))
    return (
        f"To run on {backend}, name it first: backends = {json.dumps(order)} in armnn-deploy.toml, "
        f"or --backends {','.join(order)}."
    )
