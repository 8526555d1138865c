"""The linker's arguments for each kind of binary, and the reason for each."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_deploy.libraries.pinned import symbols
from armnn_deploy.link.choices import SHARED_LIBRARIES, LinkChoices, LinkMode
from armnn_deploy.link.link_flags import asks_for_static_pie, needs_dynamic_libc
from armnn_deploy.link.plan import Argument, Binary
from armnn_deploy.link.plan_tools import LINKER_FOLDER
from armnn_deploy.link.pthread import cure_for
from armnn_deploy.target.target import Target

STUBS = "lib/libarmnn_registrars.a"
OWN_REGISTRARS = "lib/libown_registrars.a"
KERNELS = "lib/libarmnn_kernels.a"
MODEL_LIBRARY = "lib/libarmnn_model.a"


def whole(*archives: str) -> tuple[str, ...]:
    return ("-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive")


@dataclass(frozen=True)
class Linker:
    target: Target
    choices: LinkChoices
    archives: dict[str, str]
    """Each library's archive by the library's name, in link order."""
    registrars: str | None
    """The archive that is linked whole."""
    beside_shared: tuple[str, ...] = ()
    """The archives that a program takes in even where Arm NN is shared."""

    def program(self, name: str, own: Sequence[Argument]) -> Binary:
        if not self.choices.shared:
            return self.without_armnn(name, [*own, *self.armnn(self.archives)])
        beside = [
            Argument(self.beside_shared, "the model library, and TFLite if it is needed"),
            Argument((*SHARED_LIBRARIES, "-Wl,-rpath,$ORIGIN"), "Arm NN, beside the program"),
        ]
        return self.without_armnn(name, [*own, *beside])

    def without_armnn(self, name: str, contents: Sequence[Argument]) -> Binary:
        runtime = self.runtime([word for each in contents for word in each.words])
        arguments = (*self._common(), *contents, *runtime)
        return Binary(name, arguments, is_stripped=not self.choices.debug)

    def shared_libraries(self) -> list[Binary]:
        runtime, parser = SHARED_LIBRARIES
        archives = dict(self.archives)
        parser_archive = archives.pop("armnnTfLiteParser")
        contents = {
            runtime: [
                Argument(
                    (f"-Wl,-u,{symbols.CREATE_RUNTIME}",), "nothing else here asks for the runtime"
                ),
                Argument(whole(archives.pop("armnnUtils")), "part of the public interface"),
                *self.armnn(archives),
            ],
            parser: [
                Argument(whole(parser_archive), "the parser"),
                Argument((runtime, archives["fmt"], archives["flatbuffers"]), "what it calls"),
            ],
        }
        hidden = "-Wl,--exclude-libs,libarm_compute-static.a:libflatbuffers.a"
        return [self.library(name, hidden, arguments) for name, arguments in contents.items()]

    def library(self, name: str, hiding: str, contents: Sequence[Argument]) -> Binary:
        arguments = (
            Argument(("-shared", f"-Wl,-soname,{name}", "-Wl,-rpath,$ORIGIN"), "a library"),
            Argument(("-Wl,--no-undefined",), "fail here and not on the board"),
            Argument((hiding,), "what is not exported can be dropped"),
        )
        last = Argument(self.target.board.link_flags, "the board")
        return Binary(name, (*self._common(), *arguments, *contents, last))

    def armnn(self, archives: dict[str, str]) -> list[Argument]:
        on_demand = list(archives.values())
        arguments = []
        if self.choices.uses_stubs:
            logging = (f"-Wl,-u,{symbols.CONFIGURE_LOGGING}",)
            if self.registrars:
                reason = "nothing refers to a registrar, so it must be forced in"
                arguments.append(Argument(whole(self.registrars), reason))
            arguments.append(Argument(logging, "its object silences the log at start"))
        # A shared Arm NN has all its objects, so there the plain link is the whole one.
        elif self.choices.mode is LinkMode.WHOLE_ARCHIVE or self.choices.shared:
            upstreams = [
                archives[name] for name in ("armnnTfLiteParser", "armnn") if name in archives
            ]
            arguments.append(Argument(whole(*upstreams), "upstream's way to keep the registrars"))
            on_demand = [archive for archive in on_demand if archive not in upstreams]
        if self.choices.uses_tuned_kernels:
            hook = (f"-Wl,-u,{symbols.TUNED_KERNELS_HOOK}",)
            arguments.append(Argument(hook, "CpuAcc refers to the tuned kernels only weakly"))
        group = ("-Wl,--start-group", *on_demand, "-Wl,--end-group")
        return [*arguments, Argument(group, "linked on demand; they refer to each other")]

    def _common(self) -> list[Argument]:
        # A debugger could not tell folded functions apart.
        folded = "none" if self.choices.debug else "all"
        shrinking = Argument(
            (f"-Wl,--gc-sections,--icf={folded},-O2",), "drop what is unused or repeated"
        )
        as_upstream = self.choices.mode is LinkMode.WHOLE_ARCHIVE
        return [
            Argument((*self.target.flags, "-pthread"), "the board"),
            Argument(
                (f"-B{LINKER_FOLDER}", "-fuse-ld=lld"), "GNU ld cannot fold identical functions"
            ),
            *([] if as_upstream else [shrinking]),
            Argument(("-Wl,--emit-relocs,--build-id=sha1",), "for `why` and for debuggers"),
        ]

    def runtime(self, own_flags: Sequence[str] = ()) -> list[Argument]:
        """What goes after a program's contents: how to link the C and C++ libraries."""
        target, choices = self.target, self.choices
        flags = (*target.flags, *target.link_flags, *own_flags)
        arguments = [Argument(target.link_flags, "the board")] if target.link_flags else []
        if choices.shared or needs_dynamic_libc(flags):
            return arguments
        if choices.dynamic_libc:
            arguments.append(Argument(static_cxx_runtime(target), "only libc is the board's"))
        elif not asks_for_static_pie(flags):  # beside -static, the compiler would ignore it
            arguments.append(Argument(("-static",), "one file to deploy"))
        if target.has_weak_threads:
            arguments.append(Argument(("-ldl",), "a user's own Arm NN may load backends"))
        # The links that exist for comparison stay as upstream makes them.
        if choices.links_libc and choices.uses_stubs:
            arguments.append(Argument(cure_for(target), "this libstdc++ calls threads weakly"))
        return [argument for argument in arguments if argument.words]


def static_cxx_runtime(target: Target) -> tuple[str, ...]:
    """A stock Yocto SDK has only the shared one."""
    is_there = target.has_library(f"lib{target.cxx_library}.a")
    return ("-static-libstdc++", "-static-libgcc") if is_there else ()
