"""`audit`: which rules apply to a file, and the few that need no module of their own."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.audit import backend_rules, cpu_rules, kernel_rules, libc_rules, static_rules
from armnn_deploy.audit.audit_result import AuditResult
from armnn_deploy.audit.backend_evidence import gather_evidence, holds_anything_to_judge
from armnn_deploy.audit.subject import Expectations, Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.text import some_of
from armnn_deploy.elf.file import Kind
from armnn_deploy.elf.linked import DebugFiles
from armnn_deploy.elf.object_facts import ObjectFacts
from armnn_deploy.elf.sizes import measure

if TYPE_CHECKING:
    from armnn_deploy.target.board import Board


def audit_file(
    path: Path,
    *,
    board: "Board | None" = None,
    require: Sequence[str] = (),
    static: bool = False,
    sysroot: Path | None = None,
    max_size: int | None = None,
    link_map: Path | None = None,
    link_folder: Path | None = None,
    debug_file: Path | None = None,
    with_sizes: bool = True,
) -> AuditResult:
    """`with_sizes` adds the breakdown that only the HTML report shows."""
    subject = Subject(path, sysroot, DebugFiles(debug_file, link_map, link_folder))
    result = _apply_rules(subject, Expectations(board, tuple(require), static, max_size))
    return replace(result, sizes=measure(subject.linked or path)) if with_sizes else result


def _apply_rules(subject: Subject, expected: Expectations) -> AuditResult:
    evidence = gather_evidence(subject)
    states = backend_rules.backend_states(evidence, expected.backends)
    kernels = kernel_rules.gather_kernels(subject)
    board = expected.board
    rules: dict[str, Iterable[Finding]] = {
        "registrar-missing": backend_rules.registrar_missing(
            subject, evidence, states, expected.backends
        ),
        "registered-twice": backend_rules.registered_twice(subject, evidence),
        "armnn-twice": backend_rules.armnn_twice(evidence),
        "executable-stack": _executable_stack(subject),
    }
    if subject.linked:
        rules["kernel-missing"] = kernel_rules.kernel_missing(kernels)
    if board or subject.kind is Kind.ARCHIVE:
        rules["cpu-mismatch"] = (
            cpu_rules.cpu_mismatch(subject, board) if board else cpu_rules.mixed_machines(subject)
        )
    if subject.linked and subject.kind is Kind.STATIC:
        rules["static-pthread"] = static_rules.static_pthread(subject.linked)
        rules["static-dlopen"] = static_rules.static_dlopen(subject.linked)
    elif subject.linked and (board or subject.sysroot):
        rules["libc-too-new"] = libc_rules.libc_too_new(subject, board)
    if subject.linked and subject.sysroot:
        rules["library-not-found"] = _library_not_found(subject)
    if expected.static:
        rules["not-static"] = _not_static(subject)
    if expected.max_size is not None:
        rules["size-budget"] = _size_budget(subject, expected.max_size)
    findings = [finding for found in rules.values() for finding in found]
    is_doubted = any(finding.rule == "cpu-mismatch" for finding in findings)
    fits = cpu_rules.fit_claims(subject, board) if board and not is_doubted else {}
    return AuditResult(
        file=str(subject.path),
        kind=subject.kind,
        machine=subject.machine,
        size=subject.size,
        target=board.name if board else None,
        backends=states,
        findings=tuple(sorted(findings, key=lambda each: list(Severity).index(each.severity))),
        rules=tuple(dict.fromkeys([*rules, *(finding.rule for finding in findings)])),
        holds_armnn=holds_anything_to_judge(subject, evidence),
        cpu_fits=tuple(fits.values()),
        interpreter=kernels.state,
    )


def _executable_stack(subject: Subject) -> Iterator[Finding]:
    facts = subject.objects or [ObjectFacts.of(file.path.name, file.elf) for file in subject.files]
    if labels := [each.label for each in facts if each.wants_executable_stack]:
        yield Finding(
            "executable-stack",
            Severity.WARNING,
            f"An executable stack (GNU_STACK) is asked for by {some_of(labels)}. That eases "
            "attacks, and hardened systems refuse it.",
            "Link with -Wl,-z,noexecstack, and assemble with -Wa,--noexecstack.",
        )


def _library_not_found(subject: Subject) -> Iterator[Finding]:
    if lost := subject.libraries.not_found:
        yield Finding(
            "library-not-found",
            Severity.WARNING,
            f"Needed, but neither in the sysroot nor on the run path: {some_of(lost)}.",
            "Install them on the board, or ship them beside the program and link with "
            "-Wl,-rpath,'$ORIGIN'.",
        )


def _not_static(subject: Subject) -> Iterator[Finding]:
    if subject.linked and subject.kind is not Kind.STATIC:
        needed = some_of(subject.linked.elf.dependencies.needed) or "a dynamic loader"
        yield Finding(
            "not-static",
            Severity.ERROR,
            f"It is meant to be static, but it is a {subject.kind} that needs {needed}.",
            "Link with -static, and name .a files instead of .so files.",
        )


def _size_budget(subject: Subject, budget: int) -> Iterator[Finding]:
    if subject.size > budget:
        strip = "Strip it. " if subject.linked and subject.linked.elf.section(".symtab") else ""
        yield Finding(
            "size-budget",
            Severity.ERROR,
            f"It has {subject.size:,} bytes, and the budget is {budget:,}.",
            f"{strip}See where the bytes go: armnn-deploy size {shlex.quote(str(subject.path))}",
        )
