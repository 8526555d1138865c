"""Turns the user's choices and the package archives into a link plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.templates import render
from armnn_deploy.elf.archive import archive_of
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.libraries.pinned.interpreter import interpreter_support
from armnn_deploy.link.choices import NEEDS_NEON, LinkChoices, advice_to_prefer
from armnn_deploy.link.compiler import RUNTIME, Compiler
from armnn_deploy.link.cpu_check import CPU_CHECK, FOR_ANY_CPU, cpu_check
from armnn_deploy.link.fitting import own_registrars
from armnn_deploy.link.kernel_table import KERNEL_TABLE, kernel_table
from armnn_deploy.link.link_flags import linked_alike, needs_dynamic_libc
from armnn_deploy.link.linker import (
    KERNELS,
    MODEL_LIBRARY,
    OWN_REGISTRARS,
    STUBS,
    Linker,
    static_cxx_runtime,
)
from armnn_deploy.link.near_got import NEAR_GOT, near_got
from armnn_deploy.link.plan import Archive, Argument, Compilation, LinkPlan
from armnn_deploy.link.plan_tools import plan_for
from armnn_deploy.target.application import Application, bundled_probe, bundled_runner
from armnn_deploy.target.backends import BUILT_IN, Backend
from armnn_deploy.target.target import Target

MODEL_TABLE = "generated/models.cpp"
_RECORD = "generated/record.cpp"
_BACKEND_TABLE = "generated/backends.cpp"
_APPLICATION = "lib/libapplication.a"


@dataclass(frozen=True)
class Planner:
    target: Target
    libraries: Libraries
    choices: LinkChoices
    """As `fitted` returns them."""
    application: Application | None = None
    """The user's program. Its options are unknown, so a runner that is linked alike is run."""
    model_files: Mapping[str, str | bytes] = field(default_factory=dict)
    """`MODEL_TABLE`, and the files that it embeds."""
    record: str = field(default="", kw_only=True)
    """The source of the note in which the program says what it can run."""
    kernels: frozenset[str] | None = None
    """The operators that TFLite's interpreter is to run, if the libraries have it. None is all."""
    is_for_sdk: bool = False
    runner_flags: tuple[str, ...] = field(default=(), kw_only=True)
    """The project's link flags, as far as they suit the runner."""

    def plan(self) -> LinkPlan:
        if self.program.name in (package.name for package in self.libraries.packages):
            message = f"this build has a library named {self.program.name}, as the project is"
            raise InputError(message, "Give the project another name.")
        generated: dict[str, str | bytes] = {
            _stub(backend): render("registrar.cpp.j2", backend=backend)
            for backend in (*self._stubbed, *self._own_backends)
        }
        generated[MODEL_TABLE] = render("models.cpp.j2", models=())
        generated[_RECORD] = self.record
        generated[KERNEL_TABLE] = self._kernel_table()
        if self._orders_got:
            generated[NEAR_GOT] = near_got(self.target)
        if self.target.needed_extensions:
            generated[CPU_CHECK] = cpu_check(self.target, may_join_a_library=self.is_for_sdk)
        ids = [backend.id for backend in self.choices.backends]
        absent = {it.id: self._why_absent(it) for it in BUILT_IN if it.id not in ids}
        generated[_BACKEND_TABLE] = render("backends.cpp.j2", backends=ids, absent=absent)
        if not self.libraries.takes_stubs:
            registrars = own_registrars(self.choices, self.libraries)
            generated[OWN_REGISTRARS] = archive_of([each.member for each in registrars])
        archives = {
            STUBS: [self.compiler.generated(_stub(backend)) for backend in self._stubbed],
            KERNELS: self.compiler.kernels() if self.choices.uses_tuned_kernels else [],
            MODEL_LIBRARY: self._model_library,
            _APPLICATION: self.compiler.application(self.program) if self._lends_code else [],
        }
        groups = [*archives.values(), *map(self._units_of, self.applications)]
        tools = plan_for(self.target)
        return replace(
            tools,
            links={
                **tools.links,
                **{package.name: str(package.folder) for package in self.libraries.packages},
                **{link: str(folder) for link, folder in self.program.package_links},
            },
            generated={**generated, **self.model_files},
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
        if self._lends_code and application != self.program:
            # That code is somewhere in the program, perhaps beside a second main().
            borrowed = ("-Wl,--allow-multiple-definition", _APPLICATION)
            words += (*borrowed, *self.program.link_arguments)
        return Argument(words, "the application")

    @cached_property
    def compiler(self) -> Compiler:
        packages = self.libraries.packages
        headers = tuple(each.folder / name for each in packages for name in each.include_dirs)
        aliases = {package.folder: package.name for package in packages}
        return Compiler(self.target, headers, aliases)

    @cached_property
    def linker(self) -> Linker:
        packages = self.libraries.packages
        ours = [MODEL_LIBRARY] if self._model_library else []
        tuned = [KERNELS] if self.choices.uses_tuned_kernels else []
        paths = [*ours, *_archives(packages), *tuned]
        beside = (it for it in packages if it.name not in ("armnn", "arm-compute-library"))
        archives = {Path(path).stem.removeprefix("lib"): path for path in paths}
        stubs = STUBS if self._stubbed else None
        registrars = stubs if self.libraries.takes_stubs else OWN_REGISTRARS
        return Linker(self.target, self.choices, archives, registrars, (*ours, *_archives(beside)))

    @property
    def runner(self) -> Application:
        runner = bundled_runner() if self.libraries.parses_models else bundled_probe()
        return replace(runner, link_arguments=self.runner_flags)

    @property
    def applications(self) -> list[Application]:
        program, *others = linked_alike([*filter(None, [self.application, self.runner])])
        return [program.for_debugging() if self.choices.debug else program, *others]

    @property
    def is_static(self) -> bool:
        """Whether the program needs no other file at all."""
        return self.choices.links_libc and not self._is_sanitized

    @property
    def has_cxx_runtime(self) -> bool:
        """Whether the C++ library is inside the program."""
        is_asked = not (self.choices.shared or self._is_sanitized)
        return self.is_static or (is_asked and bool(static_cxx_runtime(self.target)))

    @property
    def _is_sanitized(self) -> bool:
        target = self.target
        return needs_dynamic_libc((*target.flags, *target.link_flags, *self.program.link_arguments))

    @property
    def program(self) -> Application:
        return self.applications[0]

    @property
    def _stubbed(self) -> list[Backend]:
        return [it for it in self.choices.backends if it in BUILT_IN and self.choices.uses_stubs]

    @property
    def _own_backends(self) -> list[Backend]:
        return [backend for backend in self.choices.backends if backend.is_users_own]

    @property
    def _orders_got(self) -> bool:
        # In a dynamic link, which an SDK may be put to, the names would ask for GLIBC_PRIVATE.
        is_prone = self.target.board.arch == "aarch64" and self.target.glibc is not None
        return is_prone and self.is_static and not self.is_for_sdk

    @property
    def _lends_code(self) -> bool:
        """Whether the runner needs a backend or a kernel from the user's sources."""
        return bool(self._own_backends or self._own_operators)

    @property
    def _own_operators(self) -> tuple[tuple[str, str], ...]:
        is_linked = self.application and self.libraries.has_interpreter
        return self.choices.own_operators if is_linked else ()

    @cached_property
    def _model_library(self) -> list[Compilation]:
        if not self.libraries.parses_models:
            return []
        return self.compiler.model_library(
            interpreter=self.libraries.has_interpreter,
            shared=self.choices.shared,
            c_api=bool((self.application or self.is_for_sdk) and self.libraries.c_api_headers),
        )

    def _why_absent(self, backend: Backend) -> str:
        if backend.needs_neon and self.target.board.arch == "x86_64":
            return NEEDS_NEON
        return advice_to_prefer(backend.id, self.choices)

    def _kernel_table(self) -> str:
        if not self.libraries.has_interpreter:
            return kernel_table((), (), has_interpreter=False)
        operators = interpreter_support().kernels if self.kernels is None else self.kernels
        return kernel_table(operators, self._own_operators, has_interpreter=True)

    def _units_of(self, application: Application) -> list[Compilation]:
        # The stub of a user's backend belongs to the program, also where Arm NN is shared.
        stubs = [
            self.compiler.part_of(self.program, Path(name), f"obj/{name}.o")
            for name in map(_stub, self._own_backends)
        ]
        tables = map(self.compiler.generated, (MODEL_TABLE, _BACKEND_TABLE, _RECORD))
        kernels = self.compiler.generated(KERNEL_TABLE, [RUNTIME])
        first = [self.compiler.generated(NEAR_GOT)] if self._orders_got else []
        if self.target.needed_extensions:
            check = self.compiler.generated(CPU_CHECK)
            first.append(replace(check, flags=(*check.flags, FOR_ANY_CPU)))
        return [*first, *self.compiler.application(application), *tables, kernels, *stubs]


def _archives(packages: Iterable[Package]) -> list[str]:
    return [str(Path(package.name, name)) for package in packages for name in package.archives]


def _stub(backend: Backend) -> str:
    return f"generated/register_{backend.id}.cpp"


def _objects(units: Sequence[Compilation]) -> tuple[str, ...]:
    return tuple(unit.object for unit in units)
