"""The one place where a board, a project and options become a `Target` and its `Libraries`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.libraries import lock_file
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.required.required_packages import Pins, RequiredPackages
from armnn_deploy.target.backends import Backend
from armnn_deploy.target.board import Board
from armnn_deploy.target.project import Project
from armnn_deploy.target.target import Target, probe_target
from armnn_deploy.target.tools import compiler_launcher, require_tools, tools_for


@dataclass(frozen=True)
class Environment:
    """Each value is made when it is first needed, so bad input is refused before any long build."""

    board: Board
    project: Project | None = None
    armnn_roots: tuple[Path, ...] = ()
    """In place of the project's."""
    source_folders: tuple[Path, ...] = ()
    install_tools: bool = False
    locked: bool = False

    @cached_property
    def target(self) -> Target:
        launcher = compiler_launcher(self.project.launcher() if self.project else ())
        require_tools(tools_for(self.board), install=self.install_tools)
        return probe_target(self.board, launcher)

    @cached_property
    def libraries(self) -> Libraries:
        # Imported late: a repeated build needs neither, and must be quick.
        from armnn_deploy.libraries.library_cache import LibraryCache
        from armnn_deploy.libraries.own_archives import find_own_archives

        if self.roots:
            return find_own_archives(self.roots, self.board)
        return LibraryCache().provide(self.target, self.source_folders)

    @cached_property
    def libraries_with_interpreter(self) -> Libraries:
        """For a model that Arm NN cannot run alone. The first use builds TFLite's interpreter."""
        from armnn_deploy.libraries.library_cache import LibraryCache

        libraries, cache = self.libraries, LibraryCache().interpreter
        return libraries.joined_with(cache.provide(self.target, self.source_folders))

    @cached_property
    def required(self) -> RequiredPackages:
        """The packages of the project's `requires`. The first use builds them."""
        if not (self.project and self.project.settings.requires):
            return RequiredPackages()
        from armnn_deploy.libraries.required.package_cache import PackageCache

        options = {"strictly": self.locked, "install_tools": self.install_tools}
        return PackageCache().provide(self.project, self.target, self.pinned_packages(), **options)

    def pinned_packages(self) -> Pins:
        project = self.project
        return lock_file.pinned_packages(project.root, self.board.name) if project else Pins()

    def pin_packages(self) -> None:
        """Only once they are built, so that a recipe which fails is not pinned."""
        if self.project:
            pins = self.required.pins
            lock_file.pin_packages(self.project.root, self.board.name, pins, strictly=self.locked)

    def further_backends(self, names: Sequence[str]) -> list[Backend]:
        """Those that the libraries may turn out to have, beside CpuAcc and CpuRef."""
        return list(map(Backend, names)) if self.roots else []

    def hold_to_lock(self) -> None:
        """For commands whose results ship."""
        if self.project:
            lock_file.hold(self.project.root, self.target, strictly=self.locked)
        elif self.locked:
            raise InputError("--locked needs a project, whose lock file it holds the build to")

    @cached_property
    def roots(self) -> tuple[Path, ...]:
        return self.armnn_roots or (self.project.armnn_roots(self.board) if self.project else ())
