"""Gathering what each file of a program shows about backends. `backend_rules.py` judges it."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from armnn_deploy.audit.subject import Subject
from armnn_deploy.elf.code.walker import Walker
from armnn_deploy.elf.dependencies import find_libraries, inside
from armnn_deploy.elf.file import Kind, decoding
from armnn_deploy.elf.image import WORD_SIZES, why_unreadable
from armnn_deploy.elf.linked import Linked
from armnn_deploy.elf.object_image import link_objects
from armnn_deploy.link.backend_classes import (
    BASE_CLASS,
    find_backend_classes,
    known_id,
    upstream_classes,
)
from armnn_deploy.link.deregistration import DEREGISTER_SYMBOL, SWAP_SYMBOL
from armnn_deploy.link.graph_backends import (
    GRAPH_BASE_CLASS,
    GRAPH_REGISTRY_SYMBOL,
    NO_GRAPH_BACKEND_MESSAGE,
    graph_registrations,
)
from armnn_deploy.link.id_tracing import IdTracer
from armnn_deploy.link.registrars import graph_registrars_among, registrars_among
from armnn_deploy.link.registrations import (
    REGISTER_MESSAGE,
    REGISTER_SYMBOL,
    When,
    fatal_initialiser,
    find_registrations,
)

_LOOKUP_MESSAGE = b" has no IBackend factory registered"
_REGISTRY_NAMES = (REGISTER_SYMBOL, DEREGISTER_SYMBOL, SWAP_SYMBOL, BASE_CLASS)
_GRAPH_REGISTRY = "the registry of the Compute Library's graph"
_PLUGIN_FOLDER = re.compile("armnn|backend", re.IGNORECASE)
# Source files that messages quote, and the folder to which the debug layer writes.
_OTHER_PATH = re.compile(r"\.[ch]\w*$|^/ArmNNIntermediateLayerOutputs")
_PLUGIN_NAME = re.compile(r"[a-zA-Z0-9]+_[a-zA-Z0-9]+_backend\.so(\.[0-9]+)*")
_SEARCH_PATH = re.compile(rb"(?<=\0)/[\w./:+-]{3,500}(?=\0)")


@dataclass(frozen=True)
class Clue:
    backend: str | None
    where: str
    """Completes a sentence: what registers the backend, or what its class is."""


@dataclass
class Evidence:
    registrars: list[Clue] = field(default_factory=list)
    plugins: list[Clue] = field(default_factory=list)
    uncertain: list[Clue] = field(default_factory=list)
    """Code that may or may not come to register the backend."""
    removals: list[Clue] = field(default_factory=list)
    """Code that may take the backend out again. Without an id it may take any."""
    fatal: list[str] = field(default_factory=list)
    """Initialisers that keep `main` from running."""
    graph: list[Clue] = field(default_factory=list)
    """The proven registrars of the Compute Library's graph library."""
    graph_runtimes: list[str] = field(default_factory=list)
    """The files that hold that library's code for choosing a backend."""
    has_graph_backend: bool = False
    classes: list[Clue] = field(default_factory=list)
    broken_plugins: list[Clue] = field(default_factory=list)
    registries: list[str] = field(default_factory=list)
    """The files that hold a copy of Arm NN's runtime."""
    doubts: list[str] = field(default_factory=list)
    """Why a backend that was not seen might be there all the same."""
    remarks: list[str] = field(default_factory=list)
    """What was looked at in vain."""


def holds_anything_to_judge(subject: Subject, evidence: Evidence) -> bool:
    """Whether Arm NN or the graph library is there, or is used."""
    names = (b"5armnn", b"libarmnn.so", b"11arm_compute5graph")
    return (
        replace(evidence, doubts=[]) != Evidence()
        or any(file.elf.loads(name) for file in subject.files for name in names)
        or any(member.mentions(name) for member in subject.members for name in names)
    )


def gather_evidence(subject: Subject) -> Evidence:
    evidence = Evidence()
    if subject.linked is None:
        _from_objects(subject, evidence)
    for file in subject.files:
        with decoding(str(file.path)):
            _from_file(file, subject, evidence)
            _from_graph_library(file, subject, evidence)
    for file in subject.files if evidence.registrars or evidence.graph or evidence.plugins else ():
        with decoding(str(file.path)):
            if file.walker and (fatal := fatal_initialiser(file.walker)):
                evidence.fatal.append(
                    f"{fatal[0]}{_place(file, subject)} runs {file.walker.image.describe(fatal[1])}"
                    ", which throws or ends the program before main"
                )
    if lost := subject.libraries.not_found:
        evidence.doubts.append(f"{', '.join(lost)} could not be found to look into")
    return evidence


