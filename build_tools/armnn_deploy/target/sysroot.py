"""Making a compiler take its C library from the board's sysroot.

Debian's cross compilers look among their own headers and libraries first, whatever `--sysroot`
says, and so would build against their own glibc without a word.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base import process

_MARK = "features.h"
"""Every C library has this header."""


def flags_for_sysroot(compiler: Path, flags: Sequence[str], sysroot: Path | None) -> list[str]:
    """None if the compiler obeys, or if the sysroot has no C library to build against."""
    if not sysroot:
        return []

    def ask(*question: str) -> process.Outcome:
        return process.run([compiler, *flags, *question], env={"LC_ALL": "C"})

    said = ask("-xc++", "-E", "-v", "/dev/null").stderr.partition("search starts here:")[2]
    searched = [Path(it).resolve() for it in re.findall(r"^ (/.*)", said.split("\nEnd")[0], re.M)]
    root = sysroot.resolve()
    with_libc = [folder for folder in searched if (folder / _MARK).is_file()]
    intruders = [folder for folder in with_libc if not folder.is_relative_to(root)]
    if with_libc == intruders or with_libc[0] not in intruders:
        return []

    multiarch = ask("-print-multiarch").stdout.strip()
    places = (
        sysroot / it / name for name in (multiarch, "") for it in ("usr/lib", "usr/lib64", "lib")
    )
    # The compiler's libstdc++ stays, as its headers do.
    libraries = [Path(ask("-print-libgcc-file-name").stdout.strip()).parent, *places]
    return [
        "-nostdinc",
        *(f"-isystem{folder}" for folder in searched if folder not in intruders),
        *(f"-B{folder}/" for folder in dict.fromkeys(libraries) if folder.is_dir()),
    ]
