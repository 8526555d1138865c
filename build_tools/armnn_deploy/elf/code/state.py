"""What is known for certain at one point in a function. Whatever is absent is unknown."""

import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from armnn_deploy.elf.image import IMPORTS, Image

Value = int | None

# Stand-ins for what only a run would tell. They can be copied and offset, and nothing else.
RESULTS = range(0xE000_0000, 0xF000_0000, 0x1000)
STACK = range(0xF000_0000, 0xF100_0000)
STACK_TOP = 0xF0F0_0000


def is_stand_in(value: int) -> bool:
    return IMPORTS.start <= value < STACK.stop


class Instruction(NamedTuple):
    address: int
    """Odd for Thumb code, like a pointer to it."""
    size: int
    mnemonic: str
    operands: tuple[str, ...]


class Go(Enum):
    CALL = auto()
    JUMP = auto()
    RETURN = auto()
    TRAP = auto()


class Flow(NamedTuple):
    go: Go
    target: Value = None
    certain: bool = True
    """If not, the next instruction may run instead."""


_CONDITIONS: dict[str, Callable[[int, int], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    **dict.fromkeys(("hi", "gt"), operator.gt),
    **dict.fromkeys(("hs", "ge"), operator.ge),
    **dict.fromkeys(("lo", "lt"), operator.lt),
    **dict.fromkeys(("ls", "le"), operator.le),
}


@dataclass
class State:
    image: Image
    registers: dict[str, int] = field(default_factory=dict)
    memory: dict[int, int] = field(default_factory=dict)
    compared: tuple[Value, Value] = (None, None)
    stale: frozenset[str] = frozenset()
    """Registers not written since the last call, and so probably not arguments of the next."""
    notes: dict[int, Hashable] = field(default_factory=dict)
    """What an analysis has learned of the object at an address. A store there voids it."""
    passed: frozenset[Hashable] = frozenset()
    """The events that every path to this point has been through."""
    stores: list[tuple[int, Value, int]] | None = field(default=None, compare=False)
    """If given, it collects the address, value and size of each store, on whichever path."""

    def copy(self) -> "State":
        return State(
            *(self.image, dict(self.registers), dict(self.memory), self.compared, self.stale),
            *(dict(self.notes), self.passed, self.stores),
        )

    def meet(self, other: "State") -> "State":
        """What holds on both of two paths.

        A note made on one path alone survives: that is a function's static being built on the
        first call, which the other path takes to have happened already.
        """
        disputed = {
            at: None for at, note in self.notes.items() if other.notes.get(at, note) != note
        }
        return State(
            self.image,
            dict(self.registers.items() & other.registers.items()),
            dict(self.memory.items() & other.memory.items()),
            self.compared if self.compared == other.compared else (None, None),
            self.stale | other.stale,
            self.notes | other.notes | disputed,
            self.passed & other.passed,
            self.stores,
        )

    def set(self, register: str, value: Value, size: int) -> None:
        if register in self.stale:
            self.stale -= {register}
        if value is None:
            self.registers.pop(register, None)
        else:
            self.registers[register] = value & (1 << 8 * size) - 1

    def load(self, address: Value, size: int) -> Value:
        if address is None:
            return None
        stored = [self.memory[at] for at in range(address, address + size) if at in self.memory]
        if stored:
            is_whole = len(stored) == size or self._ends_short_string(address, len(stored))
            return int.from_bytes(stored, "little") if is_whole else None
        region = self.image.region_at(address)
        if region and not region.writable:
            return int.from_bytes(self.image.read(address, size), "little")
        if region and size == self.image.word_size and ".got" in region.name:
            return self.image.word(address) or None
        if region and size == self.image.word_size and self.image.text(self.image.word(address)):
            return self.image.word(address)
        return None

    def _ends_short_string(self, address: int, known: int) -> bool:
        """libc++ copies all of such a string, with the bytes after its end that nothing has set."""
        end = address + known - 1
        while self.memory.get(end - 1) == 0 and end > address:
            end -= 1
        if not self.image.uses_libcxx or any(
            self.memory.get(at) != 0 for at in range(end, address + known)
        ):
            return False
        for length in range(3 * self.image.word_size - 1):
            byte = self.memory.get(end - length - 1, 0)
            if length > 1 and byte == 2 * length:
                return end - length - 1 <= address
            if not 0x20 < byte < 0x7F:
                break
        return False

    def store(self, address: Value, value: Value, size: int) -> None:
        if address is None:
            return
        if self.stores is not None:
            self.stores.append((address, value, size))
        self.notes.pop(address, None)
        if size == self.image.word_size and isinstance(self.notes.get(address - size), str):
            del self.notes[address - size]  # the second word of a string is its length
        for offset in range(size):
            if value is None:
                self.memory.pop(address + offset, None)
            else:
                self.memory[address + offset] = value >> 8 * offset & 0xFF

    def test(self, result: Value) -> None:
        """Set the flags so that they tell only whether `result` is zero."""
        self.compared = (None, None) if result is None else (STACK_TOP, STACK_TOP + bool(result))

    def holds(self, condition: str) -> bool | None:
        """The outcome of an Arm condition code after the last comparison."""
        left, right = self.compared
        if left is None or right is None or condition not in _CONDITIONS:
            return None
        if condition in ("eq", "ne") and left in STACK and right in STACK:
            return _CONDITIONS[condition](left, right)
        # Small numbers compare alike whether signed or not, and stand-ins are not small.
        if 0 <= left < 1 << 31 and 0 <= right < 1 << 31:
            return _CONDITIONS[condition](left, right)
        return None

    def branch(self, condition: str, target: Value) -> Flow | None:
        taken = self.holds(condition)
        return None if taken is False else Flow(Go.JUMP, target, certain=bool(taken))


_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "orr": operator.or_,
    "bic": lambda value, mask: value & ~mask,
    "lsl": lambda value, count: value << min(count, 64),
    "lsr": operator.rshift,
}


def compute(operation: str, left: Value, right: Value) -> Value:
    if left is None or right is None or operation not in _OPERATIONS:
        return None
    if operation == "orr" and left in STACK and 0 <= right < 16:
        return left + right  # clang's way to add, where it knows the alignment
    if is_stand_in(left) or is_stand_in(right):
        offsets = operation == "add" and not (is_stand_in(left) and is_stand_in(right))
        backs_off = operation == "sub" and (not is_stand_in(right) or left >> 12 == right >> 12)
        aligns_stack = operation == "and" and left in STACK and right & 0xFFFF_FF00 == 0xFFFF_FF00
        if not (offsets or backs_off or aligns_stack):
            return None
    return _OPERATIONS[operation](left, right)


def number(operand: str) -> Value:
    try:
        return int(operand.removeprefix("#"), 0)
    except ValueError:
        return None
