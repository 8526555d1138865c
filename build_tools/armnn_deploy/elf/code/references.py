"""Every branch and every address that code forms, found in bulk by bit patterns.

Data, and the middle of another instruction, can look the same and are listed too. These lists only
choose which functions are worth reading properly, where `sites_within` tells them apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from armnn_deploy.elf.image import Addresses, Image, Region


class Use(IntEnum):
    CALL = 0
    JUMP = 1
    ADDRESS = 2
    GOT_OFFSET = 3
    """Perhaps one. `scan_references` turns those that can be into the address of the entry."""


@dataclass(frozen=True)
class References:
    sites: Addresses
    targets: Addresses
    """As pointers: odd for Thumb code."""
    uses: Addresses


_Found = Iterator[tuple[Use, Addresses, Addresses]]
_Sites = tuple[Addresses, Addresses]
"""Addresses of instructions, and the register that each one works on."""

_FURTHEST_PARTNER = 1024


def scan_references(image: Image, starts: Addresses) -> References:
    """`starts` are sorted, and surely start functions."""
    nothing = np.zeros(0, np.int64)
    found = [(Use.CALL, nothing, nothing)]
    for region in image.regions:
        if region.executable and not region.is_plt:
            found += _scan(region, image, starts)
    found = [each for each in found if each[0] != Use.GOT_OFFSET] + list(_got_entries(found, image))
    return References(
        np.concatenate([sites for _, sites, _ in found]),
        np.concatenate([targets for _, _, targets in found]),
        np.concatenate([np.full(len(sites), use) for use, sites, _ in found]),
    )


def _scan(region: Region, image: Image, starts: Addresses) -> _Found:
    if image.machine == "aarch64":
        return _aarch64(region, starts)
    return _arm(region, image) if image.machine == "arm" else _x86_64(region, image)


def _got_entries(found: list[tuple[Use, Addresses, Addresses]], image: Image) -> _Found:
    """GCC for 32-bit Arm forms the address of the GOT, and adds a constant to that."""
    tables = [region for region in image.regions if region.name.startswith(".got")]
    if not tables or image.machine != "arm":
        return
    start, end = tables[0].address, tables[-1].address + len(tables[-1].data)
    formed = [
        targets[(start <= targets) & (targets <= end)]
        for use, _, targets in found
        if use == Use.ADDRESS
    ]
    places, counts = np.unique(np.concatenate([np.array([start]), *formed]), return_counts=True)
    for use, sites, offsets in found:
        if use == Use.GOT_OFFSET:
            entries = places[counts.argmax()] + offsets & 0xFFFF_FFFF
            real = (start <= entries) & (entries < end) & (entries % 4 == 0)
            yield Use.ADDRESS, sites[real], entries[real]


def short_jumps_to(pointer: int, image: Image) -> list[int]:
    """A tail call of a neighbour takes two bytes. That pattern is too common to list in bulk."""
    target, is_x86 = image.code_address(pointer), image.machine == "x86-64"
    region = image.region_at(target)
    if region is None or not region.executable or not (is_x86 or target != pointer):
        return []
    reach, step = (128, 1) if is_x86 else (2048, 2)
    start = max(region.address, target - reach - 2 * step)
    near = replace(region, address=start, data=image.read(start, 2 * reach + 4))
    at, word = _Words(near, step).matching(*((0xFF, 0xEB) if is_x86 else (0xF800, 0xE000)))
    lands = at + 2 + _signed(word >> 8, 8) if is_x86 else at + 4 + 2 * _signed(word, 11)
    sites: list[int] = at[lands == target].tolist()
    return sites


def sites_within(instruction: range, image: Image) -> range:
    """Where a reference is listed if this instruction really makes one."""
    if image.machine == "x86-64":  # after any prefixes: an opcode of 1 or 2 bytes, and 4 more
        return instruction[-6:-4] or instruction[:1]
    return instruction[:1]


class _Words:
    """The 32-bit words of a region, one starting at every `step` bytes."""

    def __init__(self, region: Region, step: int) -> None:
        self._start, self._step = region.address, step
        data = bytes(region.data) + bytes(8)
        self._words = np.ndarray((len(region.data) // step + 1,), "<u4", data, strides=(step,))

    def matching(self, mask: int, pattern: int) -> tuple[Addresses, Addresses]:
        index = np.flatnonzero(self._words & np.uint32(mask) == pattern)
        return self._start + index * self._step, self._words[index].astype(np.int64)

    def at(self, addresses: Addresses) -> Addresses:
        index = np.clip((addresses - self._start) // self._step, 0, len(self._words) - 1)
        return np.asarray(self._words[index], np.int64)


def _signed(values: Addresses, bits: int) -> Addresses:
    return values << 64 - bits >> 64 - bits


def _pairs(first: _Sites, second: _Sites) -> tuple[Addresses, Addresses]:
    """Indexes that pair each of `second` with the nearest earlier `first` on its register."""
    if not len(first[0]):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    keys, wanted = first[1] << 40 | first[0], second[1] << 40 | second[0]
    order = np.argsort(keys)
    nearest = order[np.searchsorted(keys[order], wanted) - 1]
    distance = wanted - keys[nearest]
    near = np.flatnonzero((distance > 0) & (distance <= _FURTHEST_PARTNER))
    return nearest[near], near


def _arm(region: Region, image: Image) -> _Found:
    yield from _thumb_code(_Words(region, 2), image.is_position_independent)
    yield from _arm_code(_Words(region, 4), image.is_position_independent)


def _thumb_code(words: _Words, position_independent: bool) -> _Found:
    for use, second_half in ((Use.CALL, 0xD000), (Use.CALL, 0xC000), (Use.JUMP, 0x9000)):
        at, word = words.matching(0xD000_F800, second_half << 16 | 0xF000)  # bl, blx, b.w
        sign = word >> 10 & 1
        high = sign << 2 | (~(word >> 29 ^ sign) & 1) << 1 | ~(word >> 27 ^ sign) & 1
        distance = _signed(high << 22 | (word & 0x3FF) << 12 | word >> 15 & 0xFFE, 25)
        yield use, at, (at + 4 & ~3) + distance if second_half == 0xC000 else at + 5 + distance

    at, word = words.matching(0xF800, 0x4800)  # ldr rX, [pc, #n]
    loads = [(at, word >> 8 & 7, words.at((at + 4 & ~3) + (word & 0xFF) * 4))]
    at, word = words.matching(0xFF7F, 0xF85F)  # ldr.w rX, [pc, #±n]
    offset = np.where(word & 0x80, 1, -1) * (word >> 16 & 0xFFF)
    loads.append((at, word >> 28, words.at((at + 4 & ~3) + offset)))
    halves = []
    for opcode in (0xF240, 0xF2C0):  # movw, movt
        at, word = words.matching(0x8000_FBF0, opcode)
        half = (word & 15) << 12 | (word & 0x400) << 1 | word >> 20 & 0x700 | word >> 16 & 0xFF
        halves.append((at, word >> 24 & 15, half))
    at, word = words.matching(0xFF78, 0x4478)  # add rX, pc
    yield from _constants(loads, halves, (at, word >> 4 & 8 | word & 7), 4, position_independent)


def _arm_code(words: _Words, position_independent: bool) -> _Found:
    for use, opcode in ((Use.CALL, 0x0B00_0000), (Use.JUMP, 0x0A00_0000)):  # bl, b, and blx
        at, word = words.matching(0x0F00_0000, opcode)
        # Thumb code is full of such bits. Real neighbours run always, or on the same condition.
        before, after = words.at(at - 4) >> 28, words.at(at + 4) >> 28
        alike = [(other == 14) | (other == word >> 28) for other in (before, after)]
        real = np.where(word >> 28 >= 14, alike[0] | alike[1], alike[0] & alike[1])
        at, word = at[real], word[real]
        target, to_thumb = at + 8 + _signed(word, 24) * 4, word >> 28 == 15
        yield use, at[~to_thumb], target[~to_thumb]
        yield Use.CALL, at[to_thumb], (target + (word >> 23 & 2) + 1)[to_thumb]

    at, word = words.matching(0x0F7F_0000, 0x051F_0000)  # ldr rX, [pc, #±n]
    offset = np.where(word & 0x80_0000, 1, -1) * (word & 0xFFF)
    loads = [(at, word >> 12 & 15, words.at(at + 8 + offset))]
    halves = []
    for opcode in (0x0300_0000, 0x0340_0000):  # movw, movt
        at, word = words.matching(0x0FF0_0000, opcode)
        halves.append((at, word >> 12 & 15, word >> 4 & 0xF000 | word & 0xFFF))
    at, word = words.matching(0x0FFF_0FF0, 0x008F_0000)  # add rY, pc, rX
    at_too, word_too = words.matching(0x0FF0_0FFF, 0x0080_000F)  # add rY, rX, pc
    adds = np.concatenate([at, at_too]), np.concatenate([word & 15, word_too >> 16 & 15])
    yield from _constants(loads, halves, adds, 8, position_independent)


def _constants(
    loads: list[tuple[Addresses, Addresses, Addresses]],
    halves: list[tuple[Addresses, Addresses, Addresses]],
    adds_of_pc: _Sites,
    pc_lead: int,
    position_independent: bool,
) -> _Found:
    """32-bit Arm loads a constant whole or in halves, and then may add the program counter."""
    low, high = _pairs(halves[0][:2], halves[1][:2])
    joined = halves[1][0][high], halves[1][1][high], halves[1][2][high] << 16 | halves[0][2][low]
    at, register, value = (np.concatenate(column) for column in zip(*loads, joined, strict=True))
    load, add = _pairs((at, register), adds_of_pc)
    yield Use.ADDRESS, at[load], value[load] + adds_of_pc[0][add] + pc_lead & 0xFFFF_FFFF
    yield Use.GOT_OFFSET, np.delete(at, load), np.delete(value, load)
    if not position_independent:
        yield Use.ADDRESS, np.delete(at, load), np.delete(value, load)


def _aarch64(region: Region, starts: Addresses) -> _Found:
    words = _Words(region, 4)
    for use, opcode in ((Use.CALL, 0x9400_0000), (Use.JUMP, 0x1400_0000)):  # bl, b
        at, word = words.matching(0xFC00_0000, opcode)
        yield use, at, at + _signed(word, 26) * 4

    at, word = words.matching(0x1F00_0000, 0x1000_0000)  # adr, adrp
    distance, is_page = _signed(word >> 3 & 0x1F_FFFC | word >> 29 & 3, 21), word >> 31 == 1
    base = np.where(is_page, (at >> 12) + distance << 12, at + distance)
    yield Use.ADDRESS, at[~is_page], base[~is_page]
    for opcode, scale in ((0x9100_0000, 1), (0xF940_0000, 8)):  # add, ldr
        user_at, user = words.matching(0xFFC0_0000, opcode)
        page, low = _pairs((at, word & 31), (user_at, user >> 5 & 31))
        # In a later function the register holds something else, most often an argument.
        one, other = np.searchsorted(starts, [at[page], user_at[low]], side="right")
        page, low = page[one == other], low[one == other]
        yield Use.ADDRESS, user_at[low], base[page] + (user[low] >> 10 & 0xFFF) * scale


def _x86_64(region: Region, image: Image) -> _Found:
    words = _Words(region, 1)
    relative = (
        (Use.CALL, 0xFF, 0xE8, 1),  # call
        (Use.JUMP, 0xFF, 0xE9, 1),  # jmp
        (Use.JUMP, 0xF0FF, 0x800F, 2),  # jcc
        (Use.ADDRESS, 0xC7FF, 0x058D, 2),  # lea r, [rip + n]
        (Use.ADDRESS, 0xC7FF, 0x058B, 2),  # mov r, [rip + n]
        (Use.ADDRESS, 0xC7FF, 0x05FF, 2),  # call or jmp [rip + n]
    )
    for use, mask, opcode, length in relative:
        at, _ = words.matching(mask, opcode)
        yield use, at, at + length + 4 + _signed(words.at(at + length), 32)
    if not image.is_position_independent:
        for mask, opcode, length in ((0xF8, 0xB8, 1), (0xF8FF, 0xC0C7, 2)):  # mov r, n
            at, _ = words.matching(mask, opcode)
            yield Use.ADDRESS, at, words.at(at + length)
