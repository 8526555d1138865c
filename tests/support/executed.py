"""Which functions a program executed, from QEMU's log of the code that it translated."""

import re
from collections import defaultdict
from functools import cache

from armnn_deploy.elf.file import Elf
from armnn_deploy.elf.tables import STT_FUNC
from armnn_deploy.libraries.pinned.owners import qualified_name


@cache
def functions_of(program):
    """By address. The linker folds identical ones, so an address has several names."""
    functions = defaultdict(list)
    for symbol in Elf.open(program.with_suffix(".debug")).symbols:
        if symbol.type == STT_FUNC:
            functions[symbol.value & ~1].append(qualified_name(symbol.name))
    return dict(functions)


def executed_functions(program, log):
    """`log` is that of `-d in_asm`. It is large, and so is removed."""
    starts = re.findall(r"^IN:.*\n0x(\w+):", log.read_text(), re.MULTILINE)
    log.unlink()
    functions = functions_of(program)
    executed = [functions[at] for at in {int(start, 16) for start in starts} if at in functions]
    assert ["main"] in executed
    return executed
