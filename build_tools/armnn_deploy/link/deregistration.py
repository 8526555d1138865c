"""The functions that take backends out of the registry again: `Deregister` and `Swap`.

They have no message to be known by. Without names they are found by what they do: they lie near
`Register`, and lower or give away the count that it raises.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from armnn_deploy.elf.code.effects import stores_of
from armnn_deploy.elf.code.references import Use
from armnn_deploy.elf.code.state import RESULTS, State
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.image import Region

DEREGISTER_SYMBOL = "_ZN5armnn15BackendRegistry10DeregisterE"
SWAP_SYMBOL = "_ZN5armnn15BackendRegistry4SwapE"

_NEAR = 0x4000
_MOST_NEIGHBOURS = 48
# Two made-up objects, each word of which holds a stand-in of its own.
_OBJECTS = range(RESULTS[-2], RESULTS.stop)
_THIS, _OTHER = RESULTS[-2], RESULTS[-1]


@dataclass(frozen=True)
class Removers:
    of_one: frozenset[int] = frozenset()
    """They take an id."""
    of_all: frozenset[int] = frozenset()

    @property
    def functions(self) -> frozenset[int]:
        return self.of_one | self.of_all


def named_removers(walker: Walker) -> Removers:
    named = walker.image.functions_named
    return Removers(frozenset(named(DEREGISTER_SYMBOL)), frozenset(named(SWAP_SYMBOL)))


def removers_near(walker: Walker, register: Collection[int]) -> Removers:
    if not register:
        return Removers()
    image, references = walker.image, walker.references
    walker = walker.for_guesses()
    size = image.word_size
    words = b"".join(_held_at(at).to_bytes(size, "little") for at in _OBJECTS[::size])
    objects = Region("", _OBJECTS.start, words, writable=False, executable=False)
    blank = replace(walker.fresh_state(), image=replace(image, regions=[*image.regions, objects]))
    blank.registers |= zip(walker.convention.arguments, (_THIS, _OTHER), strict=False)

    of_one, of_all = set(), set()
    # A jump to another function is a tail call.
    leaves = walker.extent_of(references.sites) != walker.extent_of(references.targets)
    called = references.targets[
        (references.uses == Use.CALL) | (references.uses == Use.JUMP) & leaves
    ]
    for function in register:
        near = set(called[abs(called - function) < _NEAR].tolist())
        entry = function + 1 if function + 1 in near else function
        steps = {
            at: value - _held_at(at)
            for at, value in _stores(walker, entry, blank)
            if _THIS <= at < _OTHER and 0 < value - _held_at(at) < 0x400
        }
        others = near - {entry} if steps else ()
        for other in sorted(others, key=lambda at: abs(at - entry))[:_MOST_NEIGHBOURS]:
            stores = _stores(walker, other, blank)
            # To the same place in the other object is how two of one type are swapped.
            given_away = {
                value
                for at, value in stores
                if at >= _OTHER and value != _held_at(at - _OTHER + _THIS)
            }
            if any((at, _held_at(at) - step) in stores for at, step in steps.items()):
                of_one.add(image.code_address(other))
            elif any(_held_at(at) in given_away and at in dict(stores) for at in steps):
                of_all.add(image.code_address(other))
    return Removers(frozenset(of_one), frozenset(of_all))


def _held_at(address: int) -> int:
    return RESULTS[address - _OBJECTS.start] + 0x800


def _stores(walker: Walker, function: int, blank: State) -> set[tuple[int, int]]:
    """Each word that the function may write, with the calls that are handed the first object."""
    size = walker.image.word_size
    return {
        (at + offset, (value or 0) >> 8 * offset & (1 << 8 * size) - 1)
        for at, value, width in stores_of(walker, function, blank, range(_THIS, _OTHER))
        if at in _OBJECTS
        for offset in range(0, width, size)
    }
