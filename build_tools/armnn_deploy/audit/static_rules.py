"""The rules for static programs: static-pthread, and static-dlopen."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.text import some_of
from armnn_deploy.elf import tables
from armnn_deploy.elf.code.references import Use
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.linked import Linked
from armnn_deploy.elf.names import demangle
from armnn_deploy.elf.sizes import Spans
from armnn_deploy.link.pthread import CURE_BY_NAME, PTHREAD_CURE

# Each function of libstdc++, and what it calls through a weak reference.
_WEAK_CALLS = {
    "_ZNSt6thread4joinEv": "pthread_join",
    "_ZNSt6thread6detachEv": "pthread_detach",
    "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE": "pthread_cond_wait",
    "_ZNSt18condition_variable10notify_oneEv": "pthread_cond_signal",
    "_ZNSt18condition_variable10notify_allEv": "pthread_cond_broadcast",
}

# For a stripped file: the loading of an argument, a call that the linker erased (a no-op, or a
# branch to the next instruction), and the test of the result that nothing now gives.
_THUMB = (
    rb"(?:\xaf\xf3\x00\x80|\x00\xf0\x00\xf8|\x00\xe0\x00\xbf)(?:[\x00-\xff][\xb1\xb9]|\x00\x28)"
)
_ARM = rb"(?:\x00\xf0\x20\xe3|\x00\x00\xa0\xe1|\xff\xff\xff\xeb)\x00\x00\x50\xe3"
_A64 = (
    rb"(?:.{4}){0,2}?(?:\x1f\x20\x03\xd5|\x01\x00\x00[\x14\x94])"
    rb"[\x00\x20\x40\x60\x80\xa0\xc0\xe0].\x00[\x34\x35]"
)
_ERASED_CALLS = {
    "arm": {
        "pthread_join": rb"\x00\x21" + _THUMB + rb"|\x00\x10\xa0\xe3" + _ARM,
        "pthread_cond_wait": rb"\x09\x68" + _THUMB + rb"|\x00\x10\x91\xe5" + _ARM,
        "pthread_detach": rb"\x00\x68.\xb1" + _THUMB,
    },
    "aarch64": {
        "pthread_join": rb"\x01\x00\x80\xd2" + _A64,
        "pthread_cond_wait": rb"\x21\x00\x40\xf9" + _A64,
    },
}
_A64_NOP = b"\x1f\x20\x03\xd5"
_LONGEST_PROLOGUE = 40

_NAME_SERVICE = re.compile(
    r"getaddrinfo|getnameinfo|getgrouplist|initgroups"
    r"|get(pw(nam|uid|ent)|gr(nam|gid|ent)|sp(nam|ent)|(host|serv|proto|net)(by\w+?|ent))(_r)?"
)
# These load something only when a program asks for plug-ins or for OpenCL, and cannot be removed.
_ON_REQUEST = ("armnn::DynamicBackend", "arm_compute::CLSymbols")
_MUSLS_REFUSAL = b"Dynamic loading not supported\0"
_LIBC_OWN = re.compile(r"_[_a-y].*|gaih_\w+|glob\w*|wordexp|parse_tilde|cuserid|getlogin\w*")


def static_pthread(file: Linked) -> Iterator[Finding]:
    elf = file.elf
    if not (elf.loads(b"NSt6thread11_State_implI") or elf.loads(b"pthread_create.c\0")):
        return
    defined = {s.name: s.value for s in file.symbols if s.section}
    if "main" in defined:
        lacking = [
            f"{needed} (for {demangle(user)})"
            for user, needed in _WEAK_CALLS.items()
            if user in defined and needed not in defined and _is_called(file.walker, defined[user])
        ]
    else:
        lacking = list(_erased_calls(file.walker)) if file.walker else []
    if lacking:
        yield Finding(
            "static-pthread",
            Severity.ERROR,
            f"The program starts threads, but the linker left out {', '.join(lacking)}. Before "
            "glibc 2.34 libstdc++ refers to these weakly, so a static link erases the calls, and "
            "CpuAcc's worker threads crash.",
            f"If that libstdc++ meets a glibc from 2.34 on, add to the link: {CURE_BY_NAME}\n"
            f"With an older glibc, add: {' '.join(PTHREAD_CURE)}",
        )


def _erased_calls(walker: Walker) -> Iterator[str]:
    image, references = walker.image, walker.references
    code = {region.address: bytearray(region.data) for region in image.regions if region.executable}
    if image.machine == "aarch64":  # gold leaves a call of address 0 instead
        for site in references.sites[(references.targets == 0) & (references.uses == Use.CALL)]:
            if region := image.region_at(int(site)):
                code[region.address][site - region.address : site - region.address + 4] = _A64_NOP
    for name, pattern in _ERASED_CALLS.get(image.machine, {}).items():
        places = [
            address + found.start()
            for address, data in code.items()
            for found in re.finditer(pattern, data, re.DOTALL)
        ]
        if used := [at for at in places if _is_called(walker, at + 1, reach=_LONGEST_PROLOGUE)]:
            yield f"{name} (its call near {used[0]:#x} does nothing)"


def _is_called(walker: Walker | None, address: int, reach: int = 0) -> bool:
    if walker is None:
        return True
    references = walker.references
    near = (references.targets <= address) & (references.targets >= address - reach)
    return bool((near & (np.abs(references.sites - address) > reach)).any())


def static_dlopen(file: Linked) -> Iterator[Finding]:
    """Every static glibc program contains dlopen, so what counts is who calls it."""
    is_musl = file.elf.loads(_MUSLS_REFUSAL)
    if not (is_musl or file.elf.loads(b"GLIBC_TUNABLES") or file.elf.loads(b"/etc/ld.so.cache")):
        return
    callers = _callers(file, file.walker) if file.symbols and file.walker else {}
    if not file.symbols and file.elf.loads(b"/etc/nsswitch.conf\0"):
        callers = {"the name service": ["some function (the file has no symbols)"]}
    outcome = "works only where the board has the very glibc that it was linked with"
    if is_musl:  # which looks names up by itself
        callers = {function: names for function, names in callers.items() if function == "dlopen"}
        outcome = "always fails with musl"
    for function, every_name in callers.items():
        if not (names := [name for name in every_name if not name.startswith(_ON_REQUEST)]):
            continue
        yield Finding(
            "static-dlopen",
            Severity.WARNING,
            f"{some_of(names, 4)} calls {function}. In a static program that {outcome}.",
            "Remove the call, or link dynamically.",
        )


def _callers(file: Linked, walker: Walker) -> Mapping[str, list[str]]:
    functions = [s for s in file.symbols if s.section and s.type == tables.STT_FUNC]
    watched = {
        s.value: s.name
        for s in functions
        if s.name in ("dlopen", "dlmopen")
        or (s.name[:3] in "getini" and _NAME_SERVICE.fullmatch(s.name))
    }
    references = walker.references
    calls = np.isin(references.targets, list(watched)) & (references.uses != Use.ADDRESS)
    if not calls.any():
        return {}
    owners = Spans((walker.image.code_address(s.value), s.size, s.value) for s in functions)
    found: dict[str, list[str]] = {}
    for site, target in zip(
        references.sites[calls].tolist(), references.targets[calls].tolist(), strict=True
    ):
        owner = owners.at(site)
        names = [s.name for s in functions if s.value == owner]
        if names and owner not in watched and not any(map(_LIBC_OWN.fullmatch, names)):
            found.setdefault(watched[target], []).append(
                demangle(names[0]).partition("(")[0] or names[0]
            )
    return found