def _place(file: Linked, subject: Subject) -> str:
    return "" if file is subject.linked else f" of {file.path.name}"


def _from_graph_library(file: Linked, subject: Subject, evidence: Evidence) -> None:
    elf, place = file.elf, _place(file, subject)
    is_named = elf.mentions(GRAPH_REGISTRY_SYMBOL.encode()) and any(
        s.section and s.name == GRAPH_REGISTRY_SYMBOL for s in file.symbols or elf.dynamic_symbols
    )
    if is_named or elf.loads(NO_GRAPH_BACKEND_MESSAGE):
        evidence.graph_runtimes.append(file.path.name)
    if not elf.loads(GRAPH_BASE_CLASS.encode()):
        return
    if file.walker is None:
        evidence.doubts.append(_unreadable(file))
        return
    for each in graph_registrations(file.walker):
        evidence.has_graph_backend = True
        said = f"{each.slot}{place} runs {file.walker.image.describe(each.function)}, which "
        if each.when is When.ALWAYS:
            evidence.graph.append(Clue(each.backend, f"{said}adds it to {_GRAPH_REGISTRY}"))
        elif each.slot:
            evidence.uncertain.append(Clue(each.backend, f"{said}may add it to {_GRAPH_REGISTRY}"))
        else:
            said = f"its class{place} is linked, but no initialiser adds it to {_GRAPH_REGISTRY}"
            evidence.uncertain.append(Clue(each.backend, said))


def _unreadable(file: Linked) -> str:
    return f"the code of {file.path.name} cannot be followed, as {why_unreadable(file.elf)}"


def _from_file(file: Linked, subject: Subject, evidence: Evidence) -> None:
    elf, name = file.elf, file.path.name
    has_registry = elf.loads(REGISTER_MESSAGE) or elf.loads(_LOOKUP_MESSAGE)
    if has_registry:
        evidence.registries.append(name)
        if subject.kind is not Kind.STATIC:
            _from_plugin_folders(file, subject, evidence)
    elif not any(elf.loads(each.encode()) for each in _REGISTRY_NAMES):
        if elf.mentions(b"UPX!") and not elf.sections:
            evidence.doubts.append(f"{name} is packed with UPX")
        return
    place = _place(file, subject)
    if file.walker is None:
        evidence.doubts.append(_unreadable(file))
        for backend, type_name in upstream_classes(elf.loads):
            evidence.uncertain.append(Clue(backend, f"the name of {type_name} is in {name}"))
        return

    image, result = (
        file.walker.image,
        find_registrations(file.walker, partial(_imported_id, subject)),
    )
    apart = has_registry and len(evidence.registries) > 1 and not _shares_registry(subject)
    for each in result.found:
        function = image.describe(each.function)
        passing = (
            f'with the id "{each.backend}"' if each.backend else "with an id that is no constant"
        )
        said = (
            f"{each.slot}{place} runs {function}, which calls BackendRegistry::Register {passing}"
        )
        if each.when is When.IF_CALLED:
            said = f"{function}{place} calls BackendRegistry::Register {passing} if it is called"
        elif each.when is When.SOMETIMES:
            said += ", but a condition, an exception or an exit may keep it from that"
        elif apart:
            said += " in a second copy of Arm NN"
        sure = each.when is When.ALWAYS and each.backend and not apart
        (evidence.registrars if sure else evidence.uncertain).append(Clue(each.backend, said))
    for each in result.removals:
        function = image.describe(each.function)
        said = f"{each.slot}{place} runs {function}, which" if each.slot else f"{function}{place}"
        evidence.removals.append(Clue(each.backend, f"{said} may take it out of the registry"))
    evidence.doubts += [result.doubt] if result.doubt else []
    if result.stranded_calls:
        sites = ", ".join(f"{site:#x}" for site in result.stranded_calls[:4])
        evidence.remarks.append(f"code{place} calls Register at {sites}, but nothing runs it")
    _note_classes(file.walker, place, evidence)
    if file is subject.linked and (plugin := _plugin_id(file)):
        said = (
            f"{name} is a plug-in: Arm NN registers it if it is in its folder of dynamic backends"
        )
        evidence.plugins.append(Clue(plugin, said))


def _imported_id(subject: Subject, function: str) -> str | None:
    for file in subject.files:
        exports = file.elf.mentions(function.encode()) and file.walker and file.walker.image.exports
        if file.walker and exports and function in exports:
            return IdTracer(file.walker).returned_id(exports[function])
    return known_id(function)


