"""What a 32-bit Arm file says that it needs of the CPU."""

from dataclasses import dataclass
from typing import Any

from elftools.elf.sections import ARMAttributesSection

from armnn_deploy.elf.file import Elf, Kind, decoding

_SECTION = ".ARM.attributes"
_EF_SOFT_FLOAT, _EF_HARD_FLOAT = 0x200, 0x400
_MOST_TAGS = 200

# An archive's hundreds of members share a few sets of attributes.
_parsed: dict[bytes, dict[str, Any]] = {}


@dataclass(frozen=True)
class Attributes:
    """Numbers are the values of the tags in Arm's "Addenda to the ABI"."""

    present: bool
    cpu_arch: int
    profile: int
    fp_arch: int
    simd_arch: int
    half_precision: bool
    divides: bool
    hard_float: bool | None
    """None where it passes no floating-point arguments."""


def read_attributes(elf: Elf) -> Attributes:
    raw = elf.contents(_SECTION)
    if raw not in _parsed:
        _parsed[raw] = _tags(elf) if raw else {}
    tags = _parsed[raw]
    hard_float = None
    if elf.kind is not Kind.OBJECT and elf.tables.flags & (_EF_SOFT_FLOAT | _EF_HARD_FLOAT):
        hard_float = bool(elf.tables.flags & _EF_HARD_FLOAT)
    elif tags.get("TAG_ABI_FP_NUMBER_MODEL"):
        hard_float = {0: False, 1: True}.get(tags.get("TAG_ABI_VFP_ARGS", 0))
    return Attributes(
        present=bool(tags),
        cpu_arch=tags.get("TAG_CPU_ARCH", 0),
        profile=tags.get("TAG_CPU_ARCH_PROFILE", 0),
        fp_arch=tags.get("TAG_FP_ARCH", 0),
        simd_arch=tags.get("TAG_ADVANCED_SIMD_ARCH", 0),
        half_precision=tags.get("TAG_FP_HP_EXTENSION") == 1,
        divides=tags.get("TAG_DIV_USE") == 2,
        hard_float=hard_float,
    )


def _tags(elf: Elf) -> dict[str, Any]:
    with decoding(elf.name):
        number = [section.name for section in elf.sections].index(_SECTION)
        section = elf.parsed.get_section(number)
        if not isinstance(section, ARMAttributesSection):
            return {}
        # A damaged length can make these iterators circle, so take only the first of each.
        vendor = next(section.iter_subsections(), None)
        whole_file = vendor and next(vendor.iter_subsubsections(), None)
        listed = whole_file.iter_attributes() if whole_file else ()
        return {each.tag: each.value for each, _ in zip(listed, range(_MOST_TAGS), strict=False)}
