"""Which aarch64 extensions a file uses, and how sure it is that no choice at run time guards it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

import numpy as np

from armnn_deploy.elf import tables
from armnn_deploy.elf.archive import Member
from armnn_deploy.elf.code.cpu_questions import asking_functions, object_asks
from armnn_deploy.elf.code.extension_code import extension_sites, mnemonic, words_of
from armnn_deploy.elf.code.functions import Functions, Some
from armnn_deploy.elf.code.state import Go
from armnn_deploy.elf.dependencies import is_toolchain_library
from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.image import Addresses
from armnn_deploy.elf.linked import Linked
from armnn_deploy.elf.names import demangle
from armnn_deploy.elf.notes import RECORD_MARK

_SPACES = "11arm_compute|8arm_gemm|8arm_conv|3ruy|6tflite"
_CHOOSES = re.compile(rf"{_SPACES}|^(kai|xnn)_")
"""Libraries that choose their kernels from tables, by what the CPU has."""
_ASKS_FOR_ITSELF = re.compile(
    rf"^_ZZ?NK?({_SPACES}|5armnn|12armnn_deploy)|^_ZZ?N?K?St.*({_SPACES})"
    r"|^(xnn|cpuinfo)_|^(_*get_nprocs|init_cpu_features|__libc_start_main)"
)
_KNOWN_LIBRARY = re.compile(r"lib(armnn|arm_compute|tensorflowlite)")
_SIGNS_OF_CHOOSERS = (b"arm_compute", RECORD_MARK)
_SHOWN = 3
_MOST_TRIED = 40
_LONGEST_FUNCTION = 20_000


class Guard(Enum):
    NONE = auto()
    """Nothing that could keep a lesser CPU from the instruction."""
    UNKNOWN = auto()
    LIKELY = auto()
    """The way to it leads through a pointer, or through code that asks the CPU."""


@dataclass(frozen=True)
class ExtensionUse:
    extension: str
    guard: Guard
    instruction: str
    place: str


def uses_in_linked(file: Linked) -> Iterator[ExtensionUse]:
    """A few of each extension and guard. Those that are known to be chosen are left out."""
    if not file.walker:
        return
    functions = Functions(file.elf, file.walker)
    sites: dict[str, list[Addresses]] = {}
    for address, words in functions.code.items():
        for extension, offsets in extension_sites(words).items():
            sites.setdefault(extension, []).append(address + offsets)
    choices = _Choices(file, functions) if sites else None
    for extension, parts in sites.items():
        assert choices
        at = np.concatenate(parts)
        owners = functions.number_of(at)
        for guard, some in choices.by_guard(extension).items():
            tried = np.unique(owners[some[owners]])[:_MOST_TRIED].tolist()
            uses = (_confirmed(functions, it, at[owners == it], extension, guard) for it in tried)
            yield from islice(filter(None, uses), _SHOWN)


class _Choices:
    """What is known of how each function comes to run."""

    def __init__(self, file: Linked, functions: Functions) -> None:
        self._library = library = functions.named(_CHOOSES)
        self._direct = functions.reached_from(functions.roots, avoiding=library)
        resolvers = functions.reached_from(functions.resolvers)
        self._resolved = functions.reached_from(functions.pointed_to_by(resolvers)) & ~self._direct
        self._chosen = functions.reached_from(library) & ~self._direct

        asking = asking_functions(functions, file.elf.kind)
        own = np.zeros_like(library) if asking is None else asking
        own = own & ~functions.named(_ASKS_FOR_ITSELF) & ~functions.resolvers
        is_nameless = not file.symbols and any(map(file.elf.loads, _SIGNS_OF_CHOOSERS))
        may_ask = asking is None or own.any() or is_nameless or _needs_strangers(file.elf)
        if may_ask:
            self._sure = np.zeros_like(library)
            self._doubted = functions.reached_from(
                functions.roots, avoiding=library | functions.with_callers(own)
            )
        else:
            # A pointer may come out of a library's table, if there is such a library.
            live = functions.reached_from(functions.roots | functions.pointed_to)
            self._sure = self._direct if library.any() else live
            self._doubted = ~self._sure

    def by_guard(self, extension: str) -> dict[Guard, Some]:
        # No table chooses by atomics: a library that has them was compiled for a later CPU.
        left = ~self._resolved if extension == "lse" else ~(self._resolved | self._chosen)
        return {
            Guard.NONE: left & self._sure,
            Guard.UNKNOWN: left & self._doubted,
            Guard.LIKELY: left & ~self._sure & ~self._doubted,
        }


def _needs_strangers(elf: Elf) -> bool:
    """Any function of another library may answer a question about the CPU."""
    needed = elf.dependencies.needed
    return not all(is_toolchain_library(it) or _KNOWN_LIBRARY.match(it) for it in needed)


def _confirmed(
    functions: Functions, number: int, sites: Addresses, extension: str, guard: Guard
) -> ExtensionUse | None:
    """Constants lie among code too, so some path through the function must lead to a site."""
    span, wanted = functions.span(number), set(sites.tolist())
    jumps_in = functions.branches & (functions.goals == number) & (functions.sources != number)
    has_switch, reached = False, None
    for entry in sorted({span.start, *functions.targets[jumps_in].tolist()}):
        for step, flow in islice(functions.walker.reach(entry), _LONGEST_FUNCTION):
            if step and step.start in wanted:
                reached = step.start
                break
            if step and step.start in span and flow and flow.go is Go.JUMP:
                has_switch |= flow.target is None
        if reached is not None:
            break
    if reached is None and not has_switch:
        return None
    if reached is None and guard is Guard.NONE and not _is_marked_as_code(functions, min(wanted)):
        guard = Guard.UNKNOWN
    name = mnemonic(functions.image.read(reached or min(wanted), 4))
    return ExtensionUse(extension, guard, name, functions.describe(number)) if name else None


def _is_marked_as_code(functions: Functions, address: int) -> bool:
    marks = (it for it in functions.image.symbols if _is_mark(it) and it.value <= address)
    last = max(marks, key=lambda it: it.value, default=None)
    return last is not None and last.name.startswith("$x")


def _is_mark(symbol: tables.Symbol) -> bool:
    """An assembler says where code starts, and where data."""
    return symbol.name.startswith(("$x", "$d"))


def uses_in_objects(members: Sequence[Member]) -> Iterator[ExtensionUse]:
    """One for each member and extension. Any member may make the choice for any other."""
    found = [use for member in members for use in _uses_in_object(member.elf())]
    asks = found and any(object_asks(member.elf()) for member in members)
    for extension, instruction, place in found:
        yield ExtensionUse(extension, Guard.UNKNOWN if asks else Guard.NONE, instruction, place)


def _uses_in_object(elf: Elf) -> Iterator[tuple[str, str, str]]:
    numbers = [n for n, it in enumerate(elf.sections) if it.flags & tables.SHF_EXECINSTR]
    parts = [elf.tables.contents(elf.sections[number]) for number in numbers]
    parts = [part + bytes(-len(part) % 4) for part in parts]
    code = b"".join(parts)
    if elf.machine != "aarch64" or not (sites := extension_sites(words_of(code))):
        return
    starts = dict(zip(numbers, np.cumsum([0, *map(len, parts)]).tolist(), strict=False))
    placed = [(starts[it.section] + it.value, it) for it in elf.symbols if it.section in starts]
    marks = sorted((at, it.name) for at, it in placed if _is_mark(it))
    names = sorted(
        (at, it.name) for at, it in placed if it.type == tables.STT_FUNC or it.binding != 0
    )
    chooses = any(_CHOOSES.search(name) for _, name in names)
    for extension, offsets in sites.items():
        for at in offsets.tolist() if extension == "lse" or not chooses else ():
            if not _last_before(marks, at).startswith("$d") and (
                name := mnemonic(code[at : at + 4])
            ):
                function = demangle(_last_before(names, at))
                yield extension, name, f"{function} of {elf.name}" if function else elf.name
                break


def _last_before(symbols: list[tuple[int, str]], offset: int) -> str:
    index = bisect_right(symbols, offset, key=lambda it: it[0])
    return symbols[index - 1][1] if index else ""