def _shares_registry(subject: Subject) -> bool:
    """The loader binds every caller to the first copy, if all copies are exported."""
    holders = [file.elf for file in subject.files if file.elf.loads(REGISTER_MESSAGE)]
    return all(
        any(s.section and s.name.startswith(REGISTER_SYMBOL) for s in elf.dynamic_symbols)
        for elf in holders
    )


def _note_classes(walker: Walker, place: str, evidence: Evidence) -> None:
    for each in find_backend_classes(walker):
        evidence.classes.append(Clue(each.backend, f"{each.name}{place}"))


def _plugin_id(file: Linked) -> str | None:
    exports = file.walker.image.exports if file.walker else {}
    if not file.walker or not {"GetBackendId", "GetVersion", "BackendFactory"} <= exports.keys():
        return None
    if backend := IdTracer(file.walker).returned_id(exports["GetBackendId"]):
        return backend
    # Arm NN's own plug-ins return the characters of their one class's id.
    ids = {each.backend for each in find_backend_classes(file.walker)}
    return ids.pop() if len(ids) == 1 else None


def _from_plugin_folders(file: Linked, subject: Subject, evidence: Evidence) -> None:
    """A runtime loads the plug-ins in the folders that were named when Arm NN was built."""
    lists = _SEARCH_PATH.findall(b"\0" + file.elf.contents(".rodata"))
    for folder in dict.fromkeys(each for text in lists for each in text.decode().split(":")):
        looks_meant = _PLUGIN_FOLDER.search(folder) and not _OTHER_PATH.search(folder)
        plugins: list[Path] = []
        if subject.sysroot:
            here = inside(subject.sysroot, subject.sysroot / folder.lstrip("/"))
            plugins = sorted(path for path in here.glob("*") if _PLUGIN_NAME.fullmatch(path.name))
        for path in plugins:
            _from_plugin(inside(subject.sysroot, path), folder, subject, evidence)
        if looks_meant and not subject.sysroot:
            evidence.doubts.append(f"{file.path.name} loads plug-ins from {folder} on the board")
        elif looks_meant:
            evidence.remarks.append(f"no plug-in in {folder} provides it")


def _from_plugin(path: Path, folder: str, subject: Subject, evidence: Evidence) -> None:
    if not path.is_file():
        return
    plugin = Linked(path)
    backend = _plugin_id(plugin)
    lost = [
        name
        for name in find_libraries(path, plugin.elf, subject.sysroot).not_found
        if name not in subject.libraries.found
    ]
    if lost or plugin.elf.machine != subject.machine:
        cause = (
            f"needs {', '.join(lost)}, which the sysroot lacks"
            if lost
            else f"is for {plugin.elf.machine}"
        )
        evidence.broken_plugins.append(Clue(backend, f"the plug-in {path.name} {cause}"))
    else:
        said = f"the runtime loads the plug-in {path.name} from {folder} when it is created"
        (evidence.plugins if backend else evidence.uncertain).append(Clue(backend, said))


def _from_objects(subject: Subject, evidence: Evidence) -> None:
    for registrar in registrars_among(subject.members):
        for each in registrar.registrations:
            sure = each.when is When.ALWAYS and each.backend
            said = f"the initialiser of {registrar.member.label} calls BackendRegistry::Register"
            said += f' with the id "{each.backend}"' if each.backend else " with an unreadable id"
            said += (
                ", if the link keeps that object"
                if sure
                else ", perhaps not for good or on every path"
            )
            (evidence.registrars if sure else evidence.uncertain).append(Clue(each.backend, said))
    for registrar in graph_registrars_among(subject.members):
        for each in registrar.registrations:
            is_sure = each.when is When.ALWAYS
            said = (
                f"the initialiser of {registrar.member.label} {'adds' if is_sure else 'may add'} "
            )
            said += f"it to {_GRAPH_REGISTRY}, if the link keeps that object"
            (evidence.graph if is_sure else evidence.uncertain).append(Clue(each.backend, said))
    for member in subject.members:
        if member.is_elf and member.mentions(REGISTER_MESSAGE):
            evidence.registries.append(member.label)
        if member.is_elf and member.mentions(f"_ZTI{BASE_CLASS}".encode()):
            with decoding(member.label):
                if (elf := member.elf()).machine in WORD_SIZES:
                    _note_classes(Walker(link_objects([elf])), f" of {member.label}", evidence)
    unread = [
        each.label for each in subject.objects if each.is_lto_only or each.machine not in WORD_SIZES
    ]
    unread += [member.label for member in subject.members if not member.is_elf]
    if unread:
        evidence.doubts.append(
            f"{unread[0]} holds no machine code that is read (link-time optimisation?)"
        )
