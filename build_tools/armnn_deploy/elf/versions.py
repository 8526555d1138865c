"""Symbol versions, such as GLIBC_2.34: those a file needs, and those a library offers."""

from itertools import islice

import numpy as np
from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection

from armnn_deploy.elf.file import Elf, decoding

_SHT_VERDEF, _SHT_VERNEED = 0x6FFF_FFFD, 0x6FFF_FFFE
_VER_FLG_WEAK = 2
_MOST_RECORDS = 200  # a damaged count would otherwise be believed


def needed_versions(elf: Elf) -> dict[tuple[str, str], list[str]]:
    """Each library and version without which the loader refuses the file, and the symbols why."""
    section = _section(elf, _SHT_VERNEED)
    if not isinstance(section, GNUVerNeedSection):
        return {}
    with decoding(elf.name):
        names = {
            version["vna_other"]: (library.name or "", version.name)
            for library, versions in islice(section.iter_versions(), _MOST_RECORDS)
            for version in islice(versions, _MOST_RECORDS)
            if not version["vna_flags"] & _VER_FLG_WEAK
        }
        numbers = np.frombuffer(elf.contents(".gnu.version"), elf.tables.byte_order + "u2")
    needed: dict[tuple[str, str], list[str]] = {name: [] for name in names.values()}
    for symbol, number in zip(elf.dynamic_symbols, numbers.tolist(), strict=False):
        if number & 0x7FFF in names:
            needed[names[number & 0x7FFF]].append(symbol.name)
    return needed


def offered_versions(elf: Elf) -> list[str]:
    section = _section(elf, _SHT_VERDEF)
    if not isinstance(section, GNUVerDefSection):
        return []
    with decoding(elf.name):
        return [next(names).name for _, names in islice(section.iter_versions(), _MOST_RECORDS)]


def _section(elf: Elf, section_type: int) -> object:
    for number, section in enumerate(elf.sections):
        if section.type == section_type:
            with decoding(elf.name):
                return elf.parsed.get_section(number)
    return None
