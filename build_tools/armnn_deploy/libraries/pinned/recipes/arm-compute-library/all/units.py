"""An SConscript that compiles ACL's sources without parsing the same headers for each small file.

The code around the kernels is compiled in a few large units. Kernels share a precompiled header
instead. In a large unit GCC inlines them differently, which made the 8-bit GEMM a fifth slower; and
a table of kernels that is filled at start-up could no longer be left out with its operator.
"""

import itertools
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from SCons.Script import Dir, Import, Literal, Return

Import("env", "sources")
env, sources = globals()["env"], globals()["sources"]

ROOT = Path(Dir("#").abspath)
FILES_PER_UNIT = 24

# The C and experimental interfaces, which Arm NN does not call.
UNUSED = re.compile(r"src/c/|/experimental/")
AARCH64_ONLY = re.compile(r"/a64_|/arm_conv/")
# Imported code that uses none of the precompiled headers.
ASSEMBLY = re.compile(r"/arm_gemm/|/arm_conv/|/convolution/")
# These are empty before Armv8.2, so they can share a unit.
HALF_PRECISION = re.compile(r"src/cpu/kernels/.*fp16\.cpp")
# Code that runs once for each layer, or once for each inference.
OUTSIDE_THE_LOOPS = re.compile(r"/functions/|/operators/|src/common/")
# Names that several files define privately.
PRIVATE_NAMES = re.compile(
    r"\b(get_gemmlowp_output_stage_info|init_assembly_metadata|validate_arguments)\b"
)
# Files that clash in other ways.
LONERS = re.compile(r"NEGEMMConv2d|NEPReluLayer|NEConvolutionLayer")
# Makes names such as NESlice ambiguous in whatever follows it.
USING_EXPERIMENTAL = "using namespace arm_compute::experimental;"


@cache
def text_of(source: str) -> str:
    return (ROOT / source).read_text(encoding="utf-8")


def stays_apart(source: str) -> bool:
    is_kernel = "/kernels/" in source and not HALF_PRECISION.match(source)
    return is_kernel or bool(LONERS.search(source))


def unit_text(members: list[str]) -> str:
    lines = []
    for number, member in enumerate(members):
        private = sorted(set(PRIVATE_NAMES.findall(text_of(member))))
        lines += [f"#define {name} {name}_{number}" for name in private]
        lines += [f'#include "{member}"']
        lines += [f"#undef {name}" for name in private]
    return "\n".join(lines) + "\n"


def write_units(wanted: list[str]) -> list[str]:
    """The files to compile: a unit for each few neighbours, and the files that stay apart."""
    units, neighbours = [], defaultdict(list)
    for source in wanted:
        if stays_apart(source):
            units.append(source)
        else:
            depth = 4 if "/functions/" in source else 3
            neighbours[Path(*Path(source).parent.parts[:depth])].append(source)
    for folder, members in neighbours.items():
        members.sort(key=lambda member: USING_EXPERIMENTAL in text_of(member))
        for start in range(0, len(members), FILES_PER_UNIT):
            unit = folder / f"unit_{'_'.join(folder.parts[1:])}_{start // FILES_PER_UNIT}.cpp"
            (ROOT / unit).write_text(unit_text(members[start : start + FILES_PER_UNIT]))
            units.append(str(unit))
    return units


def use_compiler(settings: dict[str, list[str]]) -> None:
    """Run the profile's tools without a shell, so that spaces and quotes stay as they are."""
    words = {key: list(map(Literal, value)) for key, value in settings.items()}
    env.Replace(
        CXX=[*words["launcher"], *words["compiler"]],
        AR=words["archiver"],
        ARFLAGS="rcsD",
        RANLIBCOM="",
        CXXFLAGS=[*(flag for flag in env["CXXFLAGS"] if flag != "-O3"), *words["flags"]],
        ESCAPE=str,
        SPAWN=lambda _shell, _escape, _name, command, variables: subprocess.call(
            command, env=variables
        ),
    )


def member_names(units: list[str]) -> list[str]:
    """Unique, because `ar` can remove a member only by its name."""
    counts = Counter(Path(unit).name for unit in units)
    return [
        Path(unit).name if counts[Path(unit).name] == 1 else "_".join(Path(unit).parts[2:])
        for unit in units
    ]


tools = json.loads((ROOT / "compiler.json").read_text())
use_compiler(tools)
units = write_units(
    [
        source
        for source in sorted(set(sources))
        if not UNUSED.search(source) and (env["estate"] == "64" or not AARCH64_ONLY.search(source))
    ]
)

header = env.Command(
    "#precompiled.h.gch",
    "#precompiled.h",
    "$CXX -x c++-header -o $TARGET $CXXFLAGS -O3 $_CCCOMCOM $SOURCE",
)
objects = []
for unit, name in zip(units, member_names(units), strict=True):
    flags = [*env["CXXFLAGS"], "-Os" if OUTSIDE_THE_LOOPS.search(unit) else "-O3"]
    uses_header = "/kernels/" in unit and not ASSEMBLY.search(unit)
    if uses_header:
        flags += ["-include", "precompiled.h"]
    objects += env.Object(f"#build/objects/{name}.o", f"#{unit}", CXXFLAGS=flags)
    # ccache refuses a precompiled header and distcc cannot send one; both do well with its text.
    if uses_header and not tools["launcher"]:
        env.Depends(objects[-1], header)

# Progress in Ninja's form, so that one reader serves every recipe.
done = itertools.count(1)
total = len(units) + (2 if tools["launcher"] else 3)
env["PRINT_CMD_LINE_FUNC"] = lambda _line, targets, _sources, _env: sys.stdout.write(
    f"[{next(done)}/{total}] {targets[0]}\n"
)

Return("objects")
