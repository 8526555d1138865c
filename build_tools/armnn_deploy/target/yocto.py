"""The compiler of a sourced Yocto SDK, whose `$CXX` holds flags and the sysroot too."""

import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.process import words_of

FROM_ENVIRONMENT = ("$CXX", "${CXX}")

# The board file says these. An SDK's -mcpu would conflict with the -march that ACL adds.
_CPU_FLAGS = ("-march", "-marm", "-mcpu", "-mfloat-abi", "-mfpu", "-mthumb", "-mtune")


@dataclass(frozen=True)
class Sdk:
    compiler: str
    sysroot: Path | None
    float_abi: str | None
    flags: tuple[str, ...]


def sourced_sdk(board_file: Path) -> Sdk:
    hint = "Source the SDK's environment-setup script in this shell first."
    words = words_of(os.environ.get("CXX", ""), "$CXX", hint)
    programs = list(takewhile(lambda word: not word.startswith("-"), words))
    if not programs:
        raise InputError(f"{board_file} takes its compiler from $CXX, which names none", hint)

    rest = iter(words[len(programs) :])
    flags = [f"{word}={next(rest, '')}" if word == "--sysroot" else word for word in rest]
    values = dict(flag.partition("=")[::2] for flag in flags)
    return Sdk(
        compiler=programs[-1],  # any before it is a launcher, such as ccache
        sysroot=Path(values["--sysroot"]).absolute() if "--sysroot" in values else None,
        float_abi=values.get("-mfloat-abi"),
        flags=tuple(f for f in flags if f.partition("=")[0] not in (*_CPU_FLAGS, "--sysroot")),
    )
