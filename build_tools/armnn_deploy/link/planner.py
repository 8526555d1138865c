"""Turns the user's choices and the package archives into a link plan."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.logged import compiler_launcher
from armnn_deploy.base.templates import render
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.compiler import Compiler, flags_for_launcher
from armnn_deploy.link.linker import KERNELS, STUBS, Linker
from armnn_deploy.link.plan import Archive, Argument, Compilation, LinkPlan
from armnn_deploy.target.application import Application
from armnn_deploy.target.backends import BUILT_IN, Backend
from armnn_deploy.target.target import Toolchain

_MODEL_TABLE = "generated/models.cpp"
_APPLICATION = "lib/libapplication.a"


@dataclass(frozen=True)
class Planner:
    toolchain: Toolchain
    libraries: Libraries
    choices: LinkChoices
    applications: Sequence[Application]
    """The program, and after it the runner that is run in its place, if it is not that itself."""
    model_table: str
    own_registrars: str | None = None
    """With a user's own Arm NN: an archive of its registrars, which takes the place of stubs."""

    def plan(self) -> LinkPlan:
        stubs = {
            _stub(backend): render("registrar.cpp.j2", backend=backend)
            for backend in (*self._stubbed, *self._own_backends)
        }
        archives = {
            STUBS: [self.compiler.generated(_stub(backend)) for backend in self._stubbed],
            KERNELS: self.compiler.kernels() if self._tuned else [],
            _APPLICATION: self.compiler.application(self._program) if self._own_backends else [],
        }
        groups = [*archives.values(), *map(self._units_of, self.applications)]
        launcher = compiler_launcher()
        return LinkPlan(
            compiler=str(self.toolchain.compiler),
            launcher=tuple(launcher),
            launcher_flags=flags_for_launcher(launcher),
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
        if self._own_backends and application != self._program:
            # The backends' code is somewhere in the program, perhaps beside a second main().
            borrowed = ("-Wl,--allow-multiple-definition", _APPLICATION)
            words += (*borrowed, *self._program.link_arguments)
        return Argument(words, "the application")

    @cached_property
    def compiler(self) -> Compiler:
        packages = self.libraries.packages
        headers = tuple(each.folder / name for each in packages for name in each.include_dirs)
        aliases = {package.folder: package.name for package in packages}
        return Compiler(self.toolchain, headers, aliases, headers if self.own_registrars else ())

    @cached_property
    def linker(self) -> Linker:
        paths = [
            *(
                str(Path(package.name, name))
                for package in self.libraries.packages
                for name in package.archives
            ),
            *([KERNELS] if self._tuned else []),
        ]
        archives = {Path(path).stem.removeprefix("lib"): path for path in paths}
        registrars = self.own_registrars or (STUBS if self._stubbed else None)
        return Linker(self.toolchain, self.choices, archives, registrars)

    @property
    def _program(self) -> Application:
        return self.applications[0]

    @property
    def _tuned(self) -> bool:
        return self.choices.uses_tuned_kernels(self.toolchain.board)

    @property
    def _stubbed(self) -> list[Backend]:
        return [it for it in self.choices.backends if it in BUILT_IN and self.choices.uses_stubs]

    @property
    def _own_backends(self) -> list[Backend]:
        return [backend for backend in self.choices.backends if backend.is_users_own]

    def _units_of(self, application: Application) -> list[Compilation]:
        # The stub of a user's backend belongs to the program, also where Arm NN is shared.
        stubs = [
            self.compiler.part_of(self._program, Path(name), f"obj/{name}.o")
            for name in map(_stub, self._own_backends)
        ]
        table = self.compiler.generated(_MODEL_TABLE)
        return [*self.compiler.application(application), table, *stubs]


def _stub(backend: Backend) -> str:
    return f"generated/register_{backend.id}.cpp"


def _objects(units: Sequence[Compilation]) -> tuple[str, ...]:
    return tuple(unit.object for unit in units)
