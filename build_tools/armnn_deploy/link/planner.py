"""Turns the user's choices and the package archives into a link plan."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.logged import compiler_launcher
from armnn_deploy.base.templates import render
from armnn_deploy.config.application import Application
from armnn_deploy.config.libraries import Libraries
from armnn_deploy.config.toolchain import Toolchain
from armnn_deploy.link.choices import SHARED_LIBRARIES, LinkChoices, LinkMode
from armnn_deploy.link.plan import Archive, Argument, Binary, Compilation, LinkPlan
from armnn_deploy.link.pthread import PTHREAD_CURE
from armnn_deploy.link.sources import Compiler

_STUBS = "lib/libarmnn_registrars.a"
_KERNELS = "lib/libarmnn_kernels.a"
_MODEL_TABLE = "generated/models.cpp"
_CONFIGURE_LOGGING = "_ZN5armnn16ConfigureLoggingEbbNS_11LogSeverityE"
_CREATE_RUNTIME = "_ZN5armnn8IRuntime9CreateRawERKNS0_15CreationOptionsE"


def _whole(*archives: str) -> tuple[str, ...]:
    return ("-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive")


@dataclass(frozen=True)
class Planner:
    toolchain: Toolchain
    libraries: Libraries
    choices: LinkChoices
    applications: Sequence[Application]
    model_table: str
    model_files: dict[str, Path] = field(default_factory=dict)
    """The files that the table embeds, under the names that it gives them."""

    def plan(self) -> LinkPlan:
        stubs = self._stub_sources()
        archives = {_STUBS: [self._compiler.generated(name) for name in stubs]}
        if self._tuned:
            archives[_KERNELS] = self._compiler.kernels()
        table = self._compiler.generated(_MODEL_TABLE)
        programs = {app: [*self._compiler.application(app), table] for app in self.applications}
        units = [unit for group in (*archives.values(), *programs.values()) for unit in group]
        return LinkPlan(
            compiler=str(self.toolchain.compiler),
            launcher=tuple(compiler_launcher()),
            archiver=str(self.toolchain.binutil("ar")),
            objcopy=str(self.toolchain.binutil("objcopy")),
            links={
                # A cross compiler looks for lld only under its own prefix, or where -B points.
                "linker/ld.lld": shutil.which("ld.lld") or "ld.lld",
                **{package.name: str(package.folder) for package in self.libraries.packages},
                **{name: str(path) for name, path in self.model_files.items()},
            },
            generated={**stubs, _MODEL_TABLE: self.model_table},
            compilations=tuple(dict.fromkeys(units)),
            archives=tuple(
                Archive(path, _objects(group)) for path, group in archives.items() if group
            ),
            binaries=(
                *(self._shared_libraries() if self.choices.shared else ()),
                *(self._program(app, group) for app, group in programs.items()),
            ),
        )

    @cached_property
    def _compiler(self) -> Compiler:
        packages = self.libraries.packages
        return Compiler(
            self.toolchain,
            tuple(package.folder / name for package in packages for name in package.include_dirs),
            {package.folder: package.name for package in packages},
        )

    @cached_property
    def _archives(self) -> dict[str, str]:
        """Each library's archive, in link order."""
        return {
            archive.stem.removeprefix("lib"): f"{package.name}/{archive}"
            for package in self.libraries.packages
            for archive in package.archives
        }

    @property
    def _tuned(self) -> bool:
        return self.choices.uses_tuned_kernels(self.toolchain.board)

    def _stub_sources(self) -> dict[str, str]:
        return {
            f"generated/register_{backend.id}.cpp": render("registrar.cpp.j2", backend=backend)
            for backend in self.choices.backends
            if self.choices.uses_stubs
        }

    def _program(self, application: Application, units: Sequence[Compilation]) -> Binary:
        own = Argument((*_objects(units), *application.link_arguments), "the application")
        if self.choices.shared:
            rest = [
                Argument((*SHARED_LIBRARIES, "-Wl,-rpath,$ORIGIN"), "Arm NN, beside the program")
            ]
        else:
            rest = [*self._armnn(self._archives), *self._static_runtime()]
        return Binary(application.name, (*self._linker(), own, *rest))

    def _shared_libraries(self) -> list[Binary]:
        runtime, parser = SHARED_LIBRARIES
        archives = dict(self._archives)
        parser_archive = archives.pop("armnnTfLiteParser")
        contents = {
            runtime: [
                Argument((f"-Wl,-u,{_CREATE_RUNTIME}",), "nothing else here asks for the runtime"),
                Argument(_whole(archives.pop("armnnUtils")), "part of the public interface"),
                *self._armnn(archives),
            ],
            parser: [
                Argument(_whole(parser_archive), "the parser"),
                Argument((runtime, archives["fmt"], archives["flatbuffers"]), "what it calls"),
            ],
        }
        hidden = "-Wl,--exclude-libs,libarm_compute-static.a:libflatbuffers.a"
        return [
            Binary(
                name,
                (
                    *self._linker(),
                    Argument(("-shared", f"-Wl,-soname,{name}", "-Wl,-rpath,$ORIGIN"), "a library"),
                    Argument(("-Wl,--no-undefined",), "fail here and not on the board"),
                    Argument((hidden,), "what is not exported can be dropped"),
                    *arguments,
                ),
            )
            for name, arguments in contents.items()
        ]

    def _linker(self) -> list[Argument]:
        return [
            Argument((*self.toolchain.flags, "-pthread"), "the board"),
            Argument(("-Blinker/", "-fuse-ld=lld"), "GNU ld cannot fold identical functions"),
            Argument(("-Wl,--gc-sections,--icf=all,-O2",), "drop what is unused or repeated"),
            Argument(("-Wl,--emit-relocs,--build-id=sha1",), "for `why` and for debuggers"),
        ]

    def _armnn(self, archives: dict[str, str]) -> list[Argument]:
        on_demand = list(archives.values())
        arguments = []
        if self.choices.uses_stubs:
            arguments += [
                Argument(_whole(_STUBS), "nothing refers to a registrar, so it must be forced in"),
                Argument(
                    (f"-Wl,-u,{_CONFIGURE_LOGGING}",), "its object silences the log at start-up"
                ),
            ]
        # A shared Arm NN has all its objects, so there the plain link is the whole one.
        elif self.choices.mode is LinkMode.WHOLE_ARCHIVE or self.choices.shared:
            whole = [archives[name] for name in ("armnnTfLiteParser", "armnn") if name in archives]
            arguments.append(Argument(_whole(*whole), "upstream's way to keep the registrars"))
            on_demand = [archive for archive in on_demand if archive not in whole]
        if self._tuned:
            hook = ("-Wl,-u,armnn_neon_overrides",)
            arguments.append(Argument(hook, "CpuAcc refers to the tuned kernels only weakly"))
            on_demand.append(_KERNELS)
        group = ("-Wl,--start-group", *on_demand, "-Wl,--end-group")
        return [*arguments, Argument(group, "linked on demand; they refer to each other")]

    def _static_runtime(self) -> list[Argument]:
        arguments = [Argument(("-static",), "one file to deploy")]
        if self.toolchain.glibc < (2, 34):
            arguments.append(Argument(PTHREAD_CURE, "before glibc 2.34, threads are linked weakly"))
        return arguments


def _objects(units: Sequence[Compilation]) -> tuple[str, ...]:
    return tuple(unit.object for unit in units)
