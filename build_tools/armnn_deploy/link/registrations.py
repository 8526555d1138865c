"""Which backends a program or library registers, read from its code. No symbol is needed.

`BackendRegistry::Register` is the function that can complain of an id being registered already.
A registrar is an initialiser that calls it, and its backend is the id that it passes.
"""

from dataclasses import dataclass
from enum import Enum, auto

from armnn_deploy.elf.code.call_graph import Graph
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.link.id_tracing import IdTracer, ImportedId, Trace

REGISTER_SYMBOL = "_ZN5armnn15BackendRegistry8RegisterE"
REGISTER_MESSAGE = b" already registered as IBackend factory"

_PLUGIN_LOADER_MESSAGE = b"Cannot register dynamic backend"


class When(Enum):
    ALWAYS = auto()
    """Before `main`, on every path."""
    SOMETIMES = auto()
    """Before `main`, on some paths."""
    IF_CALLED = auto()
    """In code that no initialiser reaches."""


@dataclass(frozen=True)
class Registration:
    backend: str | None
    """None where the id is not a constant that can be read."""
    when: When
    function: int
    slot: str = ""


@dataclass(frozen=True)
class Registrations:
    found: tuple[Registration, ...] = ()
    doubt: str | None = None
    """Why there may be more."""
    stranded_calls: tuple[int, ...] = ()
    """Calls of `Register` that nothing leads to."""


def find_registrations(walker: Walker, imported_id: ImportedId) -> Registrations:
    image, graph = walker.image, Graph(walker)
    register = _register_functions(walker, graph)
    if not register:
        hidden = any(image.find(REGISTER_MESSAGE))
        return Registrations(doubt="no code could be identified as Register" if hidden else None)

    initialisers, taken = {function for _, function in image.initialisers}, graph.taken_addresses()
    # Arm NN's loader of plug-ins calls Register too; plug-ins are judged by their own files.
    loader = graph.extents_using(_PLUGIN_LOADER_MESSAGE)
    leading, complete = graph.leading_to(register, initialisers | taken, avoiding=loader)
    roots = [(slot, function) for slot, function in image.initialisers if function in leading]
    roots += [("", function) for function in sorted((taken & leading) - initialisers)]

    tracer = IdTracer(walker, imported_id, register, leading)
    found: list[Registration] = []
    explained: set[int] = set()
    before_main: set[int] = set()
    for slot, function in roots:
        if image.code_address(function) in register:
            if slot:  # Register was inlined into this initialiser, and its argument with it
                found.append(Registration(None, When.SOMETIMES, function, slot))
            continue
        trace = tracer.registrations(function)
        found += _registrations(trace, function, slot, before_main)
        sites = {chain[-1] for chain in trace.calls}
        before_main |= sites if slot else set()
        explained |= {site + shift for site in sites for shift in (-1, 0, 1)}  # Thumb bit, prefix
        complete &= trace.complete

    stranded = sorted(graph.calls_of(register, avoiding=loader) - explained)
    doubt = None
    if stranded and not complete:
        doubt = f"the way to the call of Register at {stranded[0]:#x} could not be followed"
    return Registrations(tuple(found), doubt, tuple(stranded))


def _registrations(
    trace: Trace, function: int, slot: str, before_main: set[int]
) -> list[Registration]:
    if not slot:
        ids = [backend for chain, backend in trace.calls.items() if chain[-1] not in before_main]
        return [Registration(backend, When.IF_CALLED, function) for backend in dict.fromkeys(ids)]
    possible = dict.fromkeys(each for each in trace.calls.values() if each not in trace.certain)
    return [
        *(
            Registration(each, When.ALWAYS, function, slot)
            for each in sorted(trace.certain, key=str)
        ),
        *(Registration(each, When.SOMETIMES, function, slot) for each in possible),
    ]


def _register_functions(walker: Walker, graph: Graph) -> set[int]:
    image = walker.image
    named = {
        image.code_address(address)
        for name, address in (image.imports | image.exports).items()
        if name.startswith(REGISTER_SYMBOL)
    }
    complainers = graph.extents_using(REGISTER_MESSAGE)
    return named or {function for at in complainers for function in graph.whole_functions(at)}
