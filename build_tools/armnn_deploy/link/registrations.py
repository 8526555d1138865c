"""Which backends a program or library registers, read from its code. No symbol is needed.

`BackendRegistry::Register` is the function that can complain of an id being registered already.
A registrar is an initialiser that calls it, and its backend is the id that it passes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from armnn_deploy.elf.code.call_graph import Graph
from armnn_deploy.elf.code.stops import Stop, Stops
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.link.deregistration import Removers, named_removers, removers_near
from armnn_deploy.link.id_tracing import IdTracer, ImportedId, Trace

REGISTER_SYMBOL = "_ZN5armnn15BackendRegistry8RegisterE"
REGISTER_MESSAGE = b" already registered as IBackend factory"

_PLUGIN_LOADER_MESSAGE = b"Cannot register dynamic backend"
_NEIGHBOURS = 4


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
    removals: tuple[Registration, ...] = ()
    """Code that may take a backend out again before the program ends. Without an id: any one."""


def find_registrations(walker: Walker, imported_id: ImportedId) -> Registrations:
    image, graph = walker.image, Graph(walker)
    register, removers = image.functions_named(REGISTER_SYMBOL), named_removers(walker)
    if not register:
        complainers = graph.extents_using(REGISTER_MESSAGE)
        register = {function for at in complainers for function in graph.whole_functions(at)}
        removers = removers if removers.functions else removers_near(walker, register)
    # Arm NN's loader of plug-ins calls Register too; plug-ins are judged by their own files.
    loader = graph.extents_using(_PLUGIN_LOADER_MESSAGE)
    removals = tuple(_removals(walker, graph, imported_id, removers, loader))
    if not register:
        hidden = any(image.find(REGISTER_MESSAGE))
        doubt = "no code could be identified as Register" if hidden else None
        return Registrations(doubt=doubt, removals=removals)

    initialisers, taken = {function for _, function in image.initialisers}, graph.taken_addresses()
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
        complete &= trace.complete and (trace.end is not None or not slot)

    stranded = sorted(graph.calls_of(register, avoiding=loader) - explained)
    doubt = None
    if stranded and not complete:
        doubt = f"the way to the call of Register at {stranded[0]:#x} could not be followed"
    return Registrations(tuple(found), doubt, tuple(stranded), removals)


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


def _removals(
    walker: Walker, graph: Graph, imported_id: ImportedId, removers: Removers, loader: set[int]
) -> Iterator[Registration]:
    image = walker.image
    initialisers = {function for _, function in image.initialisers}
    taken = graph.taken_addresses() - initialisers - image.finalisers
    # The loader's neighbour removes the plug-ins again when a runtime is destroyed.
    unloader = {extent + shift for extent in loader for shift in range(-_NEIGHBOURS, _NEIGHBOURS)}
    leading, _ = graph.leading_to(removers.functions, initialisers | taken, avoiding=unloader)
    roots = [(slot, function) for slot, function in image.initialisers if function in leading]
    roots += [("", function) for function in sorted(taken & leading)]
    tracer = IdTracer(walker, imported_id, leading_to_register=leading, removers=removers)
    traces = {
        (slot, function): tracer.registrations(function)
        for slot, function in roots
        if image.code_address(function) not in removers.functions
    }
    at_exit = {function for trace in traces.values() for function in trace.run_at_exit}
    for (slot, function), trace in traces.items():
        if slot:
            ids = [*trace.removals.values(), *([] if trace.complete else [None])]
        else:  # an exported destructor is no call; a function without a constant id is a tool
            ids = (
                [] if function in at_exit else [i for i in trace.removals.values() if i is not None]
            )
        when = When.SOMETIMES if slot else When.IF_CALLED
        yield from (Registration(each or None, when, function, slot) for each in dict.fromkeys(ids))


def fatal_initialiser(walker: Walker) -> tuple[str, int] | None:
    """The first one that throws or ends the program on every path, so that `main` never runs."""
    stops = Stops(walker)
    for slot, function in walker.image.initialisers:
        if not walker.returns(function) and stops.of_function(function) & ~Stop.UNSEEN:
            return slot, function
    return None
