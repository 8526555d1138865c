"""The aarch64 instructions that Armv8.0 lacks, found in bulk by their encodings."""

from functools import cache

import capstone
import numpy as np
from numpy.typing import NDArray

from armnn_deploy.elf.image import Addresses

Words = NDArray[np.uint32]

# Each is a mask and what it leaves. The names are those of a board's `extensions`.
_ENCODINGS = {
    "lse": (
        (0x3FA0_7C00, 0x08A0_7C00),  # cas
        (0xBFA1_7C01, 0x0820_7C00),  # casp
        (0x3F20_8C00, 0x3820_0000),  # ldadd to ldumin
        (0x3F20_FC00, 0x3820_8000),  # swp
    ),
    "rdma": (
        (0xBF20_F400, 0x2E00_8400),  # sqrdmlah and sqrdmlsh: vector, scalar, and both by element
        (0xFF20_F400, 0x7E00_8400),
        (0xBF00_D400, 0x2F00_D000),
        (0xFF00_D400, 0x7F00_D000),
    ),
    "fp16": (
        (0x7EC0_0000, 0x1EC0_0000),  # all of scalar floating point
        (0x9F60_C400, 0x0E40_0400),  # two sources: vector, scalar
        (0xDF60_C400, 0x5E40_0400),
        (0x9F7E_0C00, 0x0E78_0800),  # one source
        (0xDF7E_0C00, 0x5E78_0800),
        (0xBFC0_B400, 0x0F00_1000),  # fmla and fmls by element
        (0xFFC0_B400, 0x5F00_1000),
        (0x9FC0_F400, 0x0F00_9000),  # fmul and fmulx by element
        (0xDFC0_F400, 0x5F00_9000),
        (0xBF7F_CC00, 0x0E30_C800),  # across lanes
        (0xFF7F_CC00, 0x5E30_C800),
        (0x9FF0_FC00, 0x0F10_E400),  # from fixed point
        (0xDFF0_FC00, 0x5F10_E400),
        (0x9FF0_FC00, 0x0F10_FC00),  # and to it
        (0xDFF0_FC00, 0x5F10_FC00),
        (0xBFF8_FC00, 0x0F00_FC00),  # fmov of a constant
    ),
    "dotprod": (
        (0x9FE0_FC00, 0x0E80_9400),  # sdot and udot
        (0x9FC0_F400, 0x0F80_E000),  # by element
    ),
    "i8mm": (
        (0xDFE0_FC00, 0x4E80_A400),  # smmla and ummla
        (0xFFE0_FC00, 0x4E80_AC00),  # usmmla
        (0xBFE0_FC00, 0x0E80_9C00),  # usdot
        (0xBF40_F400, 0x0F00_F000),  # usdot and sudot by element
    ),
    "bf16": (
        (0xBF60_FC00, 0x2E40_FC00),  # bfdot and bfmlal
        (0xBF40_F400, 0x0F40_F000),  # by element
        (0xFFE0_FC00, 0x6E40_EC00),  # bfmmla
        (0xFFFF_FC00, 0x1E63_4000),  # bfcvt
        (0xBFFF_FC00, 0x0EA1_6800),  # bfcvtn
    ),
    "sve": ((0x1E00_0000, 0x0400_0000),),
}
_HARMLESS = (
    (0xFFFF_7C00, 0x1EE2_4000),  # fcvt from half precision, which Armv8.0 has
    # libgcc's unwinder reads the vector length, for frames that SVE or SME code made.
    (0xFFFF_FFE0, 0x04E0_E3E0),  # cntd
    (0xFF20_F800, 0x0420_5800),  # rdsvl and addsvl
)
_LOAD_FLAG = 0xFFC0_03FF, 0x3940_0210  # ldrb w16, [x16, #n]
_NO_FLAG = 0xFFFF_FFFF, 0x2A1F_03F0  # mov w16, wzr, with which Zig's never take that way
_SKIP_IF_CLEAR = 0xFF00_001F, 0x3400_0010  # cbz w16


def words_of(code: bytes | bytearray) -> Words:
    return np.frombuffer(code, "<u4", len(code) // 4)


def matches(words: Words, *encodings: tuple[int, int]) -> NDArray[np.bool_]:
    found = np.zeros(len(words), bool)
    for mask, value in encodings:
        found |= words & np.uint32(mask) == value
    return found


def extension_sites(words: Words) -> dict[str, Addresses]:
    """The offsets in bytes at which each extension is used. Data may look the same."""
    at = np.flatnonzero(_possible_tops()[words >> 21])
    at = at[~matches(words[at], *_HARMLESS) & ~np.isin(at, _outline_atomics(words, _NO_FLAG) + 2)]
    suspects = words[at]
    found = ((name, at[matches(suspects, *it)]) for name, it in _ENCODINGS.items() if len(at))
    return {name: 4 * sites for name, sites in found if len(sites)}


def atomics_flags(words: Words) -> set[int]:
    """Where in its page the byte is that tells outline atomics whether the CPU has LSE."""
    return set((words[_outline_atomics(words)] >> 10 & 0xFFF).tolist())


def mnemonic(code: bytes) -> str | None:
    """None if those bytes are no instruction."""
    return next((name for _, _, name, _ in _disassembler().disasm_lite(code[:4], 0)), None)


def _outline_atomics(words: Words, *other_loads: tuple[int, int]) -> Addresses:
    """The helpers of libgcc and compiler-rt test that byte just before the instruction."""
    loads = np.flatnonzero(matches(words[:-2], _LOAD_FLAG, *other_loads))
    return loads[matches(words[loads + 1], _SKIP_IF_CLEAR)]


@cache
def _possible_tops() -> NDArray[np.bool_]:
    """By the highest 11 bits, which rule out nearly all of ordinary code in one pass."""
    tops, mask = np.arange(0, 1 << 32, 1 << 21).astype(np.uint32), 0xFFE0_0000
    return matches(tops, *((m & mask, v & mask) for it in _ENCODINGS.values() for m, v in it))


@cache
def _disassembler() -> capstone.Cs:
    return capstone.Cs(capstone.CS_ARCH_ARM64, 0)
