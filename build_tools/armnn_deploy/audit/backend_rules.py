"""The rules about backends: registrar-missing, registered-twice and armnn-twice."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from armnn_deploy.audit.audit_result import BackendState, Status
from armnn_deploy.audit.backend_evidence import Clue, Evidence
from armnn_deploy.audit.link_fix import REGISTRARS_ARCHIVE
from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.elf.file import Kind
from armnn_deploy.link.graph_backends import GRAPH_BACKENDS

_MISSING = "registrar-missing"
_TOOLCHAIN = re.compile(
    r"lib(c|m|m-[\d.]+|dl|rt|pthread|atomic|gomp|gcc\w*|stdc\+\+|c_nonshared)\.a"
)


def backend_states(evidence: Evidence, required: Sequence[str]) -> dict[str, BackendState]:
    seen = (
        *evidence.registrars,
        *evidence.graph,
        *evidence.plugins,
        *evidence.uncertain,
        *evidence.classes,
        *evidence.broken_plugins,
    )
    ids = {*required, *(each.backend for each in seen if each.backend)}
    return {backend: _state(backend, evidence) for backend in sorted(ids)}


def _state(backend: str, evidence: Evidence) -> BackendState:
    def about(clues: list[Clue], wanted: str | None = backend) -> list[str]:
        return [each.where for each in clues if each.backend == wanted]

    proofs = about(evidence.registrars) or about(evidence.plugins)
    objections = [*(_removals(backend, evidence) if proofs else ()), *evidence.fatal]
    if proofs := proofs or about(evidence.graph):
        status = Status.UNKNOWN if objections else Status.REGISTERED
        return BackendState(
            status, ", but ".join(filter(None, map("; ".join, (proofs, objections))))
        )
    linked = [f"the class {name} is linked" for name in about(evidence.classes)]
    if doubts := [*about(evidence.uncertain), *about(evidence.uncertain, None), *evidence.doubts]:
        return BackendState(Status.UNKNOWN, "; ".join([*linked, *doubts]))
    if broken := about(evidence.broken_plugins):
        return BackendState(Status.MISSING, "; ".join(broken))
    absent = "no .init_array slot leads to code that registers it"
    reasons = [*(linked or ["no class with this id is linked"]), absent, *evidence.remarks]
    return BackendState(Status.MISSING, "; ".join(reasons))


def _removals(backend: str, evidence: Evidence) -> list[str]:
    return [each.where for each in evidence.removals if each.backend in (backend, None)]


def registrar_missing(
    subject: Subject,
    evidence: Evidence,
    states: Mapping[str, BackendState],
    required: Sequence[str],
) -> Iterator[Finding]:
    missing = [backend for backend, state in states.items() if state.status is Status.MISSING]
    for backend, state in states.items():
        if state.status is Status.MISSING:
            twin = next((b for b in states if b != backend and b.lower() == backend.lower()), None)
            fix = (
                f"Ids are case-sensitive: --require {twin}"
                if twin
                else _fix(subject, evidence, missing)
            )
            message = f"The backend {backend} is not registered: {state.evidence}."
            yield Finding(_MISSING, Severity.ERROR, message, fix)
        elif state.status is Status.UNKNOWN:
            yield Finding(
                _MISSING,
                Severity.ERROR if backend in required else Severity.WARNING,
                f"The file does not settle whether {backend} is registered: {state.evidence}.",
                _how_to_settle(subject),
            )

    nameless = [each for each in evidence.uncertain if each.backend is None]
    unclaimed = [each.where for each in evidence.classes if each.backend is None]
    is_program = subject.kind in (Kind.STATIC, Kind.DYNAMIC)
    of_graph = states.keys() & {*GRAPH_BACKENDS.values(), *(c.backend for c in evidence.graph)}
    if evidence.graph_runtimes and is_program and not (of_graph or evidence.has_graph_backend):
        yield Finding(
            _MISSING,
            Severity.WARNING if evidence.doubts else Severity.ERROR,
            "The Compute Library's graph library is linked, but none of its backends, so every "
            'graph will fail with "No backend exists!". Nothing refers to a registrar, such as '
            "NEDeviceBackend.o, so the linker leaves it in its archive.",
            _fix(subject, evidence, ["NEON"]),
        )
    if evidence.registries and is_program and not states.keys() - of_graph:
        if doubts := [*(each.where for each in nameless), *evidence.doubts]:
            message = f"No backend could be proven to be registered: {'; '.join(doubts)}."
            yield Finding(_MISSING, Severity.WARNING, message, _how_to_settle(subject))
        else:
            yield Finding(
                _MISSING,
                # A dynamic program can still name a folder of plug-ins when it creates its runtime.
                Severity.ERROR if subject.kind is Kind.STATIC else Severity.WARNING,
                "Arm NN's runtime is linked, but no backend is registered, so every network will "
                'fail with "Current platform provides []". Nothing refers to a registrar, such as '
                "RefRegistryInitializer.cpp.o, so the linker leaves it in its archive.",
                _fix(subject, evidence, []),
            )
    elif nameless and Status.UNKNOWN not in {state.status for state in states.values()}:
        message = f"There may be a further backend: {nameless[0].where}."
        yield Finding(_MISSING, Severity.NOTE, message, _how_to_settle(subject))
    elif unclaimed and not (evidence.registrars or evidence.plugins or nameless):
        message = f"The backend class {unclaimed[0]} is linked, but nothing registers a backend."
        yield Finding(_MISSING, Severity.WARNING, message, _fix(subject, evidence, []))
    if subject.kind is Kind.ARCHIVE and (evidence.registrars or evidence.graph):
        yield Finding(
            "registrar-droppable",
            Severity.NOTE,
            "Nothing refers to this archive's registrars, so an ordinary link will leave them out.",
            shlex.join(["armnn-deploy", "fix-link", str(subject.path), "--out", "registrars"]),
        )


def _fix(subject: Subject, evidence: Evidence, backends: list[str]) -> str:
    if any(each.backend in backends for each in evidence.broken_plugins):
        return "Put a plug-in that can be loaded on the board, with the libraries that it needs."
    if subject.linked is None:
        return "Build the backend's RegistryInitializer source into the archive, or link it beside."
    of_graph = bool(backends) and set(backends) <= set(GRAPH_BACKENDS.values())
    if not of_graph and evidence.registries and subject.path.name not in evidence.registries:
        return (
            f"Install the backend's plug-in on the board, or use a {evidence.registries[0]} that "
            "was built with the backend."
        )
    link_map = subject.linked.link_map
    paths = sorted({Path(o.path) for o in link_map.origins if o.member}) if link_map else []
    # The new archive of registrars replaces an earlier one, so it must have those backends too.
    if any(path.name == REGISTRARS_ARCHIVE for path in paths):
        kept = (each.backend or "" for each in (*evidence.registrars, *evidence.graph))
        backends = sorted({*backends, *kept})
    archives = [
        str(link_map.folder / path)
        for path in paths
        if link_map and path.name != REGISTRARS_ARCHIVE and not _TOOLCHAIN.fullmatch(path.name)
    ]
    chosen = ["--backends", ",".join(backends)] if backends else []
    usual = "libarm_compute_graph-static.a" if of_graph else "libarmnn.a"
    command = ["armnn-deploy", "fix-link", *(archives or [f"path/to/{usual}"]), *chosen]
    return (
        f"{shlex.join(command)} --out registrars\n"
        "# Link with what it prints. For CpuAcc or NEON, name the Compute Library's archive too."
    )


def _how_to_settle(subject: Subject) -> str:
    if subject.kind in (Kind.DYNAMIC, Kind.LIBRARY) and (
        not subject.sysroot or subject.libraries.not_found
    ):
        return "Add --sysroot DIR, with a copy of the board's libraries in DIR."
    return "Have the program print armnn::BackendRegistryInstance().GetBackendIdsAsString()."


def registered_twice(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    for backend in sorted({each.backend or "" for each in evidence.registrars}):
        places = [each.where for each in evidence.registrars if each.backend == backend]
        if len(places) > 1 and not _removals(backend, evidence):
            yield Finding(
                "registered-twice",
                Severity.WARNING if subject.kind is Kind.ARCHIVE else Severity.ERROR,
                f'{backend} is registered {len(places)} times, so the program aborts with "already '
                f'registered" before main: {"; ".join(places)}.',
                "Keep one registrar. With stubs or fix-link's archive, link libarmnn.a after "
                "-Wl,--no-whole-archive.",
            )


def armnn_twice(evidence: Evidence) -> Iterator[Finding]:
    if len(evidence.registries) > 1:
        yield Finding(
            "armnn-twice",
            Severity.ERROR,
            f"Arm NN's runtime is in {' and in '.join(evidence.registries)}. Backends may register "
            "with one copy while the program asks the other.",
            "Link everything against one Arm NN: either libarmnn.a once, or one libarmnn.so.",
        )
