"""The shortest chain of references that keeps a symbol or a member in a program."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.text import one_line
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.embedded_models import EMBEDDED_MODELS, model_symbols
from armnn_deploy.elf.image import why_unreadable
from armnn_deploy.elf.link_map import Origin
from armnn_deploy.elf.linked import DebugFiles, Linked
from armnn_deploy.elf.names import demangle, plain_name
from armnn_deploy.elf.reference_graph import ReferenceGraph, reference_graph
from armnn_deploy.elf.sizes import Spans

_UNWINDING = (".ARM.exidx", ".eh_frame")
# .tbss takes no room, and shares its addresses with the sections after it.
_WITHOUT_OWNERS = (*_UNWINDING, ".tbss")


@dataclass(frozen=True)
class Link:
    name: str
    origin: str | None


@dataclass(frozen=True)
class Why:
    root: str
    """Why the first link of the chain is in the program."""
    chain: tuple[Link, ...]
    matches: int
    is_exact: bool

    def text(self) -> str:
        lines = [f"Kept by {self.root}:"]
        for depth, link in enumerate(self.chain):
            origin = f"  [{link.origin}]" if link.origin else ""
            lines.append(one_line(f"  {'-> ' if depth else ''}{link.name}{origin}"))
        if self.matches > 1:
            lines.append(f"This is the shortest chain to any of {self.matches:,} matches.")
        if not self.is_exact:
            lines.append(
                "Read from the code. Link with -Wl,--emit-relocs to have every reference seen."
            )
        return "\n".join([*lines, ""])


def why(path: Path, wanted: str, debug_files: DebugFiles) -> Why:
    file = Subject(path, None, debug_files).linked
    if file is None:
        raise InputError(f"{path} is not linked yet", "Name the program or the shared library.")
    if not file.symbols:
        raise InputError(
            f"{path} has no symbols, and no {path.name}.debug from the same link is beside it",
            "Name the unstripped file, or add --debug-file.",
        )
    if file.walker is None:
        raise InputError(f"cannot follow the references in {path}: {why_unreadable(file.elf)}")
    return _explain(file, file.walker, wanted)


def _explain(file: Linked, walker: Walker, wanted: str) -> Why:
    graph = reference_graph(file, walker)
    pieces = [
        piece
        for name, listed in (file.link_map.pieces.items() if file.link_map else ())
        if file.link_map and file.link_map.extents[name][0] and not name.startswith(_WITHOUT_OWNERS)
        for piece in listed
    ]
    origins = Spans((piece.address, piece.size, piece.origin) for piece in pieces)
    embedded = model_symbols(file.elf, file.symbols)
    models = {node: it for node, names in graph.names.items() for it in names if it in embedded}
    asks_for_models = models and wanted in (EMBEDDED_MODELS, EMBEDDED_MODELS.strip("[]"))
    goals = models if asks_for_models else _matching(graph, origins, wanted, file.path)

    image = walker.image
    roots = {graph.node_at(file.elf.tables.entry): "the program's entry point"}
    for node, names in graph.names.items():
        if "main" in names:
            roots[node] = "main, which the C library calls"
    for slot, function in image.initialisers:
        roots.setdefault(graph.node_at(function), f"{slot}, which runs before main")
    for address in image.exports.values():
        roots.setdefault(graph.node_at(address), "an exported symbol")
    chain = _shortest_chain(graph, roots, goals)
    if not chain:
        # Without --gc-sections a whole object stays, used or not. So do unwind tables.
        referred_to = {end for node, ends in graph.edges.items() for end in ends if end != node}
        unwinding = {
            graph.node_at(section.address): graph.node_at(section.address + section.size)
            for section in file.elf.sections
            if section.name in _UNWINDING
        }
        tables = {node for first, end in unwinding.items() for node in range(first, end)}
        described = {end for node in tables for end in graph.edges.get(node, ())}
        orphans = sorted(graph.edges.keys() - tables - (referred_to - described))
        chain = _shortest_chain(graph, [n for n in orphans if n not in goals], goals) or [
            min(goals)
        ]

    def link(node: int) -> Link:
        address = int(graph.starts[node])
        origin = origins.at(address)
        names = graph.names.get(node) or [f"[unnamed bytes at {address:#x}]"]
        label = "embedded model" if node in models else origin.label if origin else None
        return Link(plain_name(goals.get(node) or names[0]), label)

    kept_anyway = (
        "nothing that runs: the linker kept it with its section, or for exception handling"
    )
    return Why(
        roots.get(chain[0], kept_anyway), tuple(map(link, chain)), len(goals), graph.is_exact
    )


def _matching(
    graph: ReferenceGraph, origins: Spans[Origin], wanted: str, path: Path
) -> dict[int, str]:
    """The nodes that `wanted` means, each with the name that matched, if it was a name."""
    named = [
        (node, name, text)
        for node, names in graph.names.items()
        for name in names
        for text in {demangle(name), plain_name(name)}
    ]
    exact = {
        node: name for node, name, text in named if wanted in (name, text, text.partition("(")[0])
    }
    meant = {
        origin
        for origin in set(origins.owners)
        if wanted in (origin.label, origin.member, Path(origin.path).name)
    }
    members = {
        node: ""
        for start, end, origin in zip(origins.starts, origins.ends, origins.owners, strict=True)
        if origin in meant
        for node in range(graph.node_at(start), graph.node_at(end - 1) + 1)
    }
    if found := exact or members or {node: name for node, name, text in named if wanted in text}:
        return found
    choices = {
        text.partition("(")[0]
        for _, _, text in named
        if abs(len(text.partition("(")[0]) - len(wanted)) < 4
    }
    nearest = get_close_matches(
        wanted, choices | {each.member for each in origins.owners}, n=1, cutoff=0.8
    )
    raise InputError(
        f"{path} has no symbol or member named {wanted}",
        f"Did you mean {nearest[0]}?"
        if nearest
        else "`armnn-deploy size FILE --top 0` lists them.",
    )


def _shortest_chain(
    graph: ReferenceGraph, roots: Iterable[int], goals: dict[int, str]
) -> list[int]:
    came_from: dict[int, int | None] = dict.fromkeys(roots)
    queue = deque(came_from)
    while queue:
        node = queue.popleft()
        if node in goals:
            chain = [node]
            while (previous := came_from[chain[0]]) is not None:
                chain.insert(0, previous)
            return chain
        for end in graph.edges.get(node, ()):
            if end not in came_from:
                came_from[end] = node
                queue.append(end)
    return []
