"""The notes in which a program of ours speaks of itself. Stripping leaves them in place."""

import re

from armnn_deploy.elf.file import Elf

# With its final zero each owner fills whole words, so that the note's text follows at once.
RECORD_OWNER = "armnn-deploy record"
NEEDS_OWNER = "armnn-deploy needs:"
RECORD_MARK = RECORD_OWNER.encode() + b"\0"

_NAMES = re.compile(rb"([a-z0-9 ]*)\0")
_LONGEST = 256


def marked_extensions(elf: Elf) -> tuple[str, ...]:
    """Those of aarch64 without which it will not start."""
    mark = NEEDS_OWNER.encode() + b"\0"
    for at in elf.find_loaded(mark) if elf.machine == "aarch64" else ():
        if names := _NAMES.match(elf.data[at + len(mark) : at + _LONGEST]):
            return tuple(names[1].decode().split())
    return ()
