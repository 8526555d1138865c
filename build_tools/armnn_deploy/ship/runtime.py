"""The C and C++ libraries that a link copies into a program, and the terms of each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.ship.system_packages import owner_of
from armnn_deploy.target import zig
from armnn_deploy.target.target import Target

_GCC_LICENCE = "GPL-3.0-or-later WITH GCC-exception-3.1"
_LLVM_LICENCE = "Apache-2.0 WITH LLVM-exception"
_LGPL = Path("/usr/share/common-licenses/LGPL-2.1")


@dataclass(frozen=True)
class RuntimePart:
    name: str
    version: str
    """Upstream's, where the toolchain tells it."""
    licence: str
    product: str
    """The VENDOR:PRODUCT of its CPE name."""
    archive: Path
    texts: dict[str, Path | None] = field(default_factory=dict)
    """By title, those that must ship. None stands for one that the toolchain does not have."""


def runtime_parts(target: Target, *, libc: bool, cxx: bool) -> list[RuntimePart]:
    return [
        *([_glibc(target) if target.glibc else _musl(target)] if libc else []),
        *(_cxx_runtime(target) if cxx else []),
    ]


def _glibc(target: Target) -> RuntimePart:
    """Only the LGPL is the same for every glibc."""
    archive = target.library("libc.a")
    owner = owner_of(archive, target)
    texts = {
        "GNU C Library": _first([_LGPL, *_kept(target, "glibc*/COPYING.LIB")]),
        "GNU C Library: the BSD, ISC, Sun and other terms of its parts (its file LICENSES)": _first(
            [owner.copyright] if owner else _kept(target, "glibc*/LICENSES")
        ),
    }
    licence = "LGPL-2.1-or-later"
    return RuntimePart("glibc", target.libc_version, licence, "gnu:glibc", archive, texts)


def _musl(target: Target) -> RuntimePart:
    archive = target.library("libc.a")
    if target.board.toolchain:
        version, texts = zig.MUSL_VERSION, [zig.installation() / "lib/libc/musl/COPYRIGHT"]
    else:
        owner = owner_of(archive, target)
        version, texts = "", [owner.copyright] if owner else _kept(target, "musl*/COPYRIGHT")
    return RuntimePart("musl", version, "MIT", "musl-libc:musl", archive, {"musl": _first(texts)})


def _cxx_runtime(target: Target) -> list[RuntimePart]:
    """The exceptions in both licences free a program from carrying their texts."""

    def ask(question: str) -> str:
        return process.run([target.compiler, *target.flags, question]).require().stdout.strip()

    cxx, helpers = (
        target.library(f"lib{target.cxx_library}.a"),
        Path(ask("-print-libgcc-file-name")),
    )
    own = ask("-dumpversion" if target.is_clang else "-dumpfullversion")
    gcc, llvm = ("", own) if target.is_clang else (own, "")
    if target.cxx_library == "c++":
        parts = [RuntimePart("libc++", llvm, _LLVM_LICENCE, "llvm:llvm", cxx)]
    else:
        parts = [RuntimePart("libstdc++", gcc, _GCC_LICENCE, "gnu:gcc", cxx)]
    if target.board.toolchain:
        unwinder = target.library("libunwind.a")
        texts: dict[str, Path | None] = {"Zig": zig.installation() / "LICENSE"}
        return [
            *parts,
            RuntimePart("libunwind", llvm, _LLVM_LICENCE, "llvm:llvm", unwinder),
            # Its compiler-rt, and the parts of musl that it has rewritten.
            RuntimePart("zig", zig.VERSION, "MIT", "ziglang:zig", helpers, texts),
        ]
    if helpers.name == "libgcc.a":
        return [*parts, RuntimePart("libgcc", gcc, _GCC_LICENCE, "gnu:gcc", helpers.resolve())]
    return [*parts, RuntimePart("compiler-rt", llvm, _LLVM_LICENCE, "llvm:llvm", helpers)]


def _kept(target: Target, pattern: str) -> list[Path]:
    """Where a toolchain without dpkg keeps licences: under its sysroot, or above its lib."""
    roots = filter(None, [target.board.sysroot, *target.library("libc.a").parents[1:3]])
    patterns = [f"{folder}/licenses/{pattern}" for folder in ("usr/share", "share")]
    return [path for root in roots for it in patterns for path in sorted(root.glob(it))]


def _first(paths: Iterable[Path]) -> Path | None:
    return next(filter(Path.is_file, paths), None)
