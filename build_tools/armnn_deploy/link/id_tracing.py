"""Working out which backend id a piece of code hands over, without running it."""

from collections.abc import Callable, Collection, Container, Hashable
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import NamedTuple

from armnn_deploy.elf.code.state import RESULTS, STACK, Go, State, Value
from armnn_deploy.elf.code.stops import Stop, Stops
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.unwinding import LandingPad
from armnn_deploy.link.deregistration import Removers
from armnn_deploy.link.id_strings import MadeBy, Strings

_DEEPEST = 10
_ROUNDS = 10
_RECENT_CALLS = 2
_STEPS_A_ROUND = 60_000
_STEPS_IN_ALL = 200_000
_LONGEST_STRLEN = 400

EVERY_BACKEND = ""

ImportedId = Callable[[str], str | None]
"""Takes the name of a function in another file, and gives the id that it returns."""


@dataclass
class Trace:
    calls: dict[tuple[int, ...], str | None] = field(default_factory=dict)
    """The id at each call of `Register`, by the chain of call sites that leads to it."""
    certain: list[str | None] = field(default_factory=list)
    """The ids that every path through the function registers, as often as it does."""
    stops: dict[tuple[int, ...], frozenset[Hashable]] = field(default_factory=dict)
    """What has happened before each call that may throw or end the program."""
    caught: dict[tuple[int, ...], frozenset[Hashable]] = field(default_factory=dict)
    """The same for each call that may throw inside a `try`."""
    removals: dict[tuple[int, ...], str | None] = field(default_factory=dict)
    """The id at each call of `Deregister`. `Swap` has `EVERY_BACKEND`."""
    run_at_exit: set[int] = field(default_factory=set)
    end: State | None = None
    complete: bool = True


class _Registered(NamedTuple):
    backend: str | None
    times_before: int


