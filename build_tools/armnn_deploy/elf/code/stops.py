"""Whether a call can end otherwise than by returning: by throwing, or by ending the program.

Any program can run out of memory or find its heap corrupt, so the checks that the C and C++
libraries make of themselves do not count. No symbol is needed to tell them apart.
"""

import re
from collections.abc import Collection
from enum import Flag, auto
from functools import cached_property
from typing import NamedTuple

from armnn_deploy.elf.code.state import State, Value
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.names import demangle

_DEEPEST = 4
_DEEPEST_IN_A_TRY = 10
_STEPS_A_FUNCTION = 3000

_THROWS = re.compile(r"__cxa_(throw|rethrow|end_cleanup)|_Unwind_Resume|_ZN?St.*(__|re)throw_.*")
_ROUTINE_THROW = re.compile(
    r"bad_alloc|bad_array_new|bad_cast|bad_function_call|__gnu_cxx"
    r"|__throw_(length|logic|system)_e|ios_base.*failure|__ios_failure|__stack_chk_fail"
)
_ROUTINE_MESSAGE = re.compile(r"basic_string.*(null|_M_create|_S_create)|locale::|ios_base::")
_GUARDS_A_STATIC = re.compile(r"%s failed to \w+( mutex)?$|__cxa_guard_")
_THROWN_BY_HELPERS = re.compile(r"N?St(3__1|6__ndk1)?12(length|system)_errorE?")
_HARMLESS_IMPORT = re.compile(
    r"mem(cpy|move|set|cmp)|bcmp|str(len|cmp)|getenv|__cxa_(guard_\w+|(begin|end)_catch)|\w*atexit"
    r"|_Z(nw|na|dl|da)\w+|_ZNSt(3__1)?8ios_base4Init\w+"
    r"|_ZN5armnn23BackendRegistryInstanceEv|\w+11GetIdStaticEv"
    r"|_ZN(S[as]|St\w+?12basic_stringI)\w*(C[12]E|D[12]E|6__init|_S_copy|_M_(create|construct|dispose))\w*"
    r"|_ZNK?St\w+?12basic_stringI\w+_M_(local_data|data|capacity|set_length)\w+"
)


class Stop(Flag):
    NONE = 0
    THROWS = auto()
    EXITS = auto()
    UNSEEN = auto()
    """Some of the code could not be read, so it may throw."""


class _Call(NamedTuple):
    target: Value
    message: str | None = None
    """The constant text that is its first argument."""
    thrown: str | None = None
    """The name of the type, if this is `__cxa_throw`."""
    has_status: bool = False
    """Whether its first argument is a small number, as that of `exit` is."""
    is_noexcept: bool = False
    is_from_guard: bool = False
    """Whether it is libc++abi's complaint about the lock around a function's static."""


