"""Finding a dynamic program's libraries as the board's loader would, inside a sysroot."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from armnn_deploy.elf.file import ELF_MAGIC, Elf

_TOOLCHAIN_LIBRARY = re.compile(
    r"(lib(c|m|dl|rt|pthread|util|resolv|atomic|gomp|gcc_s|stdc\+\+|c\+\+(abi)?|mvec|unwind)"
    r"|libc\.musl-\w+|ld-[\w-]+)\.so[.\d]*"
)
_USUAL_FOLDERS = ("lib/*-linux-*", "usr/lib/*-linux-*", "lib", "lib64", "usr/lib", "usr/lib64")
_MUSL = re.compile(r"libc\.so|libc\.musl-\w+\.so\.1")  # the second is Alpine's name
_MUSLS_FOLDERS = "/lib:/usr/local/lib:/usr/lib"
_MOST_LINKS = 40


def is_toolchain_library(name: str) -> bool:
    return _TOOLCHAIN_LIBRARY.fullmatch(name) is not None


@dataclass
class FoundLibraries:
    found: dict[str, Path] = field(default_factory=dict)
    """By the name that they were asked for, in the loader's order."""
    not_found: list[str] = field(default_factory=list)
    """The C and C++ run-time libraries apart: no backend is in those."""


def find_libraries(path: Path, elf: Elf, sysroot: Path | None) -> FoundLibraries:
    libraries, is_musl = FoundLibraries(), any(map(_MUSL.fullmatch, elf.dependencies.needed))
    usual = list((_musls_folders if is_musl else _system_folders)(sysroot)) if sysroot else []
    queue: list[tuple[Path, Elf, list[Path]]] = [(path, elf, [])]
    for owner, needing, inherited in queue:
        wants = needing.dependencies
        # RPATH serves a library's own dependencies too; RUNPATH does not, and overrides it.
        rpath = [*_expand(wants.rpath, owner, sysroot), *inherited]
        folders = [*(_expand(wants.runpath, owner, sysroot) if wants.runpath else rpath), *usual]
        if is_musl:  # to which the two are the same
            rpath = [*_expand(wants.runpath or wants.rpath, owner, sysroot), *inherited]
            folders = [*rpath, *usual]
        for name in wants.needed:
            if name in libraries.found or name in libraries.not_found:
                continue
            candidates = (
                _expand([name], owner, sysroot) if "/" in name else (f / name for f in folders)
            )
            for candidate in (inside(sysroot, each) for each in candidates):
                if _is_elf(candidate) and (library := Elf.open(candidate)).machine == elf.machine:
                    libraries.found[name] = candidate
                    queue.append((candidate, library, rpath))
                    break
            else:
                libraries.not_found += [] if is_toolchain_library(name) else [name]
    return libraries


def inside(sysroot: Path | None, path: Path) -> Path:
    """Follow symbolic links as the board would: an absolute one starts again at the sysroot."""
    if sysroot is None or not path.is_relative_to(sysroot):
        return path
    current, parts, links = sysroot, list(path.relative_to(sysroot).parts), 0
    while parts and links < _MOST_LINKS:
        part = parts.pop(0)
        if part == "..":
            current = current if current == sysroot else current.parent
        elif os.path.islink(current / part):  # noqa: PTH114 (Path's raises on an absurd name)
            target, links = (current / part).readlink(), links + 1
            current = sysroot if target.is_absolute() else current
            parts[:0] = target.parts[target.is_absolute() :]
        else:
            current /= part
    return current


def _expand(entries: Iterable[str], owner: Path, sysroot: Path | None) -> Iterator[Path]:
    for entry in entries:
        if origin := re.match(r"\$(ORIGIN|\{ORIGIN\})", entry):
            yield Path(f"{owner.resolve().parent}{entry[origin.end() :]}")
        elif sysroot and entry.startswith("/"):
            yield sysroot / entry.lstrip("/")


def _system_folders(sysroot: Path) -> Iterator[Path]:
    for settings in sorted(
        [*sysroot.glob("etc/ld.so.conf"), *sysroot.glob("etc/ld.so.conf.d/*.conf")]
    ):
        if (real := inside(sysroot, settings)).is_file():
            folders = re.findall(
                r"^\s*/+([^\s#\0]+)", real.read_text(errors="replace"), re.MULTILINE
            )
            yield from (sysroot / folder for folder in folders)
    for pattern in _USUAL_FOLDERS:
        yield from sorted(sysroot.glob(pattern))


def _musls_folders(sysroot: Path) -> Iterator[Path]:
    """Those of /etc/ld-musl-ARCH.path replace the usual ones."""
    settings = (inside(sysroot, path) for path in sorted(sysroot.glob("etc/ld-musl-*.path")))
    texts = [path.read_text(errors="replace") for path in settings if path.is_file()]
    for folder in re.findall(r"[^:\n\0]+", "\n".join(texts or [_MUSLS_FOLDERS])):
        yield sysroot / folder.lstrip("/")


def _is_elf(path: Path) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises on an absurd name)
        return False
    with path.open("rb") as stream:
        return stream.read(4) == ELF_MAGIC
