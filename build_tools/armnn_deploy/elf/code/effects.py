"""What a function may write, by itself or through those to which it hands an object."""

from dataclasses import replace

from armnn_deploy.elf.code.state import STACK, State, Value
from armnn_deploy.elf.code.walker import Walker

_STEPS = 3000
_DEEPEST = 8


def stores_of(
    walker: Walker, function: int, before: State, handed: range
) -> list[tuple[int, Value, int]]:
    """The address, value and size of each store, on whichever path. `handed` is the object."""
    log: list[tuple[int, Value, int]] = []
    depth = 0

    def on_call(state: State, _site: int, target: Value) -> State | None:
        nonlocal depth
        given = [state.registers.get(r, 0) for r in walker.convention.arguments]
        # libc++ inserts through a lambda, which has the table among its captures.
        captured = [state.load(at, walker.image.word_size) or 0 for at in given if at in STACK]
        is_handed = any(each in handed for each in given + captured)
        result = None
        if target and is_handed and depth < _DEEPEST and walker.image.is_code(target):
            depth += 1
            after = walker.walk(target, state, on_call)
            depth -= 1
            if after:
                state.memory, result = after.memory, after.registers.get(walker.convention.result)
        return walker.past_call(state, result)

    walker.walk_aside(function, replace(before.copy(), stores=log), on_call, _STEPS)
    return log
