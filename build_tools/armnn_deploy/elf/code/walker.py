"""Following every path through a function and carrying constants along. Nothing is run."""

import heapq
import re
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import capstone
import numpy as np

from armnn_deploy.elf.code import aarch64, arm, x86_64
from armnn_deploy.elf.code.references import Use, scan_references
from armnn_deploy.elf.code.state import STACK_TOP, Flow, Go, Instruction, State, Value
from armnn_deploy.elf.image import Addresses, Image
from armnn_deploy.elf.unwinding import LandingPad, UnwindTables


@dataclass(frozen=True)
class Convention:
    step: Callable[[State, Instruction], Flow | None]
    arguments: tuple[str, str, str]
    result: str
    result_place: str
    """The register that says where to build a returned object."""
    further_results: tuple[str, ...]


_CONVENTIONS = {
    "arm": Convention(arm.step, ("r0", "r1", "r2"), "r0", "r0", ("r1",)),
    "aarch64": Convention(aarch64.step, ("x0", "x1", "x2"), "x0", "x8", ("x1", "v0")),
    "x86-64": Convention(x86_64.step, ("rdi", "rsi", "rdx"), "rax", "rdi", ("rdx", "xmm0")),
}
_NEVER_RETURNS = re.compile(
    r"abort|_?[eE]xit|quick_exit|v?errx?|_*(sig)?longjmp\w*|_ZSt17rethrow_exception\w+"
    r"|__stack_chk_fail\w*|__assert_fail|_Unwind_Resume|_ZSt9terminatev"
    r"|__cxa_(throw\w*|rethrow|end_cleanup|bad_\w+)|_ZN?St(3__1|6__ndk1)?\d+__throw_\w+"
)
_OPERAND = re.compile(r"(?:\[[^\]]*\]|\{[^}]*\}|[^,])+")
_ENDS_A_RUN = re.compile(r"b|b\.w|bl|blx|bx|br|ret|jmp|call|pop|pop\.w|tb[bh]|ldr")
_MAY_BRANCH = re.compile(r"(^| )([bj]|[ct]b|call|ret|pop|ldm|ud|trap|hlt|int3)")
_STUB_OPERAND = re.compile(r"ip|pc|x1[67]|r11d|c|#?0x\w+|qword ptr \[rip.*")
_CHUNK = 96
_LONGEST_STUB = 8
_LONGEST_FRAGMENT = 40
_STEPS_TO_FIND_A_RETURN = 400
_DEEPEST_SEARCH_FOR_A_RETURN = 5

OnCall = Callable[[State, int, Value], State | None]
"""Takes the state before a call, its site and its target. Gives the state after, if it returns."""
Lands = Callable[[State, int], State | None]
"""Takes the state before a call, and its site. Gives the state at its landing pad, if it throws."""


