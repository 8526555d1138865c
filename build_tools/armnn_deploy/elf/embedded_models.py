"""The TFLite files that a program carries, and the table of kernels that it has for them."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from flatbuffers import number_types
from flatbuffers.table import Table

from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.image import IMPORTS, Image
from armnn_deploy.elf.tables import SHF_ALLOC, Symbol

EMBEDDED_MODELS = "[embedded models]"
"""What stands for their library in `size` and `why`."""
FOR_INTERPRETER = b"armnn-deploy: for TFLite's interpreter"
"""The description of a model that Arm NN cannot run alone."""
KERNEL_TABLE_MARK = b"armnn-deploy kernels 1".ljust(24, b"\0")

_IDENTIFIER, _IDENTIFIER_AT = b"TFL3", 4
_SMALLEST_MODEL = 32
_CUSTOM = 32
_LONGEST_NAME = 4096
# Where the vtables of the schema's Model and OperatorCode list their fields.
_OPERATOR_CODES, _DESCRIPTION = 6, 10
_SHORT_CODE, _CUSTOM_NAME, _CODE = 4, 6, 10


class OperatorCode(NamedTuple):
    number: int
    custom_name: str | None = None


def model_symbols(elf: Elf, symbols: Sequence[Symbol]) -> set[str]:
    """The names of the variables that are TFLite files, of any kind."""
    addresses = {
        section.address + found - section.offset - _IDENTIFIER_AT
        for found in elf.find_loaded(_IDENTIFIER)
        for section in elf.sections
        if section.flags & SHF_ALLOC and 0 <= found - section.offset < section.file_size
    }
    return {s.name for s in symbols if s.value in addresses and s.size > _SMALLEST_MODEL}


def models_for_interpreter(elf: Elf) -> Iterator[frozenset[OperatorCode]]:
    """The operator codes of each. A model that is nested in an operator is a plain one."""
    for found in elf.find_loaded(_IDENTIFIER):
        # Bytes that are no model lead outside the file, or to a place below zero.
        with suppress(struct.error, TypeError):
            start = found - _IDENTIFIER_AT
            model = Table(elf.data, Table(elf.data, 0).Indirect(start))
            if _text(model, _DESCRIPTION) == FOR_INTERPRETER:
                yield frozenset(map(_operator_code, _tables(model, _OPERATOR_CODES)))


def _text(table: Table, field: int) -> bytes:
    if not (offset := table.Offset(field)):
        return b""
    start, length = table.Vector(offset), table.VectorLen(offset)
    return bytes(table.Bytes[start : start + min(length, _LONGEST_NAME)])


def _tables(table: Table, field: int) -> Iterator[Table]:
    if offset := table.Offset(field):
        for index in range(table.VectorLen(offset)):
            yield Table(table.Bytes, table.Indirect(table.Vector(offset) + 4 * index))


def _operator_code(table: Table) -> OperatorCode:
    # Old files have only the short field, in which new ones put 127 for any later operator.
    number = max(
        table.GetSlot(_SHORT_CODE, 0, number_types.Int8Flags),
        table.GetSlot(_CODE, 0, number_types.Int32Flags),
    )
    return _named(number, _text(table, _CUSTOM_NAME))


def _named(number: int, name: bytes) -> OperatorCode:
    return OperatorCode(
        number, name.decode(errors="backslashreplace") if number == _CUSTOM else None
    )


def kernel_tables(image: Image) -> Iterator[frozenset[OperatorCode]]:
    """After the mark come a count and a pointer, to rows of a code, a name and a function."""
    word = image.word_size
    for mark in image.find(KERNEL_TABLE_MARK):
        fields = mark + len(KERNEL_TABLE_MARK)
        count, first = _int32(image, fields), image.word(fields + word)
        size = count * 3 * word
        if count >= 0 and len(image.read(first, size)) == size:
            rows = range(first, first + size, 3 * word)
            yield frozenset(_kernel(image, row) for row in rows if _has_function(image, row))


def _has_function(image: Image, row: int) -> bool:
    function = image.word(row + 2 * image.word_size)
    return image.is_code(function) or function in IMPORTS


def _kernel(image: Image, row: int) -> OperatorCode:
    name = image.read(image.word(row + image.word_size), _LONGEST_NAME).partition(b"\0")[0]
    return _named(_int32(image, row), name)


def _int32(image: Image, address: int) -> int:
    return int.from_bytes(image.read(address, 4), "little", signed=True)
