"""Gathering what each file of a program shows about backends. `backends.py` judges it."""

import re
from dataclasses import dataclass, field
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
from armnn_deploy.link.id_tracing import IdTracer
from armnn_deploy.link.registrars import registrars_among
from armnn_deploy.link.registrations import (
    REGISTER_MESSAGE,
    REGISTER_SYMBOL,
    When,
    find_registrations,
)

_LOOKUP_MESSAGE = b" has no IBackend factory registered"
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
    classes: list[Clue] = field(default_factory=list)
    broken_plugins: list[Clue] = field(default_factory=list)
    registries: list[str] = field(default_factory=list)
    """The files that hold a copy of Arm NN's runtime."""
    doubts: list[str] = field(default_factory=list)
    """Why a backend that was not seen might be there all the same."""
    remarks: list[str] = field(default_factory=list)
    """What was looked at in vain."""


def gather_evidence(subject: Subject) -> Evidence:
    evidence = Evidence()
    if subject.linked is None:
        _from_objects(subject, evidence)
    for file in subject.files:
        with decoding(str(file.path)):
            _from_file(file, subject, evidence)
    if lost := subject.libraries.not_found:
        evidence.doubts.append(f"{', '.join(lost)} could not be found to look into")
    return evidence


def _from_file(file: Linked, subject: Subject, evidence: Evidence) -> None:
    elf, name = file.elf, file.path.name
    has_registry = elf.loads(REGISTER_MESSAGE) or elf.loads(_LOOKUP_MESSAGE)
    if has_registry:
        evidence.registries.append(name)
        if subject.kind is not Kind.STATIC:
            _from_plugin_folders(file, subject, evidence)
    elif not (elf.loads(REGISTER_SYMBOL.encode()) or elf.loads(BASE_CLASS.encode())):
        if elf.mentions(b"UPX!") and not elf.sections:
            evidence.doubts.append(f"{name} is packed with UPX")
        return
    place = "" if file is subject.linked else f" of {name}"
    if file.walker is None:
        evidence.doubts.append(f"the code of {name} cannot be followed, as {why_unreadable(elf)}")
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
            said += " on some paths only"
        elif apart:
            said += " in a second copy of Arm NN"
        sure = each.when is When.ALWAYS and each.backend and not apart
        (evidence.registrars if sure else evidence.uncertain).append(Clue(each.backend, said))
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
            said += ", if the link keeps that object" if sure else ", perhaps not on every path"
            (evidence.registrars if sure else evidence.uncertain).append(Clue(each.backend, said))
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
