"""The flags of a user's that decide what kind of program a link makes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.target.application import Application
from armnn_deploy.target.target import Target

_STATIC_PIE = "-static-pie"
_TAKES_A_SYMBOL = (
    "--?(u|e|entry|undefined|require-defined|wrap|defsym|init|fini|version-script|dynamic-list)"
)
_OF_THE_APPLICATION = re.compile(
    rf"{_TAKES_A_SYMBOL}(=.*)?|-u(?!nwindlib)\w+|.*\.o|.*whole-archive|-?{_STATIC_PIE}|-fsanitize=.*"
)


def needs_dynamic_libc(flags: Iterable[str]) -> bool:
    """These sanitizers replace functions of libc while the program is loaded."""
    return any(re.match(r"-fsanitize=.*\b(address|leak|thread)\b", flag) for flag in flags)


def asks_for_static_pie(flags: Iterable[str]) -> bool:
    return _STATIC_PIE in _with_one_dash(flags)


def for_any_program(link_flags: Sequence[str]) -> tuple[str, ...]:
    """Those that say how to link. The others bring in an application's code, or name it."""
    kept: list[str] = []
    is_value = False
    for before, word in pairwise(["", *link_flags]):
        if word == "-Xlinker":
            continue
        pieces = word.removeprefix("-Wl,").split(",")
        if not (is_value or any(map(_OF_THE_APPLICATION.fullmatch, pieces))):
            kept += [before, word] if before == "-Xlinker" else [word]
        is_value = bool(re.fullmatch(_TAKES_A_SYMBOL, pieces[-1]))
    return tuple(kept)


def linked_alike(applications: Sequence[Application]) -> list[Application]:
    """If the first is to be a static PIE, so is the runner that stands in for it."""
    if not asks_for_static_pie(applications[0].link_arguments):
        return list(applications)
    return [
        replace(it, flags=("-fPIE", *it.flags), link_arguments=(*it.link_arguments, _STATIC_PIE))
        for it in applications
    ]


def require_fitting_flags(application: Application, target: Target, choices: LinkChoices) -> None:
    """Of two flags that contradict each other, the compiler quietly takes one."""
    flags = _with_one_dash(application.link_arguments)
    if _STATIC_PIE not in flags:
        return
    rivals = [it for it in flags if it in ("-static", "-pie", "-no-pie")]
    rivals += [] if choices.links_libc else ["--shared" if choices.shared else "--dynamic-libc"]
    rivals += [it for it in (*target.flags, *flags) if needs_dynamic_libc([it])]
    if rivals:
        message = f"link_flags: {_STATIC_PIE} contradicts {rivals[0]}"
        raise InputError(message, "Leave one of them out.")
    if not target.library("rcrt1.o").is_file():
        raise InputError(
            f"link_flags: {target.compiler.name} cannot link with {_STATIC_PIE} for "
            f"{target.board.name}, because its C library has no rcrt1.o",
            "Leave it out, or name a toolchain that has that file in a board file.",
        )


def ignored_flags(application: Application, *, is_static: bool) -> Iterator[Finding]:
    if is_static and "-pie" in _with_one_dash(application.link_arguments):
        message = "link_flags: -pie has no effect on a static program."
        fix = f"Write {_STATIC_PIE} instead, or build with --shared."
        yield Finding("flag-ignored", Severity.WARNING, message, fix)


def _with_one_dash(flags: Iterable[str]) -> list[str]:
    """GCC also takes these with two."""
    return [re.sub("^--", "-", flag) for flag in flags]
