"""An SConscript that compiles ACL's sources in few, large translation units.

Most of a stock build goes into parsing the same headers for each small file. Here files are
compiled together, and those that must stay apart share a precompiled header.
"""

import itertools
import json
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from SCons.Script import Dir, Import, Return

Import("env", "sources")
env, sources = globals()["env"], globals()["sources"]

ROOT = Path(Dir("#").abspath)
FILES_PER_UNIT = 24

# The C and experimental interfaces, which Arm NN does not call.
UNUSED = re.compile(r"src/c/|/experimental/")
AARCH64_ONLY = re.compile(r"/a64_|/arm_conv/")
# Imported code with conventions of its own, under which files clash.
ASSEMBLY = re.compile(r"/arm_gemm/|/arm_conv/|/convolution/")
# A table that is filled at start-up keeps all its kernels in a program. In an object of its own
# it can be left out with the operator that reads it.
KERNEL_TABLE = re.compile(r"^\w.* \w*kernels\w*(\[\])? = \{", re.MULTILINE)
# Names that several files define privately.
PRIVATE_NAMES = re.compile(
    r"\b(default_mws_\w+|get_gemmlowp_output_stage_info|init_assembly_metadata"
    r"|validate_and_configure_window|validate_arguments(?:_static)?)\b"
)
# Files that clash in other ways.
LONERS = re.compile(
    r"NEGEMMConv2d|NEPReluLayer|NEConvolutionLayer|NELogicalKernel|ContributionOutputStageKernel"
    r"|Int32ScaleKernel|batchnormalization/|floor/"
)
# Makes names such as NESlice ambiguous in whatever follows it.
USING_EXPERIMENTAL = "using namespace arm_compute::experimental;"


def optimisation(source: str) -> str:
    """Only kernels are worth the bytes that -O3 costs."""
    return "-O3" if "/kernels/" in source else "-Os"


def group_of(source: str) -> Path:
    before, kernels, _ = source.partition("/kernels/")
    return Path(before + kernels) if kernels else Path(*Path(source).parent.parts[:3])


@cache
def text_of(source: str) -> str:
    return (ROOT / source).read_text(encoding="utf-8")


def stays_apart(source: str) -> bool:
    return bool(
        ASSEMBLY.search(source) or LONERS.search(source) or KERNEL_TABLE.search(text_of(source))
    )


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
            neighbours[group_of(source)].append(source)
    for folder, members in neighbours.items():
        members.sort(key=lambda member: USING_EXPERIMENTAL in text_of(member))
        for start in range(0, len(members), FILES_PER_UNIT):
            unit = folder / f"unit_{'_'.join(folder.parts[1:])}_{start // FILES_PER_UNIT}.cpp"
            (ROOT / unit).write_text(unit_text(members[start : start + FILES_PER_UNIT]))
            units.append(str(unit))
    return units


def use_compiler(settings: dict[str, list[str]]) -> None:
    """Run the profile's tools without a shell, so that spaces and quotes stay as they are."""
    words = {key: [word.replace("$", "$$") for word in value] for key, value in settings.items()}
    env.Replace(
        CXX=words["compiler"],
        AR=words["archiver"],
        ARFLAGS="rcsD",
        RANLIBCOM="",
        CXXFLAGS=[*(flag for flag in env["CXXFLAGS"] if flag != "-O3"), *words["flags"]],
        ESCAPE=str,
        SPAWN=lambda _shell, _escape, _name, command, variables: subprocess.call(
            command, env=variables
        ),
    )


use_compiler(json.loads((ROOT / "compiler.json").read_text()))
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
for unit in units:
    flags = [*env["CXXFLAGS"], optimisation(unit)]
    uses_header = optimisation(unit) == "-O3" and not ASSEMBLY.search(unit)
    if uses_header:
        flags += ["-include", "precompiled.h"]
    objects += env.Object(f"#build/{unit}.o", f"#{unit}", CXXFLAGS=flags)
    if uses_header:
        env.Depends(objects[-1], header)

# Progress in Ninja's form, so that one reader serves every recipe.
done = itertools.count(1)
env["PRINT_CMD_LINE_FUNC"] = lambda _line, targets, _sources, _env: sys.stdout.write(
    f"[{next(done)}/{len(units) + 3}] {targets[0]}\n"
)

Return("objects")