class Stops:
    def __init__(self, walker: Walker, trusted: Collection[int] = ()) -> None:
        """The `trusted` functions are taken to return, and so are those that they call."""
        self._walker = walker
        self._roots_of_trust = trusted
        self._terminate: set[Value] = set()
        self._calls: dict[int, list[_Call]] = {}
        self._found: dict[tuple[int, int], Stop] = {}

    def of_call(self, state: State, target: Value) -> Stop:
        if self.run_at_exit(state, target) is not None:
            return Stop.NONE
        call = self._describe(state, target)
        stop = self._of(call, _DEEPEST)
        # In the code that is being judged, an assertion or a fatal message is deliberate.
        if call.message and not self._is_routine(call):
            return stop or Stop.EXITS
        return stop

    def may_throw(self, state: State, target: Value) -> bool:
        """False only if that is proven."""
        if self.run_at_exit(state, target) is not None:
            return False
        stop = self._of(self._describe(state, target), _DEEPEST_IN_A_TRY)
        return bool(stop & (Stop.THROWS | Stop.UNSEEN))

    def of_function(self, function: int) -> Stop:
        return self._of(_Call(function), _DEEPEST)

    def run_at_exit(self, state: State, target: Value) -> Value:
        """The function that this call hands to `__cxa_atexit`, or to its like."""
        walker, image = self._walker, self._walker.image
        first, second, handle = map(state.registers.get, walker.convention.arguments)
        name = walker.import_names.get(target or 0, "")
        if not name:  # `__dso_handle` holds nothing, or its own address
            is_static = handle is not None and 0x1000 < handle < 1 << 31
            if handle is None or not is_static or image.word(handle) not in (0, handle):
                return None
        elif not name.endswith("atexit"):
            return None
        pointers = (at for at in (first, second) if at is not None)
        return next((at for at in pointers if image.is_code(at) or at in walker.import_names), None)

    @cached_property
    def _trusted(self) -> set[int]:
        walker, roots = self._walker, self._roots_of_trust
        found = {at | thumb for at in roots for thumb in (0, 1) if walker.is_called(at | thumb)}
        for _ in range(2):
            called = {call.target for at in found for call in self._calls_in(at)}
            found |= {at for at in called if at and walker.returns(at)}
        return {*roots, *map(walker.image.code_address, found)}

    def _of(self, call: _Call, depth: int) -> Stop:
        walker, target = self._walker, call.target
        if target is None:
            return Stop.UNSEEN
        if call.thrown:
            return Stop.NONE if _ROUTINE_THROW.search(call.thrown) else Stop.THROWS
        returns = walker.returns(target)
        if walker.image.code_address(target) in self._trusted:
            return Stop.NONE
        if not returns and self._is_routine(call):
            return Stop.NONE
        if name := walker.import_names.get(target):
            stop = _of_import(name, returns=returns)
        elif (region := walker.image.region_at(target)) and region.is_plt:
            return Stop.NONE  # memcpy and its like, which glibc chooses at run time
        else:
            stop = self._within(target, depth)
        # glibc reports its own failed checks through functions that take a message.
        return stop & Stop.THROWS if call.message else stop

    def _within(self, function: int, depth: int) -> Stop:
        returns = self._walker.returns
        if returns(function) and depth <= 0:
            return Stop.UNSEEN
        if (function, depth) not in self._found:
            self._found[function, depth] = Stop.NONE  # ends a recursion
            calls = self._calls_in(function)
            if any(call.is_from_guard for call in calls):
                return Stop.NONE  # its locks lead deep into the C library
            final = [call for call in calls if not returns(call.target)]
            stop = Stop.NONE if final or returns(function) else Stop.EXITS
            # The runtime's functions for exceptions all have a way to std::terminate.
            for throw in (call.target for call in calls if call.thrown and call.target):
                self._terminate |= {call.target for call in self._calls_in(throw)}
            # Where a function throws or gives up, its other calls only prepare that.
            gives_up = any(call.thrown for call in calls) or not returns(function)
            for call in final if gives_up else calls:
                inner = self._of(call, depth - returns(function))
                # Libraries are full of aborts and range checks. Those count only near the caller.
                is_near = depth == _DEEPEST and call.target not in self._terminate
                if inner and call in final and returns(function) and not is_near:
                    if call.message:
                        inner = Stop.UNSEEN
                    elif not call.has_status:
                        inner &= ~Stop.EXITS
                stop |= inner & ~Stop.UNSEEN if call.is_noexcept else inner
            self._found[function, depth] = stop
        return self._found[function, depth]

    def _is_routine(self, call: _Call) -> bool:
        if call.message and _ROUTINE_MESSAGE.match(call.message):
            return True
        if call.target in self._walker.import_names:
            return bool(_ROUTINE_THROW.search(self._walker.import_names[call.target]))
        thrown = [each.thrown for each in self._calls_in(call.target or 0) if each.thrown]
        return bool(thrown) and all(map(_THROWN_BY_HELPERS.fullmatch, thrown))

    def _calls_in(self, function: int) -> list[_Call]:
        if function not in self._calls:
            walker = self._walker
            calls: dict[int, _Call | None] = {}

            def on_call(state: State, site: int, target: Value) -> State | None:
                is_harmless = self.run_at_exit(state, target) is not None
                call = self._describe(state, target)._replace(is_noexcept=walker.is_noexcept(site))
                calls[site] = None if is_harmless else call
                return walker.past_call(state) if walker.returns(target) else None

            if not walker.walk_aside(function, walker.fresh_state(), on_call, _STEPS_A_FUNCTION):
                calls[0] = _Call(None)
            self._calls[function] = [call for call in calls.values() if call]
        return self._calls[function]

    def _describe(self, state: State, target: Value) -> _Call:
        walker, image = self._walker, self._walker.image
        if walker.returns(target):
            return _Call(target)
        given = {name: value for name, value in state.registers.items() if name not in state.stale}
        first, second, _ = (given.get(name, 0) for name in walker.convention.arguments)
        name = image.text(image.word(second + image.word_size), longest=1024) or ""
        type_info = walker.import_names.get(second, f"_ZTI{name.lstrip('*')}")
        is_throw = walker.import_names.get(target or 0, "__cxa_throw") == "__cxa_throw"
        is_type = demangle(type_info).startswith("typeinfo for") and not image.text(first)
        thrown = type_info[4:] if is_throw and is_type else None
        has_status = given.get(walker.convention.arguments[0], 256) < 256
        message = image.text(first, longest=1024)
        is_from_guard = any(
            _GUARDS_A_STATIC.match(it or "") for it in (message, image.text(second))
        )
        return _Call(target, message, thrown, has_status, is_from_guard=is_from_guard)


def _of_import(name: str, *, returns: bool) -> Stop:
    if not returns:
        return Stop.THROWS if _THROWS.fullmatch(name) else Stop.EXITS
    return Stop.NONE if _HARMLESS_IMPORT.fullmatch(name) else Stop.UNSEEN
