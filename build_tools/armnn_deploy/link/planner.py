"""Turns the user's choices and the package archives into a link plan."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.logged import compiler_launcher
from armnn_deploy.base.templates import render
from armnn_deploy.config.application import Application
from armnn_deploy.config.libraries import Libraries
from armnn_deploy.config.toolchain import Toolchain
from armnn_deploy.link.arguments import KERNELS, STUBS, Linker
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.plan import Archive, Argument, Compilation, LinkPlan
from armnn_deploy.link.sources import Compiler

_MODEL_TABLE = "generated/models.cpp"


@dataclass(frozen=True)
class Planner:
    toolchain: Toolchain
    libraries: Libraries
    choices: LinkChoices
    applications: Sequence[Application]
    model_table: str

    def plan(self) -> LinkPlan:
        stubs = {
            f"generated/register_{backend.id}.cpp": render("registrar.cpp.j2", backend=backend)
            for backend in self.choices.backends
            if self.choices.uses_stubs
        }
        archives = {
            STUBS: [self.compiler.generated(name) for name in stubs],
            KERNELS: self.compiler.kernels() if self._tuned else [],
        }
        groups = [*archives.values(), *map(self._units_of, self.applications)]
        return LinkPlan(
            compiler=str(self.toolchain.compiler),
            launcher=tuple(compiler_launcher()),
            archiver=str(self.toolchain.binutil("ar")),
            objcopy=str(self.toolchain.binutil("objcopy")),
            links={
                # A cross compiler looks for lld only under its own prefix, or where -B points.
                "linker/ld.lld": shutil.which("ld.lld") or "ld.lld",
                **{package.name: str(package.folder) for package in self.libraries.packages},
            },
            generated={**stubs, _MODEL_TABLE: self.model_table},
            compilations=tuple(dict.fromkeys(unit for group in groups for unit in group)),
            archives=tuple(
                Archive(path, _objects(units)) for path, units in archives.items() if units
            ),
            binaries=(
                *(self.linker.shared_libraries() if self.choices.shared else ()),
                *(self.linker.program(app.name, [self.own_part(app)]) for app in self.applications),
            ),
        )

    def own_part(self, application: Application) -> Argument:
        words = (*_objects(self._units_of(application)), *application.link_arguments)
        return Argument(words, "the application")

    @cached_property
    def compiler(self) -> Compiler:
        packages = self.libraries.packages
        return Compiler(
            self.toolchain,
            tuple(package.folder / name for package in packages for name in package.include_dirs),
            {package.folder: package.name for package in packages},
        )

    @cached_property
    def linker(self) -> Linker:
        paths = [
            *(
                f"{package.name}/{name}"
                for package in self.libraries.packages
                for name in package.archives
            ),
            *([KERNELS] if self._tuned else []),
        ]
        archives = {Path(path).stem.removeprefix("lib"): path for path in paths}
        return Linker(self.toolchain, self.choices, archives)

    @property
    def _tuned(self) -> bool:
        return self.choices.uses_tuned_kernels(self.toolchain.board)

    def _units_of(self, application: Application) -> list[Compilation]:
        return [*self.compiler.application(application), self.compiler.generated(_MODEL_TABLE)]


def _objects(units: Sequence[Compilation]) -> tuple[str, ...]:
    return tuple(unit.object for unit in units)
