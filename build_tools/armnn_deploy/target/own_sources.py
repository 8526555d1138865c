"""Source folders of the user's own, which take the place of the pinned Arm NN and ACL."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import sha256_of
from armnn_deploy.target.board import Board

# For each key of a board file: the recipe, and a file that every release of it has.
_KEYS = {
    "armnn_source": ("armnn", "include/armnn/ArmNN.hpp"),
    "acl_source": ("arm-compute-library", "arm_compute/core/Types.h"),
}


@dataclass(frozen=True)
class OwnSource:
    recipe: str
    folder: Path
    version: str
    """Named after the content, so that every edit makes another Conan package."""


def own_sources(board: Board) -> tuple[OwnSource, ...]:
    found = []
    for key, (recipe, landmark) in _KEYS.items():
        if folder := getattr(board, key):
            if not (folder / landmark).is_file():
                raise InputError(
                    f"{folder} is not the source folder of {recipe}: it has no {landmark}",
                    f"Check {key} in the board file.",
                )
            found.append(OwnSource(recipe, folder, f"own-{_digest(folder)[:12]}"))
    return tuple(found)


def source_files(folder: Path) -> Iterator[Path]:
    """In a fixed order and relative to `folder`, without Git's files and earlier builds."""
    for name, folders, files in os.walk(folder):
        here = Path(name).relative_to(folder)
        folders[:] = sorted(each for each in folders if not _is_left_out(folder, here / each))
        for file in sorted(files):
            if file != ".git" and (folder / here / file).is_file():
                yield here / file


def _is_left_out(root: Path, folder: Path) -> bool:
    is_build = folder == Path("build") or (root / folder / "CMakeCache.txt").exists()
    return is_build or folder.name in (".git", "__pycache__")


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in source_files(folder):
        digest.update(os.fsencode(f"{file}\0{sha256_of(folder / file)}\0"))
    return digest.hexdigest()
