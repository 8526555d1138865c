"""A user's own Arm NN: the archives and public headers under the folders that they name."""

import filecmp
import re
from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.archive import read_members
from armnn_deploy.elf.file import map_file
from armnn_deploy.elf.object_facts import ObjectFacts
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.target.board import Board
from armnn_deploy.target.cpu_fit import how_to_fit, misfits

UNKNOWN_VERSION = "unknown"

# By name, in link order, because a root may be a whole sysroot. Each with its licence.
_COMPONENTS = {
    "armnn": ("MIT", r"lib(armnn\w*|pipeC(lient|ommon)|fmt)"),
    "arm-compute-library": ("MIT", r"libarm_compute(_core)?(-static)?"),
    "flatbuffers": ("Apache-2.0", "libflatbuffers"),
    "protobuf": ("BSD-3-Clause", "libprotobuf"),
    "boost": ("BSL-1.0", "libboost_(filesystem|log|log_setup|system|thread)"),
}


def find_own_archives(roots: Sequence[Path], board: Board) -> Libraries:
    where = ", ".join(map(str, roots))
    found = [path for root in roots for path in sorted(root.rglob("lib*.a")) if path.is_file()]
    if not any(path.name == "libarmnn.a" for path in found):
        raise InputError(
            f"there is no libarmnn.a under {where}",
            "Build Arm NN with -DBUILD_SHARED_LIBS=OFF, and name its build or install folder.",
        )
    marks = [path for root in roots for path in sorted(root.rglob("armnn/INetwork.hpp"))]
    if not marks:
        raise InputError(
            f"Arm NN's headers (armnn/INetwork.hpp) are not under {where}",
            "Name the folder include/ of its sources with a further --armnn-root.",
        )
    headers = _distinct(marks)[0].parents[1]

    packages = []
    for name, (licence, pattern) in _COMPONENTS.items():
        if archives := _distinct([path for path in found if re.fullmatch(pattern, path.stem)]):
            is_armnn = name == "armnn"
            packages.append(
                Package(
                    name=name,
                    version=_armnn_version(headers) if is_armnn else _acl_version(archives),
                    license=licence,
                    revision="",
                    package_id="",
                    folder=headers if is_armnn else archives[0].parent,
                    include_dirs=(headers,) if is_armnn else (),
                    archives=tuple(archives),
                )
            )
            _require_fit(archives, board)
    return Libraries(
        key="own",
        packages=tuple(packages),
        can_be_pruned=False,
        can_be_shared=False,
        takes_stubs=False,
        # The runner is written against the interface of 23.05.
        parses_models=any(path.name == "libarmnnTfLiteParser.a" for path in found)
        and (headers / "armnnTfLiteParser").is_dir()
        and b"OptimizerOptionsOpaque" in (headers / "armnn/INetwork.hpp").read_bytes(),
    )


def _require_fit(archives: Sequence[Path], board: Board) -> None:
    for archive in archives:
        facts = [ObjectFacts.of(it.label, it.elf()) for it in read_members(archive) if it.is_elf]
        for misfit in misfits(facts, board):
            raise InputError(f"{archive} does not fit the board. {misfit}", how_to_fit(board))


def _distinct(paths: Sequence[Path]) -> list[Path]:
    """One file of each name. A build folder and its installed copy may both be under a root."""
    by_name: dict[str, Path] = {}
    for path in paths:
        first = by_name.setdefault(path.name, path)
        if first != path and not filecmp.cmp(first, path, shallow=False):
            raise InputError(
                f"there are two different {path.name}: {first} and {path}",
                "Name narrower folders with --armnn-root, so that only one build is under them.",
            )
    return list(by_name.values())


def _armnn_version(headers: Path) -> str:
    """The headers do not name the release, only the version of its interface: 22 for 20.08."""
    file = headers / "armnn/Version.hpp"
    pattern = rb"#define ARMNN_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)"
    numbers = re.findall(pattern, file.read_bytes()) if file.exists() else []
    return b".".join(numbers).decode() or UNKNOWN_VERSION


def _acl_version(archives: Sequence[Path]) -> str:
    for archive in archives:
        if found := re.search(rb"arm_compute_version=v(\d+(\.\d+)+)", map_file(archive)):
            return found[1].decode()
    return UNKNOWN_VERSION
