"""The rule libc-too-new: a dynamic program that asks for more than the board's C libraries have."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.text import some_of
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.names import demangle
from armnn_deploy.elf.versions import needed_versions, offered_versions

if TYPE_CHECKING:
    from armnn_deploy.target.board import Board

_RULE = "libc-too-new"
_LIBRARIES = {"GLIBC": "libc.so.6", "GLIBCXX": "libstdc++.so.6"}
_UNNUMBERED = {"GLIBC_ABI_DT_RELR": "GLIBC_2.36"}

Version = tuple[int, ...]


def libc_too_new(subject: Subject, board: "Board | None") -> Iterator[Finding]:
    needs = [(file.path.name, needed_versions(file.elf)) for file in subject.files]
    unchecked = []
    for family in _LIBRARIES:
        stated = board and (board.glibc if family == "GLIBC" else board.glibcxx)
        limit = _version(f"{family}_{stated}", family) if stated else _offered(subject, family)
        newest = max((_version(name, family) for _, of in needs for name in of), default=())
        if not limit:
            unchecked += [f"{family}_{_dotted(newest)}"] if newest else []
            continue
        for file, versions in needs:
            beyond = sorted(
                (name for name in versions if _version(name, family) > limit), reverse=True
            )
            wants = [
                f"{name} for {some_of(map(demangle, versions[name]))}" if versions[name] else name
                for name in beyond
            ]
            if wants:
                yield Finding(
                    _RULE,
                    Severity.ERROR,
                    f"{board.name if board and stated else 'The sysroot'} has {family}_"
                    f"{_dotted(limit)}, but {file} needs {'; '.join(wants)}.",
                    "Link with -static, or compile with --sysroot set to the board's files."
                    if family == "GLIBC"
                    else "Link with -static-libstdc++ -static-libgcc, or use the board's own GCC.",
                )
    if board and unchecked:
        yield Finding(
            _RULE,
            Severity.NOTE,
            f"It needs {' and '.join(unchecked)}, and the board file does not say what is there.",
            'Add glibc = "2.31" and glibcxx = "3.4.28", with the real versions, to the board '
            "file, or add --sysroot DIR.",
        )


def _offered(subject: Subject, family: str) -> Version:
    path = subject.libraries.found.get(_LIBRARIES[family])
    names = offered_versions(Elf.open(path)) if path else []
    return max((_version(name, family) for name in names), default=())


def _version(name: str, family: str) -> Version:
    found = re.fullmatch(rf"{family}_(\d+(?:\.\d+)*)", _UNNUMBERED.get(name, name))
    return tuple(map(int, found[1].split("."))) if found else ()


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