class Walker:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.convention = _CONVENTIONS[image.machine]
        self.import_names = {address: name for name, address in image.imports.items()}
        self.steps_left = 0
        self.lost_track = False
        """Set when a path was given up: at a computed jump, or when `steps_left` ran out."""
        self._decoded: dict[int, Instruction] = {}
        self._literals: set[int] = set()
        self._destinations: dict[int, int] = {}
        self._returns: dict[int, bool] = {}
        self._fragments: dict[int, list[Instruction]] = {}
        self._searches = 0
        self._unwind = UnwindTables(image)
        self.references = scan_references(image, self.starts)

    @cached_property
    def starts(self) -> Addresses:
        """Addresses that surely start a function. What lies between two may be several."""
        image = self.image
        known = [0, *image.function_starts, *self._unwind.records, *self.import_names]
        known += [image.code_address(at) for _, at in image.initialisers if image.is_code(at)]
        known += [region.address for region in image.regions]
        return np.unique(np.array(known, np.int64))

    def extent_of(self, addresses: Addresses | int) -> Addresses:
        """Numbers the stretches between `starts`."""
        return np.asarray(np.searchsorted(self.starts, addresses, side="right") - 1)

    def for_guesses(self) -> "Walker":
        """One that may be sent into what is no code, since this one will not learn from it."""
        other = copy(self)
        other._decoded, other._literals, other._destinations, other._returns = {}, set(), {}, {}
        other._fragments = {}
        return other

    def fresh_state(self) -> State:
        return State(self.image, {"sp": STACK_TOP})

    def past_call(self, state: State, result: Value = None) -> State:
        """Whatever else the caller goes on to use, the compiler knew that the callee preserves."""
        convention = self.convention
        for register in convention.further_results:
            state.registers.pop(register, None)
        state.compared = (None, None)
        state.stale = frozenset((*convention.arguments, convention.result_place))
        state.set(convention.result, result, self.image.word_size)
        return state

    def landing_pad(self, site: int) -> LandingPad | None:
        """Where an exception from the call at `site` goes in the same function."""
        plain = self.image.code_address(site)
        for pad in self._unwind.landing_pads(self._start_of(plain)) or ():
            if plain in pad.calls and pad.address:
                return pad._replace(address=pad.address | site - plain)
        return None

    def is_noexcept(self, site: int) -> bool:
        """Whether the compiler knew, or was told, that the call at `site` does not throw."""
        plain = self.image.code_address(site)
        pads = self._unwind.landing_pads(self._start_of(plain))
        return pads is not None and not any(plain in pad.calls for pad in pads)

    def is_called(self, pointer: int) -> bool:
        return pointer in self._called

    def walk_aside(self, entry: int, state: State, on_call: OnCall, steps: int) -> bool:
        """A walk that leaves the one in progress alone. Says whether it saw every path."""
        before = self.steps_left, self.lost_track
        self.steps_left, self.lost_track = steps, False
        self.walk(entry, state, on_call)
        is_complete = not self.lost_track
        self.steps_left, self.lost_track = before
        return is_complete

    def walk(
        self,
        entry: int,
        state: State,
        on_call: OnCall,
        lands: Lands | None = None,
        watched: Container[int] = (),
    ) -> State | None:
        """What holds whenever the function returns; None if it never does.

        A call of a `watched` function always goes to `on_call`, however little that function does.
        """
        frame, extent = state.registers.get("sp"), self.extent_of(entry)
        known, pending = {entry: state}, [entry]
        exits: dict[int, State | None] = {}

        def arrive(address: int, arriving: State) -> None:
            merged = known[address].meet(arriving) if address in known else arriving.copy()
            if merged != known.get(address):
                known[address] = merged
                if address not in pending:
                    heapq.heappush(pending, address)

        def call(state: State, site: int, target: Value) -> State | None:
            target = self.destination(target)
            while target and self.image.code_address(target) not in watched:
                if not (fragment := self._fragment(target)) or self.steps_left < 0:
                    break
                self.steps_left -= len(fragment)
                *_, last = (self.convention.step(state, each) for each in fragment)
                if last is None or last.go is Go.RETURN:
                    return state
                target = self.destination(last.target)
            return on_call(state, site, target)

        while pending:
            address = block = heapq.heappop(pending)
            state = known[address].copy()
            while instruction := self._instruction(address):
                self.steps_left -= 1
                if self.steps_left < 0:
                    self.lost_track = True
                    return None
                site, address = address, address + instruction.size
                flow = self.convention.step(state, instruction)
                if flow is None:
                    if address in known:
                        arrive(address, state)
                        break
                    continue
                is_plain_jump = flow.go is Go.JUMP and len(instruction.operands) == 1
                if site != block and (flow.go is Go.CALL or (is_plain_jump and flow.certain)):
                    arrive(site, state)  # so that a call's last visit has seen every path to it
                    break
                if not flow.certain:
                    arrive(address, state)
                if flow.go is Go.RETURN:
                    exits[block] = state
                elif flow.go is Go.CALL:
                    pad = self.landing_pad(site) if lands else None
                    after = call(state.copy() if pad else state, site, flow.target)
                    if pad and lands and (thrown := lands(state, site)):
                        arrive(pad.address, self.past_call(thrown))
                    if after and not self._ends_function(address):
                        arrive(address, after)
                elif flow.go is Go.JUMP:
                    leaves = (
                        flow.target is None or self.extent_of(flow.target & 0xFFFF_FFFF) != extent
                    )
                    if leaves and state.registers.get("sp") == frame:  # a tail call
                        exits[block] = call(state, site, flow.target)
                    elif flow.target is None:
                        self.lost_track, exits[block] = True, state
                    else:
                        arrive(flow.target, state)
                break
        result = None
        for leaving in filter(None, exits.values()):
            result = result.meet(leaving) if result else leaving
        return result

    def destination(self, target: Value) -> Value:
        """Where a call really goes, past the linker's PLT entries and veneers."""
        if target is None:
            return None
        if target & ~1 in self.import_names:
            return target & ~1
        if target not in self._destinations:
            self._destinations[target] = target  # ends a circle of stubs
            self._destinations[target] = self._past_stub(target) or target
        return self._destinations[target]

    def returns(self, function: Value) -> bool:
        """False only if no path through the function returns, as in one that throws."""
        if function in self.import_names:
            return not _NEVER_RETURNS.fullmatch(self.import_names[function])
        if function is None or not self.image.is_code(function):
            return True
        if function not in self._returns:
            if self._searches > _DEEPEST_SEARCH_FOR_A_RETURN:
                return True
            self._returns[function] = True  # ends a recursion
            self._searches += 1
            self._returns[function] = self._finds_return(function)
            self._searches -= 1
        return self._returns[function]

    def reach(
        self, function: int, *, to_return: bool = False
    ) -> Iterator[tuple[range, Flow | None]]:
        """The bytes of each instruction that can run after `function` is entered, callees apart.

        `to_return` leaves out cleanups, and whatever follows a call that never returns.
        """
        seen, pending = set(), [function]
        while pending:
            address = pending.pop()
            if address in seen:
                continue
            seen.add(address)
            if not (instruction := self._instruction(address)):
                yield range(address, address), Flow(Go.JUMP)  # it could go anywhere
                continue
            may_branch = (
                _MAY_BRANCH.search(instruction.mnemonic) or "pc" in instruction.operands[:1]
            )
            flow = self.convention.step(State(self.image), instruction) if may_branch else None
            start = self.image.code_address(address)
            yield range(start, start + instruction.size), flow
            following = address + instruction.size
            if flow and flow.go is Go.JUMP and flow.target is not None:
                pending.append(flow.target)
            after_call = False
            if flow and flow.go is Go.CALL:
                if (pad := self.landing_pad(address)) and (pad.catches or not to_return):
                    pending.append(pad.address)
                after_call = not self._ends_function(following) and (
                    not to_return or self.returns(self.destination(flow.target))
                )
            if flow is None or not flow.certain or after_call:
                pending.append(following)

    def _finds_return(self, function: int) -> bool:
        for count, (_, flow) in enumerate(self.reach(function, to_return=True)):
            jumps_out = flow and flow.go is Go.JUMP and not self.image.is_code(flow.target or -1)
            if jumps_out or (flow and flow.go is Go.RETURN) or count > _STEPS_TO_FIND_A_RETURN:
                return True
        return False

    def _start_of(self, address: int) -> int:
        return self._start_list[bisect_right(self._start_list, address) - 1]

    @cached_property
    def _start_list(self) -> list[int]:
        return sorted({0, *self._unwind.records})

    def _past_stub(self, address: int) -> Value:
        """A stub does nothing but jump, and touches no register that a callee may rely on."""
        state = State(self.image)
        for _ in range(_LONGEST_STUB):
            instruction = self._instruction(address)
            if instruction is None:
                return None
            if instruction.operands and not _STUB_OPERAND.fullmatch(instruction.operands[0]):
                return None
            flow = self.convention.step(state, instruction)
            if flow:
                return (
                    self.destination(flow.target) if flow.go is Go.JUMP and flow.certain else None
                )
            address += instruction.size
        return None

    def _fragment(self, address: int) -> list[Instruction]:
        """The code there, if it runs straight to a return or a jump, and so can be read in place.

        It must be: what clang outlines from several functions keeps to no calling convention.
        """
        if address not in self._fragments:
            found: list[Instruction] = []
            self._fragments[address], at = [], address
            while self.image.machine != "x86-64" and len(found) < _LONGEST_FRAGMENT:
                instruction = self._instruction(at)
                if instruction is None or instruction.mnemonic.startswith(("push", "svc")):
                    break
                found.append(instruction)
                at += instruction.size
                if flow := self.convention.step(State(self.image), instruction):
                    leaves = flow.go is Go.JUMP and self._is_entry(flow.target)
                    if flow.certain and (leaves or flow.go is Go.RETURN):
                        self._fragments[address] = found
                    break
        return self._fragments[address]

    def _is_entry(self, target: Value) -> bool:
        """Not a label in a function, such as the test of a loop."""
        return target is not None and (
            self.image.code_address(target) in self._entries
            or self.is_called(target)
            or self.destination(target) != target
        )

    def _ends_function(self, address: int) -> bool:
        """Whether what follows a call is no code of this function, so that it cannot return."""
        for _ in range(_LONGEST_STUB):
            plain = self.image.code_address(address)
            instruction = self._instruction(address)
            if instruction is None or address in self._literals or plain in self._entries:
                return True
            if not instruction.mnemonic.startswith("nop"):
                break
            address += instruction.size
        return False

    @cached_property
    def _called(self) -> set[int]:
        return set(self.references.targets[self.references.uses == Use.CALL].tolist())

    @cached_property
    def _entries(self) -> set[int]:
        calls = self.references.targets[self.references.uses == Use.CALL]
        targets, counts = np.unique(calls, return_counts=True)
        # One call may be data that looks like a call; two to the same place are not.
        called = targets[counts > 1] & (~1 if self.image.machine == "arm" else ~0)
        return {*self.starts.tolist(), *called.tolist()}

    def _instruction(self, address: int) -> Instruction | None:
        if address not in self._decoded and self.image.is_code(address):
            self._decode(address)
        return self._decoded.get(address)

    def _decode(self, address: int) -> None:
        plain = self.image.code_address(address)
        thumb = address - plain
        code = self.image.read(plain, _CHUNK)
        conditional_until = 0
        listing = self._disassemblers[thumb].disasm_lite(code, plain)
        for index, (at, size, mnemonic, text) in enumerate(listing):
            if mnemonic.startswith("it"):
                # Only the `it` tells that the next four are conditional: never part them from it.
                if at + 18 > plain + _CHUNK:
                    return
                conditional_until = index + len(mnemonic) - 1
            operands = tuple(operand.strip() for operand in _OPERAND.findall(text))
            instruction = Instruction(at + thumb, size, mnemonic, operands)
            self._decoded[at + thumb] = instruction
            if self.image.machine == "arm" and (literal := arm.literal_read_by(instruction)):
                self._literals.add(literal + thumb)  # Arm code misread as Thumb must not count
            # Data may follow, and must not be decoded.
            leaves = _ENDS_A_RUN.fullmatch(mnemonic) and (mnemonic != "ldr" or "pc" in operands)
            if leaves and index >= conditional_until:
                return

    @cached_property
    def _disassemblers(self) -> list[capstone.Cs]:
        modes = {
            "arm": [(capstone.CS_ARCH_ARM, mode) for mode in (0, capstone.CS_MODE_THUMB)],
            "aarch64": [(capstone.CS_ARCH_ARM64, 0)],
            "x86-64": [(capstone.CS_ARCH_X86, capstone.CS_MODE_64)],
        }
        return [capstone.Cs(*mode) for mode in modes[self.image.machine]]
