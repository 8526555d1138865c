"""Trying a toolchain on a small program, so that it fails in seconds and not after the libraries.

The program goes the way of a real one: the same flags, linker, archiver, objcopy and emulator.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from armnn_deploy.base.errors import DeployError, HostError, InputError
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.store import Entry, digest
from armnn_deploy.device.local import Native, local_device, where
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.link.compiler import RUNTIME, Compiler
from armnn_deploy.link.freshness import driver
from armnn_deploy.link.link_flags import for_any_program, needs_dynamic_libc
from armnn_deploy.link.linker import Linker
from armnn_deploy.link.plan import Archive, Argument, LinkPlan
from armnn_deploy.link.plan_tools import plan_for
from armnn_deploy.link.scons import execute
from armnn_deploy.link.workspace import working_for
from armnn_deploy.target.application import bundled_runner
from armnn_deploy.target.target import Target

_PROGRAM = replace(
    bundled_runner(), name="probe", sources=(RUNTIME / "toolchain_probe/toolchain_probe.cpp",)
)
_ARCHIVE = "lib/libprobe.a"
_SECONDS = 60

_WITHOUT_STATIC_LIBC = (
    "Write dynamic_libc = true in the board file, or pass --dynamic-libc: all else stays static. "
    "Or add the static libraries to the toolchain: in Yocto, libc-staticdev and "
    "libstdc++-staticdev."
)
_CPU_KEYS = "Check cpu, fpu, float_abi, qemu_cpu and flags in the board file."
# The first that matches the tools' words.
_HINTS = {
    r"(unable to find library|cannot find) -l(c|m|pthread|stdc\+\+)\b": _WITHOUT_STATIC_LIBC,
    "(unable to find library|cannot find) -l": (
        "Check that name in `link_flags` in the board file, and give its folder there with -L."
    ),
    r"(crt\w+\.o|\.h\b|<\w+>)'?:? (No such file|file not found)|cannot open \S*crt\w+\.o": (
        "The toolchain lacks a part of its C or C++ library. Check `sysroot` in the board file."
    ),
    r"undefined (symbol|reference)": (
        "Name the library that has it in `link_flags` in the board file, such as "
        'link_flags = ["-latomic"]. A `sysroot` must not be older than the compiler\'s own.'
    ),
    r"\b(ld(\.\w+)?|collect2): ": (
        "Change the link with `link_flags` in the board file. It may need another linker: "
        'link_flags = ["-B/FOLDER/WITH/A/NEWER/LLD"].'
    ),
    "SIGILL|NEON": _CPU_KEYS,
    r"Could not open '.*/ld-|error while loading shared|version `\w+_[\d.]+' not found": (
        "Name the folder with the toolchain's shared libraries as `sysroot` in the board file."
    ),
    r"objcopy|\bar: ": "Install the binutils that belong to `compiler`, or LLVM's.",
    "": "Check `compiler`, `flags`, `link_flags` and `sysroot` in the board file.",
}


@dataclass(frozen=True)
class Probed:
    link_flags: tuple[str, ...]


def probe_toolchain(
    target: Target, choices: LinkChoices, link_flags: Sequence[str] = ()
) -> tuple[str, ...]:
    """Returns those of a project's `link_flags` with which our own programs can be linked too."""
    target = replace(target, launcher=())  # its faults are not the toolchain's
    choices = LinkChoices(shared=choices.shared, dynamic_libc=choices.dynamic_libc)
    wanted = for_any_program(link_flags)
    entry = Entry(Probed, (target, choices, wanted), driver.variables())
    if known := entry.load():
        return known.link_flags
    _require_libraries(target, choices)
    try:
        return _try(target, choices, wanted, entry)
    except DeployError as error:
        if not wanted or isinstance(error, HostError):
            raise
    # Whether the application's own link takes them, it will show.
    return _try(target, choices, (), entry)


def device_for(target: Target, choices: LinkChoices) -> Qemu | Native:
    """Where a program of ours runs that was linked so."""
    is_static = choices.links_libc and not needs_dynamic_libc((*target.flags, *target.link_flags))
    return local_device(target.board, None if is_static else target.runtime_root)


def describe(target: Target, choices: LinkChoices) -> str:
    """What a probe that has passed has shown."""
    kind = "static program" if choices.links_libc else "program with a shared libc"
    return f"A {kind} compiles, links and runs {where(device_for(target, choices))}."


def _require_libraries(target: Target, choices: LinkChoices) -> None:
    if not choices.links_libc and not target.has_library("libc.so"):
        raise InputError(
            f"the toolchain of {target.board.name} makes static programs only: it has no libc.so",
            "Leave out --shared and --dynamic-libc, or name another `compiler` in the board file.",
        )


def _try(
    target: Target, choices: LinkChoices, flags: tuple[str, ...], entry: Entry[Probed]
) -> tuple[str, ...]:
    plan = _plan(target, choices, flags)
    with working_for(cache_home() / "runners" / digest(plan.to_json())[:16]) as work:
        try:
            inputs = execute(plan, work, "Trying the toolchain")
        except HostError:
            raise
        except DeployError as error:
            said = error.message.partition("\n")[2].partition("\nscons: ***")[0]
            raise InputError(*_explained(target, "cannot be built", said, error.hint)) from error
        device = device_for(target, choices)
        outcome = device.run(work / _PROGRAM.name, [], timeout=_SECONDS)
    if not outcome.ok:
        step = outcome.stdout.strip().rpartition("\n")[2]
        when = f"when it tried {step}" if step else "before main"
        # The status of a real program that fails its run.
        what = f"{outcome.ending} {where(device)}, {when}"
        raise DeployError(*_explained(target, what, outcome.stderr))
    entry.save(Probed(flags), watching=inputs)
    return flags


def _plan(target: Target, choices: LinkChoices, flags: tuple[str, ...]) -> LinkPlan:
    (unit,) = Compiler(target, (), {}).application(_PROGRAM)
    linker = Linker(target, choices, archives={}, registrars=None)
    return replace(
        plan_for(target),
        compilations=(unit,),
        archives=(Archive(_ARCHIVE, (unit.object,)),),
        binaries=(
            linker.without_armnn(_PROGRAM.name, [Argument((_ARCHIVE, *flags), "the probe")]),
        ),
    )


def _explained(target: Target, what: str, said: str, log: str = "") -> tuple[str, str]:
    """A message and a hint."""
    trouble = f"a small test program {what}\n{said}".strip()
    hint = next(hint for pattern, hint in _HINTS.items() if re.search(pattern, trouble))
    message = f"the toolchain of {target.board.name} does not work: {trouble}"
    return message, f"{hint} {log}".strip()
