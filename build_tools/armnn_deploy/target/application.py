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
    tests: tuple[tuple[str, ...], ...] = ()
    """Argument lists, with each of which it must succeed when it is run from `root`."""
    c_flags: tuple[str, ...] = ()
    cxx_flags: tuple[str, ...] = ()
    """Like `c_flags`, what its required packages ask for."""
    package_links: tuple[tuple[str, Path], ...] = ()
    """The links to those packages that `link_arguments` lead through."""

    def test_arguments(self, models: Path) -> list[list[str]]:
        return [[word.replace("{models}", str(models)) for word in test] for test in self.tests]

    def for_debugging(self) -> "Application":
        """The last of two flags counts, so a debugger finds the sources where they are."""
        flags = ("-O0", "-g3", f"-fdebug-prefix-map={self.root}={self.root}")
        return replace(self, flags=(*self.flags, *flags))


def bundled_runner() -> Application:
    sources = tuple(sorted((DATA / "runtime").glob("*.cpp")))
    return Application("armnn-run", DATA, sources, flags=("-Os", "-Wall", "-Wextra"))


def bundled_probe() -> Application:
    """As much of the runner as compiles against any release: --list-backends and --self-test."""
    return replace(bundled_runner(), sources=(DATA / "runtime" / "probe" / "probe.cpp",))
