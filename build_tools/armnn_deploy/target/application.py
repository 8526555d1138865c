"""A program to build: the bundled runner, or a user's own."""

from dataclasses import dataclass, replace
from pathlib import Path

from armnn_deploy.base.locations import DATA

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c")


@dataclass(frozen=True)
class Application:
    name: str
    root: Path
    """The folder that must not show in the program's bytes."""
    sources: tuple[Path, ...]
    include_dirs: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()
    link_arguments: tuple[str, ...] = ()


def bundled_runner() -> Application:
    sources = tuple(sorted((DATA / "runtime").glob("*.cpp")))
    return Application("armnn-run", DATA, sources, flags=("-Os", "-Wall", "-Wextra"))


def bundled_probe() -> Application:
    """As much of the runner as compiles against any release: --list-backends and --self-test."""
    return replace(bundled_runner(), sources=(DATA / "runtime" / "probe" / "probe.cpp",))
