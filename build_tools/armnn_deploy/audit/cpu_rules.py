"""The rule cpu-mismatch: code that needs more than the board's CPU has."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_deploy.audit.audit_result import some_of
from armnn_deploy.audit.subject import ObjectFacts, Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.elf.archive import Member, read_members
from armnn_deploy.elf.attributes import Attributes
from armnn_deploy.elf.link_map import LinkMap
from armnn_deploy.elf.linked import Linked

if TYPE_CHECKING:
    from armnn_deploy.target.board import Board

_RULE = "cpu-mismatch"
_MACHINES = {"armv7": "arm", "aarch64": "aarch64"}
_FIRST_ARMV8 = 14
_VFPV4 = {5: "VFPv4", 6: "VFPv4-D16"}
_FP_ARMV8 = {7: "Armv8 floating point", 8: "Armv8 floating point (D16)"}
_WITHOUT_DIVIDE = ("cortex-a5", "cortex-a8", "cortex-a9")
_WITH_HALF_PRECISION = ("cortex-a5", "cortex-a9")
_ARMV7_CORES = (*_WITHOUT_DIVIDE, "cortex-a7", "cortex-a12", "cortex-a15", "cortex-a17")


def mixed_machines(subject: Subject) -> Iterator[Finding]:
    """With no board to go by, an archive is held against most of its own members."""
    yield from _wrong_machine(subject.objects, subject.machine, "the other members are", "")


def cpu_mismatch(subject: Subject, board: "Board") -> Iterator[Finding]:
    facts = list(subject.objects)
    for file in subject.files:
        facts.append(own := ObjectFacts.of(file.path.name, file.elf))
        if own.machine == "arm" == _MACHINES[board.arch]:
            inputs, unread = _linked_objects(file.link_map) if file.link_map else ([], [])
            facts += inputs
            if not file.link_map or unread:
                yield from _unproven(file, own, unread)

    fix = f"Build it with {board.compiler} {_flags(board)}".strip()
    yield from _wrong_machine(facts, _MACHINES[board.arch], f"{board.name} is", fix)
    if board.arch == "aarch64":
        if subject.machine == "aarch64":
            yield Finding(
                _RULE,
                Severity.NOTE,
                "aarch64 files do not record the CPU extensions that they use, so only the machine "
                "was checked.",
                f"Run the program under qemu-aarch64 -cpu {board.qemu_cpu}.",
            )
        return
    culprits: dict[tuple[str, ...], list[str]] = {}
    for each in facts:
        if each.attributes and (excess := tuple(_beyond(each.attributes, board))):
            culprits.setdefault(excess, []).append(each.label)
    for excess, labels in culprits.items():
        message = f"{board.name} ({board.cpu}) lacks what {some_of(labels, 20)} was built for: "
        yield Finding(_RULE, Severity.ERROR, f"{message}{'; '.join(excess)}.", fix)


def _flags(board: "Board") -> str:
    fpu = f" -mfpu={board.fpu} -mfloat-abi={board.float_abi}" if board.fpu else ""
    return f"-mcpu={board.cpu}{fpu}"


def _wrong_machine(facts: list[ObjectFacts], wanted: str, who: str, fix: str) -> Iterator[Finding]:
    for machine in sorted({each.machine for each in facts} - {wanted}):
        labels = some_of((each.label for each in facts if each.machine == machine), 20)
        yield Finding(
            _RULE,
            Severity.ERROR,
            f"Built for {machine}, but {who} {wanted}: {labels}.",
            fix or "Delete the archive and those objects, and build them with the cross compiler.",
        )


def _beyond(needs: Attributes, board: "Board") -> Iterator[str]:
    is_armv8 = board.cpu not in _ARMV7_CORES and board.fpu == "neon-vfpv4"
    if needs.cpu_arch >= _FIRST_ARMV8 and not is_armv8:
        yield f"Armv8 (Tag_CPU_arch {needs.cpu_arch})"
    if needs.profile == ord("M"):
        yield "a microcontroller (Tag_CPU_arch_profile M)"
    if needs.fp_arch in _FP_ARMV8 and not is_armv8:
        yield f"{_FP_ARMV8[needs.fp_arch]} (Tag_FP_arch)"
    if needs.simd_arch > 2 and not is_armv8:
        yield "Armv8 NEON (Tag_Advanced_SIMD_arch)"
    if board.fpu != "neon-vfpv4":
        if needs.fp_arch in _VFPV4:
            yield f"{_VFPV4[needs.fp_arch]} (Tag_FP_arch)"
        if needs.simd_arch == 2:
            yield "NEON with fused multiply-add (Tag_Advanced_SIMD_arch)"
    if needs.half_precision and board.fpu == "neon" and board.cpu not in _WITH_HALF_PRECISION:
        yield "half-precision conversions (Tag_FP_HP_extension)"
    if needs.divides and board.cpu in _WITHOUT_DIVIDE:
        yield "integer division instructions (Tag_DIV_use)"
    if needs.hard_float not in (None, board.float_abi == "hard"):
        yield f"the {'hard' if needs.hard_float else 'soft'}-float ABI (Tag_ABI_VFP_args)"


def _unproven(file: Linked, own: ObjectFacts, unread: list[str]) -> Iterator[Finding]:
    """bfd and gold merge the attributes of all inputs. lld keeps the first one's, and mold none."""
    elf = file.elf
    unwind, text = elf.section(".ARM.exidx"), elf.section(".text")
    laid_out_by_lld = unwind and text and unwind.address < text.address
    linker = elf.linker or ("lld" if laid_out_by_lld else None)
    if linker in ("lld", "mold"):
        cause = f"{linker} linked it, and does not merge the Arm attributes of its inputs"
    elif not (own.attributes and own.attributes.present):
        cause = "it has no Arm attributes"
    else:
        return
    fix = "Link with -Wl,-Map=FILE and add --map FILE, or audit each archive and object."
    if unread:
        cause += f", and {some_of(unread)}, which its map names, could not be found"
        fix = "Add --link-folder DIR, the folder in which the linker ran, or audit each archive."
    message = f"Nothing proves that {own.label} fits the board's CPU: {cause}."
    yield Finding(_RULE, Severity.WARNING, message, fix)


def _linked_objects(link_map: LinkMap) -> tuple[list[ObjectFacts], list[str]]:
    @cache
    def members_of(name: str) -> dict[str, list[Member]]:
        by_name: dict[str, list[Member]] = {}
        path = link_map.folder / name
        for member in read_members(path) if path.is_file() else ():
            by_name.setdefault(Path(member.name).name, []).append(member)
        return by_name

    facts, unread = [], []
    for origin, sections in link_map.origins.items():
        members = members_of(origin.path).get(Path(origin.member).name, [])
        if len(members) > 1:  # the same name twice: the sections tell which was meant
            telling = [name.encode() for name in sections]
            members = [m for m in members if all(map(m.mentions, telling))] or members
        facts += [ObjectFacts.of(origin.label, m.elf()) for m in members if m.is_elf]
        unread += [] if members else [origin.path]
    return facts, unread
