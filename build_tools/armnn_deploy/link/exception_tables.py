"""Lets lld drop a function's exception table together with the function.

GCC gives each table a section of its own, but does not say whose it is. lld then keeps every table
of an object that it links. 32-bit Arm has tables of another kind, which need no help.
"""

import re
import struct
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.elf.archive import read_members
from armnn_deploy.elf.tables import SHF_GROUP, SHF_LINK_ORDER

_TABLE = ".gcc_except_table."
_CODE = (".text.", ".text.startup.", ".text.hot.", ".text.unlikely.")
"""The last is the whole function only if none of the others is there."""
_FLAGS_AT, _LINK_AT, _HEADER_SIZE = 8, 40, 64
_VERSION = re.compile(r"(LLD|GNU ld \(.*?\)) (\d+)\.(\d+)")


def takes_tied_tables(linker: Path) -> bool:
    """Earlier ones refuse to put sections that are tied beside some that are not."""
    if not linker.is_file():
        return True
    match = _VERSION.search(process.run([linker, "--version"]).stdout)
    least = (13, 0) if match and match[1] == "LLD" else (2, 36)
    return match is not None and (int(match[2]), int(match[3])) >= least


def tie_exception_tables(archive: Path) -> None:
    """Changes the file in place, so it must be a copy. The result is what clang would write."""
    members = (it for it in read_members(archive) if it.is_elf and it.mentions(_TABLE.encode()))
    with archive.open("r+b") as file:
        for member in members:
            elf = member.elf()
            if elf.tables.bits != 64 or isinstance(member.source, Path):
                continue
            numbers = {section.name: number for number, section in enumerate(elf.sections)}
            for number, table in enumerate(elf.sections):
                # A table in a group already goes with the group's function.
                if not table.name.startswith(_TABLE) or table.flags & SHF_GROUP:
                    continue
                names = (prefix + table.name.removeprefix(_TABLE) for prefix in _CODE)
                if code := next(filter(None, map(numbers.get, names)), None):
                    header = member.span[elf.tables.section_table[number * _HEADER_SIZE]]
                    order = elf.tables.byte_order
                    file.seek(header + _FLAGS_AT)
                    file.write(struct.pack(f"{order}Q", table.flags | SHF_LINK_ORDER))
                    file.seek(header + _LINK_AT)
                    file.write(struct.pack(f"{order}I", code))
