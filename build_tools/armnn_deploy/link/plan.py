"""`LinkPlan`: everything that SCons is to do, as plain data, with the reason for each choice.

Relative paths are inside the work folder, where each package is a link named after it. So no
path of the cache reaches the linker, or the map that it writes.
"""

import json
import os
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path


@dataclass(frozen=True)
class Compilation:
    source: str
    object: str
    flags: tuple[str, ...]
    include_dirs: tuple[str, ...]


@dataclass(frozen=True)
class MergedObject:
    """One object made of others, and of whole archives. A linker takes all of it or nothing."""

    path: str
    parts: tuple[str, ...]


@dataclass(frozen=True)
class Archive:
    """A new archive of objects that the plan compiles."""

    path: str
    objects: tuple[str, ...]


@dataclass(frozen=True)
class EditedArchive:
    """A copy of a package's archive, in a folder for such copies. The package is never changed."""

    path: str
    original: str
    without_members: tuple[str, ...] = ()
    weakened_symbols: str | None = None
    """A file that lists the symbols which another definition may replace."""
    ties_exception_tables: bool = False


@dataclass(frozen=True)
class Argument:
    words: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Binary:
    """Linked as NAME.debug and NAME.map, and stripped to NAME."""

    name: str
    arguments: tuple[Argument, ...]
    also_reads: tuple[str, ...] = ()
    """Inputs that the arguments do not name."""
    is_stripped: bool = True

    @property
    def words(self) -> list[str]:
        return [word for argument in self.arguments for word in argument.words]

    @property
    def files(self) -> list[str]:
        """The objects and libraries among the words that are in the work folder."""
        return [it for it in self.words if it.endswith((".o", ".a", ".so")) and it[0] not in "-/@"]


@dataclass(frozen=True)
class LinkPlan:
    compiler: str
    launcher: tuple[str, ...]
    archiver: str
    objcopy: str
    links: dict[str, str]
    """Symbolic links to make in the work folder."""
    launcher_flags: tuple[str, ...] = ()
    """What the compiler needs to make the same objects as it does without the launcher."""
    generated: dict[str, str | bytes] = field(default_factory=dict)
    """The content of each generated file."""
    compilations: tuple[Compilation, ...] = ()
    merged_objects: tuple[MergedObject, ...] = ()
    archives: tuple[Archive, ...] = ()
    edited_archives: tuple[EditedArchive, ...] = ()
    binaries: tuple[Binary, ...] = ()

    @property
    def products(self) -> list[str]:
        return [
            *(unit.object for unit in self.compilations),
            *(it.path for it in self.merged_objects),
            *(it.path for it in self.archives),
            *(it.path for it in self.edited_archives),
            *(it.name + suffix for it in self.binaries for suffix in (".debug", ".map", "")),
        ]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, default=lambda it: sha256(it).hexdigest())


def object_for(source: Path, root: Path, group: str) -> str:
    """A place for an object that stays put when other sources come and go."""
    parts = Path(os.path.relpath(source, root)).parts
    return "/".join(["obj", group, *("__" if part == ".." else part for part in parts)]) + ".o"
