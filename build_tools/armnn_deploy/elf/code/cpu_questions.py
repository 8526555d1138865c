"""Where aarch64 code asks what its CPU can do. Without such a question nothing can be chosen."""

import re

import numpy as np

from armnn_deploy.elf.code.extension_code import Words, atomics_flags, matches, words_of
from armnn_deploy.elf.code.functions import Functions, Some
from armnn_deploy.elf.file import Elf, Kind
from armnn_deploy.elf.image import Addresses
from armnn_deploy.elf.tables import SHF_EXECINSTR

_GETAUXVAL = re.compile(r"^_*getauxval(@|$)")
_SETS_A_HANDLER = re.compile(r"^_*(sigaction|(bsd_|sysv_)?signal)(@|$)")
_ANSWERS = re.compile(r"(?i:cpu_?info|cpu_?features|DetectArm|DetectDotprod|^OPENSSL_armcap)")
"""Libraries that ask on behalf of their callers."""
_FILES = (b"/proc/cpuinfo", b"/proc/self/auxv", b"/regs/identification")

_EXACTLY = 0xFFFF_FFFF
_READS_FEATURES = (0xFFFF_FE00, 0xD538_0400), (0xFFFF_FF00, 0xD538_0600)  # mrs, of ID_AA64*
_READS_MODEL = 0xFFFF_FFE0, 0xD538_0000  # mrs, of MIDR_EL1
_READS_ZERO_SIZE = 0xFFFF_FFE0, 0xD53B_00E0  # mrs, of DCZID_EL0
_NAMES_RT_SIGACTION = 0x7FFF_FFFF, 0x5280_0008 | 134 << 5  # mov x8, #134
_BOUNDS_AUXILIARY_KEYS = 0xFFFF_FC1F, 0xF100_001F | 37 << 10  # cmp xN, #37
_NAMES_ENOENT = 0xFFFF_FFE0, 0x5280_0000 | 2 << 5  # mov wN, #2
_NEXT_AUXILIARY_PAIR = (
    (0xFFFF_F400, 0xF841_0400),  # ldr, stepping by 16
    (0xFFFF_FC00, 0x9100_4000),  # add, of 16
)
_AT_HWCAP, _AT_SECURE, _AT_HWCAP2, _SIGILL = 16, 23, 26, 4
_NOTES_SME = (
    (_EXACTLY, 0xD280_0340),  # mov x0, #AT_HWCAP2
    (0xFFFF_FFE0, 0xD357_5C00),  # ubfx, of x0's HWCAP2_SME
    (0xFFC0_0000, 0x3900_0000),  # strb
)
_LONGEST_SET_UP = 48
_LONGEST_HELPER = 128


def asking_functions(functions: Functions, kind: Kind) -> Some | None:
    """Those that ask, apart from libc's and libgcc's own. None if they cannot be told."""
    getauxval = functions.named(_GETAUXVAL)
    if kind is Kind.STATIC and not getauxval.any():
        if _starts_as_musl(functions):
            getauxval = _musls_getauxval(functions)
        elif any(functions.image.find(b"GLIBC_TUNABLES")):
            getauxval = _glibcs_getauxval(functions)
        else:
            return None  # another C library, whose code is not known
    asking = _callers_with(functions, getauxval, _AT_HWCAP, _AT_HWCAP2, None)
    asking &= ~_setting_up_atomics(functions, asking) & ~_setting_up_sme(functions, asking)
    asking |= functions.with_callers(functions.named(_ANSWERS))
    asking |= _callers_with(functions, _setting_handlers(functions), _SIGILL)
    asking |= _having(functions, *_READS_FEATURES)
    asking |= _having(functions, _READS_MODEL) & ~_having(functions, _READS_ZERO_SIZE)  # glibc's
    for name in _FILES:
        for at in functions.image.find(name):
            start = at - len(functions.image.read(at - 64, 64).rpartition(b"\0")[2])
            users = functions.sites[(start <= functions.targets) & (functions.targets <= at)]
            if not len(users):
                return None
            asking |= functions.holding(users)
    return asking


