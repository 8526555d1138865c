"""The rule libc-too-new: a dynamic program that asks for more than the board's libraries have."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.text import some_of
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.names import demangle
from armnn_deploy.elf.versions import needed_versions, offered_versions

if TYPE_CHECKING:
    from armnn_deploy.target.board import Board

Version = tuple[int, ...]

_RULE = "libc-too-new"
_UNNUMBERED = {"GLIBC_ABI_DT_RELR": "GLIBC_2.36"}
# A board file gives one version of GCC's libraries, GLIBCXX_3.4.N. This is the first N that comes
# with each of their other versions. Those before GCC 4.9 are on every board.
_FIRST_GLIBCXX: dict[str, dict[Version, int]] = {
    "CXXABI": {(1, 3, 8 + at): n for at, n in enumerate((20, 21, 22, 23, 26, 29, 31, 33))},
    "GCC": {(7,): 23, (11,): 29, (12,): 30, (13,): 31, (14,): 33, (15,): 34},
}
_NOTED = ("GLIBC", "GLIBCXX", "CXXABI")


@dataclass(frozen=True)
class _Need:
    file: str
    library: str
    name: str
    symbols: list[str]

    @property
    def family(self) -> str:
        return _parts(self.name)[0]

    def __str__(self) -> str:
        symbols = some_of(map(demangle, self.symbols))
        return f"{self.name} for {symbols}" if symbols else self.name


def libc_too_new(subject: Subject, board: "Board | None") -> Iterator[Finding]:
    @cache
    def offered(library: str) -> list[str]:
        path = subject.libraries.found.get(library)
        return offered_versions(Elf.open(path)) if path else []

    needs = [
        _Need(file.path.name, library, name, symbols)
        for file in subject.files
        for (library, name), symbols in needed_versions(file.elf).items()
    ]
    unmet: dict[tuple[str, str, str], list[_Need]] = {}
    unchecked: dict[str, str] = {}
    for need in sorted(needs, key=lambda need: _parts(need.name), reverse=True):
        stated, names = board and _stated(need, board), offered(need.library)
        if board and stated and not _comes_with(need.name, stated):
            has = f"{board.name} has {stated}"
        elif names and need.name not in names:
            alike = (name for name in names if _parts(name)[0] == need.family)
            newest = max(alike, key=_parts, default=f"no {need.family} version")
            has = f"The sysroot's {need.library} has {newest}"
        else:
            if not (stated or names):
                unchecked.setdefault(need.family, need.name)
            continue
        unmet.setdefault((has, need.file, _fix(need)), []).append(need)
    for (has, file, fix), wanted in sorted(unmet.items(), key=lambda it: _is_gccs(it[1][0])):
        message = f"{has}, but {file} needs {'; '.join(map(str, wanted))}."
        yield Finding(_RULE, Severity.ERROR, message, fix)
    if board and (named := [unchecked[each] for each in _NOTED if each in unchecked]):
        yield Finding(
            _RULE,
            Severity.NOTE,
            f"It needs {' and '.join(named)}, and the board file does not say what is there.",
            'Add glibc = "2.31" and glibcxx = "3.4.28", with the real versions, to the board '
            "file, or add --sysroot DIR.",
        )


def _is_gccs(need: _Need) -> bool:
    """libgcc_s has versions named GLIBC too, and libc some named GCC."""
    return need.library.startswith(("libstdc++.", "libgcc_s."))


def _stated(need: _Need, board: "Board") -> str | None:
    """The version in the board file that decides on this one."""
    if _is_gccs(need):
        return f"GLIBCXX_{board.glibcxx}" if board.glibcxx else None
    return f"GLIBC_{board.glibc}" if board.glibc and need.family == "GLIBC" else None


def _comes_with(name: str, stated: str) -> bool:
    (family, version), (stated_family, limit) = _parts(name), _parts(stated)
    if family == stated_family:
        return version <= limit
    steps = _FIRST_GLIBCXX.get(family, {})
    return all((3, 4, n) <= limit for known, n in steps.items() if known <= version)


def _fix(need: _Need) -> str:
    if _is_gccs(need):
        return "Link with -static-libstdc++ -static-libgcc, or use the board's own GCC."
    return "Link with -static, or compile with --sysroot set to the board's files."


def _parts(name: str) -> tuple[str, Version]:
    """Such as CXXABI_ARM and (1, 3, 3)."""
    found = re.fullmatch(r"(.+?)_(\d{1,9}(?:\.\d{1,9})*)", _UNNUMBERED.get(name, name))
    return (found[1], tuple(map(int, found[2].split(".")))) if found else (name, ())