class IdTracer:
    """Skips each call at first, and follows it on a later round if an id turns out to need it."""

    def __init__(
        self,
        walker: Walker,
        imported_id: ImportedId = lambda _: None,
        register: Collection[int] = (),
        leading_to_register: Container[int] = (),
        removers: Removers | None = None,
    ) -> None:
        self._walker = walker
        self._image = walker.image
        self._imported_id = imported_id
        self._register = register
        self._leading_to_register = leading_to_register
        self._removers = removers or Removers()
        self._stops = Stops(walker, trusted=register)
        self._strings = Strings(walker)
        self._watched = {*register, *self._removers.functions}
        self._followed: set[int] = set()
        self._measured: dict[Value, tuple[Value, int]] = {}
        """By its result: the constant text that a call was given, and the function called."""
        self._strlen: set[Value] = set()
        self._judged_whole: set[int] = set()
        """Calls that are followed only to read an id, and may lead into libc."""
        self._skipped: dict[int, tuple[int, Value]] = {}
        self._results: dict[int, int] = {}
        self._trace = self._last_round = Trace()
        self._steps_left = _STEPS_IN_ALL

    def registrations(self, function: int) -> Trace:
        self._until_settled(function, lambda _: None)
        return self._trace

    def returned_id(self, function: int) -> str | None:
        """For a function that returns a `BackendId&` or a C string."""

        def read(state: State) -> str | None:
            result = state.registers.get(self._walker.convention.result)
            return self._image.text(result or 0) or self._demand(state, result)

        return self._until_settled(function, read)

    def _until_settled(self, function: int, read: Callable[[State], str | None]) -> str | None:
        answer, walker, self._trace = None, self._walker, Trace()
        for _ in range(_ROUNDS):
            learned, self._last_round = len(self._followed) + len(self._strlen), self._trace
            allowed = min(_STEPS_A_ROUND, self._steps_left)
            self._trace, walker.steps_left, walker.lost_track = Trace(), allowed, False
            state = self._enter(function, walker.fresh_state(), ())
            self._steps_left -= allowed - walker.steps_left
            self._trace.complete = not walker.lost_track
            answer = read(state) if state else None
            if (
                len(self._followed) + len(self._strlen) == learned
                and self._trace.calls == self._last_round.calls
            ):
                events = state.passed.intersection(*self._trace.stops.values()) if state else ()
                self._trace.certain = [e.backend for e in events if isinstance(e, _Registered)]
                self._trace.end = state
                break
            if walker.steps_left < 0:
                break
        return answer

    def _enter(self, function: int, state: State, chain: tuple[int, ...]) -> State | None:
        def on_call(state: State, site: int, target: Value) -> State | None:
            return self._call(state, (*chain, site), target)

        def lands(state: State, site: int) -> State | None:
            inside = (*chain, site)
            throws = [
                passed for at, passed in self._trace.caught.items() if at[: len(inside)] == inside
            ]
            return replace(state, passed=frozenset.intersection(*throws)) if throws else None

        return self._walker.walk(function, state, on_call, lands, self._watched)

    def _resumes(self, pad: LandingPad | None) -> bool:
        """Not so a handler that throws again, or the one with which `noexcept` terminates."""
        return pad is not None and pad.catches and self._walker.returns(pad.address)

    def _is_caught(self, chain: tuple[int, ...]) -> bool:
        return any(self._resumes(self._walker.landing_pad(site)) for site in chain)

    def _call(self, state: State, chain: tuple[int, ...], target: Value) -> State | None:
        convention, site = self._walker.convention, chain[-1]
        kept = dict(state.registers)
        result: Value = None
        function = target and self._image.code_address(target)
        if function in self._register:
            self._note_registration(state, chain)
        elif function in self._removers.of_one:
            name = state.registers.get(convention.arguments[1])
            self._trace.removals[chain] = self._demand(state, name)
        elif function in self._removers.of_all:
            self._trace.removals[chain] = EVERY_BACKEND
        elif target is not None and self._is_worth_following(chain, target):
            if target not in self._leading_to_register:
                self._note_departures(state, chain, target)
                self._judged_whole.add(site)
            after = self._enter(target, state, chain)
            if after is None:
                return None
            if site not in self._followed and not self._used_registry(chain):
                self._name_result(state, after)
            state, result = after, after.registers.get(convention.result)
        else:
            self._note_departures(state, chain, target)
            if not self._walker.returns(target):
                return None
            result = self._skip(state, site, target)
        state.registers = kept
        return self._walker.past_call(state, result)

    def _note_departures(self, state: State, chain: tuple[int, ...], target: Value) -> None:
        if destructor := self._stops.run_at_exit(state, target):
            self._trace.run_at_exit.add(self._walker.destination(destructor) or destructor)
        if not self._judged_whole.isdisjoint(chain[:-1]):
            return
        is_caught = self._is_caught(chain)
        may_leave = is_caught and not any(map(self._walker.is_noexcept, chain))
        if may_leave and self._stops.may_throw(state, target):
            self._trace.caught[chain] = state.passed
        stop = self._stops.of_call(state, target) if self._register else Stop.NONE
        if stop & Stop.EXITS or (stop & Stop.THROWS and not is_caught):
            self._trace.stops[chain] = state.passed

    def _is_worth_following(self, chain: tuple[int, ...], target: int) -> bool:
        wanted = chain[-1] in self._followed or target in self._leading_to_register
        if wanted and (len(chain) > _DEEPEST or chain[-1] in chain[:-1]):
            self._walker.lost_track = True
            return False
        return wanted and self._image.is_code(target)

    def _used_registry(self, chain: tuple[int, ...]) -> bool:
        return any(at[: len(chain)] == chain for at in (*self._trace.calls, *self._trace.removals))

    def _name_result(self, before: State, after: State) -> None:
        """A constructor that only seemed to lead to the registry is still known by its arguments.

        Its code tells less than they do: the length comes from `strlen`, and decides the rest.
        """
        given = _fresh_registers(before)
        place, source, third = map(given.get, self._walker.convention.arguments)
        if place is None or self._strings.at(before, place):
            return
        is_judged = not isinstance(after.notes.get(place, MadeBy(())), MadeBy)
        if not is_judged and after.load(place, self._image.word_size) is None:
            self._strings.try_as_constructor(after, place, source, third)

    def _note_registration(self, state: State, chain: tuple[int, ...]) -> None:
        registry, name, _ = map(state.registers.get, self._walker.convention.arguments)
        # Link-time optimisation may drop the first argument, as there is only one registry.
        backend = self._demand(state, name)
        if backend is None and name is not None and name in STACK and name not in state.notes:
            backend = self._demand(state, registry)
        self._trace.calls[chain] = backend
        # The first path to get here may not know the id yet; the last round has seen them all.
        backend = self._last_round.calls.get(chain)
        events = (_Registered(backend, times) for times in count())
        state.passed |= {next(event for event in events if event not in state.passed)}
        state.notes = {at: note for at, note in state.notes.items() if at not in STACK}

    def _skip(self, state: State, site: int, target: Value) -> Value:
        """Account for a call that is not followed, and give a stand-in for its result."""
        convention = self._walker.convention
        given = _fresh_registers(state)
        first, second, third = arguments = list(map(given.get, convention.arguments))
        constant = self._image.text(first or 0)
        if constant and target in self._strlen:
            return len(constant)
        result = self._results.setdefault(site, RESULTS[len(self._results) % len(RESULTS)])
        self._skipped[result] = site, target
        if constant and target:
            self._measured[result] = first, target
        measured, function = self._measured.get(third, (None, 0))
        if measured and measured == second and self._may_be_strlen(function):
            self._strlen.add(function)  # since its result goes with the text, as in memcpy
        for address in arguments:
            if address is not None and (text := self._strings.at(state, address)):
                state.notes[address] = text
        if self._strings.try_as_constructor(state, first, second, third):
            return first
        for address in arguments:
            # The callee may change a variable whose address it is given. Strings keep theirs.
            pointer = state.load(address, self._image.word_size)
            if address is not None and address in STACK and (pointer is None or pointer < 0x1000):
                for at in range(address, address + 4):
                    state.memory.pop(at, None)
        # A string that is handed over with a second, unknown one may be appended to.
        has_other = second in self._skipped or (second is not None and second in STACK)
        is_string = first is not None and isinstance(state.notes.get(first), str)
        if first and is_string and (has_other or self._strings.are_changed_by(target)):
            self._strings.forget(state, first)
        source = (self._skipped[second][0],) if second in self._skipped else ()
        for address in {first, given.get(convention.result_place)}:
            if address is not None and self._strings.is_writable(address):
                state.notes.setdefault(address, MadeBy((*source, site)))
        return result

    def _may_be_strlen(self, function: int) -> bool:
        if function in self._walker.import_names:
            return self._walker.import_names[function] == "strlen"
        flows = (flow for _, flow in islice(self._walker.reach(function), _LONGEST_STRLEN))
        return not any(flow and flow.go is Go.CALL for flow in flows)

    def _demand(self, state: State, address: Value) -> str | None:
        """The string at `address`. If it is unknown, the next round follows whoever made it."""
        if address is None:
            return None
        if text := self._strings.at(state, address):
            return text
        pointer = state.load(address, self._image.word_size)
        notes = state.notes.get(address), state.notes.get(pointer or 0)
        sites = [self._skipped[at][0] for at in (address, pointer) if at in self._skipped]
        sites += [site for note in notes if isinstance(note, MadeBy) for site in note.sites]
        if not sites and address not in state.notes and address < RESULTS.start:
            # The compiler knew which static a call would return, and used its address directly.
            sites = [site for site, _ in self._skipped.values()][: -_RECENT_CALLS - 1 : -1]
        for site in sites:
            _, target = self._skipped[self._results[site]]
            if target in self._walker.import_names:
                if text := self._imported_id(self._walker.import_names[target]):
                    return text
            elif site not in self._followed:
                self._followed.add(site)
                break
        return None


def _fresh_registers(state: State) -> dict[str, int]:
    return {name: value for name, value in state.registers.items() if name not in state.stale}