def object_asks(elf: Elf) -> bool:
    """An object's calls are not followed: that it names a way to ask is enough."""
    code = (words_of(elf.tables.contents(it)) for it in elf.sections if it.flags & SHF_EXECINSTR)
    ways = (_GETAUXVAL, _SETS_A_HANDLER, _ANSWERS)
    return (
        any(map(elf.loads, _FILES))
        or any(way.search(it.name) for it in elf.symbols for way in ways)
        or any(matches(words, _READS_MODEL, *_READS_FEATURES).any() for words in code)
    )


def _having(functions: Functions, *encodings: tuple[int, int]) -> Some:
    sites: list[Addresses] = [np.zeros(0, np.int64)]
    sites += (at + 4 * np.flatnonzero(matches(it, *encodings)) for at, it in functions.code.items())
    return functions.holding(np.concatenate(sites))


def _glibcs_getauxval(functions: Functions) -> Some:
    """It compares its argument with those two, which it answers without a search."""
    one, other = (
        _having(functions, (_EXACTLY, 0xF100_001F | key << 10)) for key in (_AT_HWCAP, _AT_HWCAP2)
    )
    return one & other


def _starts_as_musl(functions: Functions) -> bool:
    """`__init_libc` copies the auxiliary vector, and may open /dev/null for closed streams."""
    names = np.isin(functions.targets, list(functions.image.find(b"/dev/null\0")))
    users = functions.holding(functions.sites[names])
    return bool((users & _having(functions, _BOUNDS_AUXILIARY_KEYS)).any())


def _musls_getauxval(functions: Functions) -> Some:
    """It answers AT_SECURE without a search, and fails with ENOENT."""
    found = _having(functions, (_EXACTLY, 0xF100_001F | _AT_SECURE << 10))
    found &= _having(functions, _NAMES_ENOENT) & _having(functions, *_NEXT_AUXILIARY_PAIR)
    spans = map(functions.span, np.flatnonzero(found).tolist())
    return functions.holding(span.start for span in spans if len(span) <= _LONGEST_HELPER)


def _setting_handlers(functions: Functions) -> Some:
    """A program may try an instruction, and catch the signal."""
    found = _having(functions, _NAMES_RT_SIGACTION)
    for _ in ("sigaction", "signal"):
        found = functions.with_callers(found)
    named = functions.named(_SETS_A_HANDLER)
    return named if named.any() else found


def _setting_up_atomics(functions: Functions, candidates: Some) -> Some:
    flags = {it for words in functions.code.values() for it in atomics_flags(words)}
    stores = [(0xFFFF_FC00, 0x3900_0000 | offset << 10) for offset in flags]  # strb
    spans = map(functions.span, np.flatnonzero(candidates).tolist())
    return functions.holding(
        span.start
        for span in spans
        if len(span) <= _LONGEST_HELPER and matches(functions.words(span), *stores).any()
    )


def _setting_up_sme(functions: Functions, candidates: Some) -> Some:
    """From GCC 14, a constructor of libgcc notes for the unwinder whether the CPU has SME."""
    spans = map(functions.span, np.flatnonzero(candidates).tolist())
    return functions.holding(
        span.start
        for span in spans
        if len(span) <= _LONGEST_HELPER
        and all(matches(functions.words(span), it).any() for it in _NOTES_SME)
    )


def _callers_with(functions: Functions, callees: Some, *arguments: int | None) -> Some:
    """None stands for an argument that is not plain to see."""
    sites = functions.calls_of(callees)
    starts = functions.starts[functions.number_of(sites)].tolist()
    return functions.holding(
        site
        for start, site in zip(starts, sites.tolist(), strict=True)
        if _first_argument(functions.words(range(max(start, site - _LONGEST_SET_UP), site)))
        in arguments
    )


def _first_argument(before_call: Words) -> int | None:
    for word in reversed(before_call.tolist()):
        if word & 0x7FE0_001F == 0x5280_0000:  # mov x0, #n
            return int(word >> 5 & 0xFFFF)
        if word & 31 == 0 and word & 0x0A40_0000 != 0x0800_0000:  # all but a store may set x0
            break
    return None
