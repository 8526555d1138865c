"""The first step of every build: the tools are there, and they are the pinned ones."""

from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.logged import compiler_launcher, default_to_launcher
from armnn_deploy.build.request import BuildRequest
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.libraries.lock_file import FILE_NAME, Lock, hold_to_lock
from armnn_deploy.target.board import Board
from armnn_deploy.target.project import Project
from armnn_deploy.target.target import Toolchain, probe_toolchain
from armnn_deploy.target.tools import compiler_for, require_tools, tools_for


def toolchain_to_build_with(request: BuildRequest) -> Toolchain:
    project, choices = request.project, request.libraries
    if choices.locked and not project:
        raise InputError("--locked needs a project, whose lock file it holds the build to")
    if project:
        default_to_launcher(project.settings.launcher, project.root)
    compiler_launcher()  # refuses one that is not there
    require_tools(tools_for(request.board), install=choices.install_tools)
    toolchain = probe_toolchain(request.board)
    if project:
        now = Lock.of(LibraryCache().recipes, [toolchain])
        hold_to_lock(project.root / FILE_NAME, now, strictly=choices.locked)
    return toolchain


def toolchain_of(board: Board) -> Toolchain:
    """For a command that builds nothing, and so needs only the compiler."""
    require_tools([compiler_for(board)])
    return probe_toolchain(board)


def renew_lock(project: Project, boards: Sequence[Board]) -> Path:
    """Other boards keep their pins, unless the file can no longer be read."""
    path = project.root / FILE_NAME
    now = Lock.of(LibraryCache().recipes, list(map(toolchain_of, boards)))
    try:
        others = Lock.read(path).boards
    except InputError:
        others = {}
    now.model_copy(update={"boards": others | now.boards}).write(path)
    return path
