"""How each kind of source is compiled: applications, generated files and the tuned kernels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.locations import DATA
from armnn_deploy.link.plan import Compilation, object_for
from armnn_deploy.target.application import Application
from armnn_deploy.target.target import Target

RUNTIME = DATA / "runtime"
HELPER_HEADERS = RUNTIME / "include"
_KERNELS = DATA / "kernels"
_ALSO_IN_TFLITE = RUNTIME / "c_api" / "common.cpp"

# The build id covers the debug information, which therefore must not record a launcher's flags.
_COMMON = (
    "-g1",
    "-gno-record-gcc-switches",
    "-ffunction-sections",
    "-fdata-sections",
    "-Wno-psabi",
)
# What is linked beside Arm NN is compiled as Arm NN was.
_AS_LIBRARY = ("-fPIC", "-DNDEBUG", "-Wall", "-Wextra")
# GNU as takes dot products on no earlier architecture. Its atomics would be a further need.
_WITH_DOT_PRODUCT = "-march=armv8.2-a+dotprod+nolse"
_C_STANDARD = re.compile(r"-std=(c|gnu)\d")
_CXX_STANDARD = re.compile(r"-std=(c|gnu)\+\+")


def flags_for_launcher(launcher: Iterable[str]) -> tuple[str, ...]:
    """distcc sends preprocessed text. With its macros expanded, GCC writes other line tables."""
    return ("-fdirectives-only",) if any(Path(word).name == "distcc" for word in launcher) else ()


def _only_prepares(kernel_source: Path) -> bool:
    return kernel_source.parent.name == "cpuacc" and kernel_source.stem != "workload"


@dataclass(frozen=True)
class Compiler:
    target: Target
    include_dirs: tuple[Path, ...]
    """Those of Arm NN and its dependencies."""
    aliases: dict[Path, str]
    """What to call each of this machine's folders in messages and debug information."""

    def application(self, application: Application) -> list[Compilation]:
        return [
            self.part_of(
                application, source, object_for(source, application.root, application.name)
            )
            for source in application.sources
        ]

    def part_of(self, application: Application, source: Path, object_file: str) -> Compilation:
        flags = (f"-ffile-prefix-map={application.root}={application.name}", *application.flags)
        flags += application.c_flags if source.suffix == ".c" else application.cxx_flags
        # A user can do nothing about what their warning flags find in our headers.
        helpers = f"{'-I' if application.root == DATA else '-isystem'}{HELPER_HEADERS}"
        return self._unit(source, object_file, (*flags, helpers), application.include_dirs)

    def generated(self, name: str, include_dirs: Iterable[Path] = ()) -> Compilation:
        flags = ("-Os", *_AS_LIBRARY)
        return self._unit(Path(name), f"obj/{name}.o", flags, (*include_dirs, HELPER_HEADERS))

    def model_library(self, *, interpreter: bool, shared: bool, c_api: bool) -> list[Compilation]:
        flags = (
            "-Os",
            *_AS_LIBRARY,
            *(["-DARMNN_DEPLOY_SHARED"] if shared and interpreter else []),
        )
        folders = {"model": True, "interpreter": interpreter, "c_api": c_api}
        return [
            self._unit(source, object_for(source, RUNTIME, "runtime"), flags, (HELPER_HEADERS,))
            for folder in filter(folders.get, folders)
            for source in sorted((RUNTIME / folder).glob("*.cpp"))
            if not (interpreter and source == _ALSO_IN_TFLITE)
        ]

    def kernels(self) -> list[Compilation]:
        board = self.target.board
        # The libraries stay those of the plain architecture, which many boards share.
        extended = (_WITH_DOT_PRODUCT,) if "dotprod" in board.extensions else ()
        return [
            self._unit(
                source,
                object_for(source, _KERNELS, "kernels"),
                ("-Os" if _only_prepares(source) else "-O2", *_AS_LIBRARY, *extended),
                (_KERNELS,),
            )
            for folder, pattern in (("common", "*.cpp"), ("cpuacc", "*.cpp"), (board.arch, "*.S"))
            for source in sorted((_KERNELS / folder).glob(pattern))
        ]

    def _unit(
        self, source: Path, object_file: str, flags: Iterable[str], include_dirs: Iterable[Path]
    ) -> Compilation:
        # Of two prefixes that match a path, GCC takes the later one.
        aliases = sorted({DATA: "armnn-deploy", **self.aliases}.items())
        if source.suffix == ".c":
            flags = ("-xc", *(flag for flag in flags if not _CXX_STANDARD.match(flag)))
        elif source.suffix != ".S":
            flags = ("-std=c++17", *(flag for flag in flags if not _C_STANDARD.match(flag)))
        return Compilation(
            str(source),
            object_file,
            flags=(
                *self.target.flags,
                *_COMMON,
                *flags,
                *(f"-ffile-prefix-map={folder}={alias}" for folder, alias in aliases),
                *(f"-isystem{folder}" for folder in self.include_dirs),
            ),
            include_dirs=tuple(map(str, include_dirs)),
        )
