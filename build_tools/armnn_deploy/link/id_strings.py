"""The `std::string` of a backend id in a walker's state, as libstdc++ and libc++ lay it out.

Compilers build one either with stores, which the walker follows, or by calling a constructor, which
is known by its arguments: a place to write to, and a constant text.
"""

import re
from dataclasses import dataclass

from armnn_deploy.elf.code.effects import stores_of
from armnn_deploy.elf.code.state import RESULTS, STACK, State, Value, is_stand_in
from armnn_deploy.elf.code.walker import Walker

_LONGEST_ID = 128
_CHANGES_STRING = re.compile(r"_ZNSt\w+?12basic_stringI\w+?EE(\d|pL|aS)")


@dataclass(frozen=True)
class MadeBy:
    """Stands for a string that one of these calls, not yet followed, has made."""

    sites: tuple[int, ...]


class Strings:
    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self._image = walker.image
        self._changers: dict[Value, bool] = {}

    def at(self, state: State, address: int) -> str | None:
        note = state.notes.get(address, MadeBy(()))
        if not isinstance(note, MadeBy):
            return note if isinstance(note, str) else None
        if address not in state.memory:
            return None
        size = self._image.word_size
        pointer, length = state.load(address, size), state.load(address + size, size)
        if pointer is not None and pointer - 3 * size in RESULTS:  # libstdc++ before C++11
            return self._characters(state, pointer)
        if pointer is not None and (is_stand_in(pointer) or pointer == address + 2 * size):
            copied = state.notes.get(pointer)  # libstdc++: a pointer, a length and a small buffer
            text = copied if isinstance(copied, str) else self._characters(state, pointer, length)
            return text if text and length in (None, len(text)) else None
        if pointer is not None and (text := self._image.text(pointer)):
            return text if length == len(text) else None
        return self._libcxx_string(state, address)

    def try_as_constructor(self, state: State, place: Value, source: Value, third: Value) -> bool:
        if place is None or source is None or not self.is_writable(place):
            return False
        # The length of a short string of libc++'s can look like a first character.
        is_object = source in state.memory and self._libcxx_string(state, source)
        constant = self._image.text(source) or (not is_object and self._characters(state, source))
        if text := constant or self.at(state, source):
            self._construct(state, place, text, source if constant else None, third)
        return bool(text)

    def forget(self, state: State, place: int) -> None:
        state.store(place, None, (3 if self._image.uses_libcxx else 2) * self._image.word_size)
        state.notes[place] = None

    def are_changed_by(self, target: Value) -> bool:
        """As `push_back` and `resize` do to their first argument."""
        walker = self._walker
        if target in walker.import_names:
            return bool(_CHANGES_STRING.match(walker.import_names[target]))
        if target and target not in self._changers:
            string = range(RESULTS.start, RESULTS.start + 2 * self._image.word_size)
            blank = walker.fresh_state()
            blank.registers[walker.convention.arguments[0]] = string.start
            stores = stores_of(walker, target, blank, string)
            self._changers[target] = any(at in string for at, _, _ in stores)
        return self._changers.get(target, False)

    def is_writable(self, address: int) -> bool:
        region = self._image.region_at(address)
        if region:
            return region.writable
        return address >= 0x1000 and address not in self._walker.import_names

    def _construct(self, state: State, place: int, text: str, start: Value, third: Value) -> None:
        is_end = start is not None and third is not None and 0 < third - start <= len(text)
        if is_end and start is not None and third is not None:
            text = text[: third - start]
        is_constructor = is_end or (third is not None and third in STACK)
        appends = isinstance(state.notes.get(place), str) and not is_constructor
        joins = third is not None and not is_end and self._image.text(third) is not None
        if appends or joins or (third is not None and 0 < third < len(text)):
            self.forget(state, place)
            return
        size = self._image.word_size
        state.store(place, None, 2 * size)
        if start is not None and self._image.uses_libcxx:
            if place % size == 0 and place not in RESULTS:  # else this may be memcpy
                for index, word in enumerate((len(text) + 1 | 1, len(text), start)):
                    state.store(place + index * size, word, size)
        elif start is not None and third != len(text):  # likewise
            state.store(place, start, size)
            state.store(place + size, len(text), size)
        state.notes[place] = text

    def _libcxx_string(self, state: State, address: int) -> str | None:
        """Twice its length and the characters, or an odd capacity, the length and a pointer."""
        size, first = self._image.word_size, state.memory[address]
        length: Value = first // 2
        start: Value = address + 1
        if first % 2:
            length, start = state.load(address + size, size), state.load(address + 2 * size, size)
        if not length or start is None:
            return None
        copied = state.notes.get(start)
        text = copied if isinstance(copied, str) else self._characters(state, start, length)
        text = text or self._image.text(start)
        return text if text and len(text) == length else None

    def _characters(self, state: State, start: int, length: Value = None) -> str | None:
        found, is_on_heap = bytearray(), RESULTS.start <= start < RESULTS.stop
        while len(found) != length and len(found) < _LONGEST_ID:
            byte = state.memory.get(start + len(found))
            if byte is None and is_on_heap and (len(found) > 15 or start not in RESULTS):
                break  # the terminator went where only the allocator knows
            if byte == 0:
                break
            if byte is None or not 0x20 < byte < 0x7F:
                return None
            found.append(byte)
        if length is None and start not in RESULTS and self._holds_pointer(state, start):
            return None
        return found.decode() or None

    def _holds_pointer(self, state: State, address: int) -> bool:
        """The bytes of a small address can spell a word."""
        size = self._image.word_size
        pointer = state.load(address, size)
        return pointer is not None and (
            pointer == address + 2 * size or self._image.region_at(pointer) is not None
        )
