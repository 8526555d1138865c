"""Toolchains that are laid out as other people's are, made of Debian's real parts."""

import shutil
from pathlib import Path

from support.binaries import call, installed

TRIPLE = "arm-linux-gnueabihf"
CROSS_ROOT = Path("/usr", TRIPLE)
STATIC_LIBRARIES = ("libc.a", "libm.a", "libstdc++.a")


def _linked_copy(source, copy, without=()):
    copy.mkdir(parents=True)
    for path in source.iterdir():
        if path.name not in without:
            (copy / path.name).symlink_to(path.resolve())


def sdk_compiler(folder, without=STATIC_LIBRARIES):
    """Debian's `g++`, moved. Like an older stock Yocto SDK it lacks files, and has a `real-ld`."""
    original = Path(installed(f"{TRIPLE}-g++"))
    asked = ("-print-libgcc-file-name", "-print-prog-name=cc1plus")
    own = {Path(call(original, question).strip()).resolve().parent for question in asked}
    for source in (*own, *(CROSS_ROOT / name for name in ("bin", "include", "lib"))):
        _linked_copy(source, folder / source.relative_to("/"), without)
    for programs in own:
        (folder / programs.relative_to("/") / "real-ld").symlink_to(installed(f"{TRIPLE}-ld.bfd"))
    (folder / "usr/bin").mkdir()
    return Path(shutil.copy(original, folder / "usr/bin" / original.name))


def sysroot_of(cross_root, folder):
    """The C library under a cross compiler's folder, as a board's root has it."""
    _linked_copy(cross_root / "lib", folder / "usr/lib")
    shutil.copytree(cross_root / "include", folder / "usr/include", ignore=lambda *_: ["c++"])
    (folder / "lib").symlink_to("usr/lib")
    return folder
