"""The compiler of a sourced Yocto SDK, whose `$CXX` holds flags and the sysroot too."""

import os
import shlex
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from armnn_deploy.base.errors import InputError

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
    try:
        words = shlex.split(os.environ.get("CXX", ""))
    except ValueError as error:
        raise InputError(f"$CXX is not a command: {error}", hint) from error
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
