"""The cure for large static programs on aarch64, which would crash before `main`.

Debian 12's glibc is built with -fpie, so its code reaches only the first 32 KiB of the GOT. Arm NN
and TFLite fill more than that, and lld cuts the offsets short without a word. But it orders the
entries as it first meets their symbols, so an object that only names glibc's ones goes first.
"""

from functools import cache
from pathlib import Path

from armnn_deploy.base.templates import render
from armnn_deploy.elf.archive import is_archive, read_members
from armnn_deploy.elf.file import map_file
from armnn_deploy.target.target import Target

NEAR_GOT = "generated/near_got.cpp"
R_AARCH64_LD64_GOTPAGE_LO15 = 313


def near_got(target: Target) -> str:
    # Where glibc has a libmvec, libm.a is a script that names the archive by its version.
    names = ("c", "m", f"m-{target.libc_version}", "pthread")
    paths = (target.library(f"lib{name}.a") for name in names)
    archives = (path for path in paths if path.is_file() and is_archive(map_file(path)))
    return render("near_got.cpp.j2", names=sorted(set().union(*map(_wanted_near, archives))))


@cache
def _wanted_near(archive: Path) -> set[str]:
    return {
        elf.symbols[relocation.symbol].name
        for elf in (member.elf() for member in read_members(archive))
        for _, relocations in elf.relocations()
        for relocation in relocations
        if relocation.type == R_AARCH64_LD64_GOTPAGE_LO15
    }
