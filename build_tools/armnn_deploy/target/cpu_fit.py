"""Whether objects fit a board's CPU, as far as their headers and Arm attributes tell."""

import shutil
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from armnn_deploy.base.text import some_of
from armnn_deploy.elf.attributes import Attributes
from armnn_deploy.elf.object_facts import ObjectFacts
from armnn_deploy.target.extensions import ARMV8_0_CORES, enabled_by, in_order

if TYPE_CHECKING:  # pydantic takes longer to import than many audits take
    from armnn_deploy.target.board import Board

_FIRST_ARMV8 = 14
_VFPV4 = {5: "VFPv4", 6: "VFPv4-D16"}
_FP_ARMV8 = {7: "Armv8 floating point", 8: "Armv8 floating point (D16)"}
_WITHOUT_DIVIDE = ("cortex-a5", "cortex-a8", "cortex-a9")
_WITH_HALF_PRECISION = ("cortex-a5", "cortex-a9")
_ARMV7_CORES = (*_WITHOUT_DIVIDE, "cortex-a7", "cortex-a12", "cortex-a15", "cortex-a17")


def misfits(facts: Sequence[ObjectFacts], board: "Board") -> Iterator[str]:
    """A sentence for each way in which some of them do not fit."""
    yield from other_machines(facts, board.elf_machine, f"{board.name} is")
    culprits: dict[tuple[str, ...], list[str]] = {}
    for each in facts if board.arch == "armv7" else ():
        if each.attributes and (excess := tuple(_beyond(each.attributes, board))):
            culprits.setdefault(excess, []).append(each.label)
    for excess, labels in culprits.items():
        message = f"{board.name} ({board.cpu}) lacks what {some_of(labels, 20)} was built for: "
        yield f"{message}{'; '.join(excess)}."


def other_machines(facts: Sequence[ObjectFacts], wanted: str, who: str) -> Iterator[str]:
    for machine in sorted({each.machine for each in facts} - {wanted}):
        labels = some_of((each.label for each in facts if each.machine == machine), 20)
        yield f"Built for {machine}, but {who} {wanted}: {labels}."


def extensions_of_cpu(board: "Board") -> tuple[str, ...] | None:
    """Those that are listed, and those of `cpu` and `flags`. None if that takes a compiler."""
    listed = set(board.extensions)
    if listed - {"lse", "rdma"}:  # the others came with Armv8.2, which has these two
        listed |= {"lse", "rdma"}
    is_plain = board.cpu in ARMV8_0_CORES and not board.is_native
    cpu = f"-mcpu={'native' if board.is_native else board.cpu}"
    questions = [*([] if is_plain else [[cpu]]), *([[cpu, *board.flags]] if board.flags else [])]
    compiler = shutil.which(board.compiler)
    answers = [enabled_by(compiler, flags) if compiler else None for flags in questions]
    if None in answers and not listed:
        return None
    return in_order(listed.union(*filter(None, answers)))


def how_to_fit(board: "Board") -> str:
    compiler = "clang++" if board.toolchain else board.compiler
    if board.is_native:
        return f"Build it with {compiler}"
    fpu = f" -mfpu={board.fpu} -mfloat-abi={board.float_abi}" if board.fpu else ""
    return f"Build it with {compiler} -mcpu={board.cpu}{fpu}"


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
