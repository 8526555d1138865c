"""A user's own Arm NN: the archives and public headers under the folders that they name."""

import filecmp
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.elf.file import map_file
from armnn_deploy.libraries.libraries import Libraries, Package

UNKNOWN_VERSION = "unknown"

# By name, in link order, because a root may be a whole sysroot. Each with its licence.
_COMPONENTS = {
    "armnn": ("MIT", r"lib(armnn\w*|pipeC(lient|ommon)|fmt)"),
    "arm-compute-library": ("MIT", r"libarm_compute(_core)?(-static)?"),
    "flatbuffers": ("Apache-2.0", "libflatbuffers"),
    "protobuf": ("BSD-3-Clause", "libprotobuf"),
    "boost": ("BSL-1.0", "libboost_(filesystem|log|log_setup|system|thread)"),
}


@dataclass(frozen=True)
class OwnArmnn:
    libraries: Libraries
    headers: Path

    @property
    def suits_the_runner(self) -> bool:
        """armnn-run needs the TFLite parser, and the interface of Arm NN 23.05 or later."""
        return (
            any(path.name == "libarmnnTfLiteParser.a" for path in self.libraries.archives)
            and (self.headers / "armnnTfLiteParser").is_dir()
            and b"OptimizerOptionsOpaque" in (self.headers / "armnn/INetwork.hpp").read_bytes()
        )


def find_own_armnn(roots: Sequence[Path]) -> OwnArmnn:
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
    return OwnArmnn(Libraries(key="own", packages=tuple(packages)), headers)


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
