"""What `build` is asked for, and what it answers."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from armnn_deploy.base.findings import Finding, has_errors
from armnn_deploy.link.choices import LinkChoices
from armnn_deploy.target.application import Application, bundled_runner
from armnn_deploy.target.board import Board
from armnn_deploy.target.project import Project


@dataclass(frozen=True)
class ModelChoices:
    files: tuple[Path, ...] = ()
    input_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    prune: bool = True
    keep_operators: tuple[str, ...] = ()
    embed: bool = False
    allow_failing: bool = False


@dataclass(frozen=True)
class LibraryChoices:
    """Where Arm NN and the tools come from."""

    source_folders: tuple[Path, ...] = ()
    install_tools: bool = False
    locked: bool = False
    armnn_roots: tuple[Path, ...] = ()


@dataclass(frozen=True)
class BuildRequest:
    board: Board
    out: Path
    choices: LinkChoices = field(default_factory=LinkChoices)
    backends_named: bool = False
    models: ModelChoices = field(default_factory=ModelChoices)
    libraries: LibraryChoices = field(default_factory=LibraryChoices)
    project: Project | None = None
    application: Application | None = None
    """The project's, for this board. Without one, the bundled runner is the program."""
    max_size: int | None = None
    package: bool = False

    @property
    def name(self) -> str:
        return (self.application or bundled_runner()).name


class BuildResult(BaseModel, frozen=True):
    program: Path
    size: int
    libraries: dict[str, int]
    """The size of each shared library beside the program."""
    backends: dict[str, str]
    models: dict[str, str]
    """The verdict on each."""
    files_to_ship: tuple[Path, ...]
    kept: tuple[str, ...]
    savings: dict[str, int]
    """The bytes that each step of pruning took off."""
    emulator: str
    proofs: tuple[str, ...]
    """What was run, and held."""
    findings: tuple[Finding, ...]
    package: Path | None = None
    up_to_date: bool = False

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)
