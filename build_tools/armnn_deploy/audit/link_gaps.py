"""Why archives will not link, found by resolving their symbols as a linker would."""

import ctypes
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.text import some_of
from armnn_deploy.elf import tables
from armnn_deploy.elf.archive import Member, lacks_index
from armnn_deploy.elf.names import demangle
from armnn_deploy.elf.object_facts import ObjectFacts

# What an application calls, besides what the registrars bring in.
_ENTRY = re.compile(
    r"_ZN5armnn(8IRuntime6Create|8Optimize)|_ZN\d+armnn\w+(Parser|erializer)6Create"
    r"|_ZN11arm_compute5graph12GraphManager14finalize_graph"
)
_SCOPE = re.compile(r"_Z(?:T[VIST]|GV|Z)*(?:N[KRO]*)?(\d{1,3})")
_TOOLCHAIN_SCOPES = ("__gnu_cxx", "__cxxabiv1", "__gnu_debug", "__gnu_norm")
# These are in libc_nonshared.a, where `dlsym` does not find them.
_STATIC_LIBC = re.compile(r"atexit|at_quick_exit|pthread_atfork|[fl]?stat(at)?(64)?|mknod(at)?")
_PROVIDERS = (
    ("arm_compute::graph", "the Compute Library's libarm_compute_graph-static.a"),
    (
        "arm_compute|arm_gemm|arm_conv",
        "the Compute Library's libarm_compute-static.a (and any libarm_compute_core-static.a)",
    ),
    ("armnnUtils", "Arm NN's libarmnnUtils.a"),
    ("arm::pipe", "Arm NN's libpipeClient.a and libpipeCommon.a"),
    ("armnn", "Arm NN's libarmnn.a"),
    ("flatbuffers", "libflatbuffers.a"),
    ("fmt", "libfmt.a"),
    ("google::protobuf", "libprotobuf.a"),
    ("GOMP_|omp_", "OpenMP, with -fopenmp"),
)
_LLVM_BITCODE = b"BC\xc0\xde"

_Abi = tuple[str, bool | None]
"""A machine, and whether floating-point arguments go in registers."""


def link_warnings(members: Sequence[Member], registrars: Sequence[Member]) -> list[str]:
    """Raises if a member that the link needs does not fit the registrars."""
    defined: dict[str, Member] = {}
    wanted: dict[Member, list[str]] = {}
    abis: dict[Member, _Abi] = {}
    is_all_seen = True
    for member in members:
        if not member.is_elf:
            is_all_seen &= not member.data.startswith(_LLVM_BITCODE)
            continue
        elf = member.elf()
        facts = ObjectFacts.of(member.label, elf)
        abis[member] = facts.machine, facts.attributes.hard_float if facts.attributes else None
        is_all_seen &= not facts.is_lto_only
        symbols = [s for s in elf.symbols if s.binding != tables.STB_LOCAL]
        wanted[member] = [s.name for s in symbols if not s.section and s.binding != tables.STB_WEAK]
        for symbol in symbols:
            if symbol.section:
                defined.setdefault(symbol.name, member)

    needed = [*registrars, *(member for name, member in defined.items() if _ENTRY.match(name))]
    seen = set(needed)
    undefined: dict[str, Member] = {}
    for member in needed:
        for name in wanted[member]:
            if name not in defined:
                undefined.setdefault(name, member)
            elif defined[name] not in seen:
                seen.add(defined[name])
                needed.append(defined[name])
    return [
        *_misfits(abis, needed),
        *_unusable(members),
        *(_missing(undefined) if is_all_seen else ()),
    ]


def _misfits(abis: dict[Member, _Abi], needed: Sequence[Member]) -> Iterator[str]:
    machine = abis[needed[0]][0]
    telling = next((m for m in needed if abis[m][0] == machine and abis[m][1] is not None), None)
    hard_float = abis[telling][1] if telling else None
    strangers: dict[tuple[Path, str], list[Member]] = {}
    for member, (its_machine, its_float) in abis.items():
        if its_machine != machine:
            cause = f"{its_machine}, but {needed[0].label} for {machine}"
        elif telling and its_float not in (None, hard_float):
            names = ("hard", "soft") if its_float else ("soft", "hard")
            cause = f"the {names[0]}-float ABI, but {telling.label} for the {names[1]}-float one"
        else:
            continue
        strangers.setdefault((member.archive, cause), []).append(member)
    for (archive, cause), misfits in strangers.items():
        message = f"{archive} ({some_of((m.name for m in misfits), 3)}) was built for {cause}"
        if not set(needed).isdisjoint(misfits):
            raise InputError(message, "Build all the archives with one toolchain and its flags.")
        yield f"{message}. The link will fail if anything needs it."


def _unusable(members: Sequence[Member]) -> Iterator[str]:
    readable = {m.archive for m in members if m.is_elf or m.data.startswith(_LLVM_BITCODE)}
    for archive in dict.fromkeys(member.archive for member in members):
        if archive not in readable:
            yield f"{archive} holds no ELF object, so it was built for another system."
        elif lacks_index(archive):
            yield f"{archive} has no symbol index, so GNU ld refuses it. Run ranlib on it."


def _missing(undefined: dict[str, Member]) -> Iterator[str]:
    by_provider: dict[str, list[str]] = {}
    for name in undefined:
        if not _is_the_toolchains(name):
            bare = re.sub(r"^[\w ]+ (for|to) |^(\w+ )+", "", demangle(name))
            known = (provider for scope, provider in _PROVIDERS if re.match(scope, bare))
            by_provider.setdefault(next(known, "the library that has them"), []).append(name)
    for provider, names in by_provider.items():
        examples = some_of((demangle(name).partition("(")[0] for name in names), 3)
        yield (
            f"{undefined[names[0]].label} needs symbols that none of these archives defines: "
            f"{examples}. The link will fail unless you add {provider}. If it is among them, it is "
            "of another release or was built with other options."
        )


def _is_the_toolchains(name: str) -> bool:
    if scope := _SCOPE.match(name):
        return name[scope.end() :][: int(scope[1])] in _TOOLCHAIN_SCOPES
    # The board's libc is not here, but it has the names that this host's has.
    return name.startswith("_") or bool(_STATIC_LIBC.fullmatch(name)) or _is_in_libc(name)


def _is_in_libc(name: str) -> bool:
    """Python itself is linked with libc, libm, libpthread and libdl."""
    return not name.isascii() or hasattr(ctypes.CDLL(None), name)
