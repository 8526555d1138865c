"""Conan, run as a subprocess in a home of our own."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from armnn_deploy.base import process
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.logged import run_logged
from armnn_deploy.libraries.recipes import Recipe

REMOTE = "team"
"""The name of the one remote, while `cache push` or `cache pull` runs."""

Node = dict[str, Any]
"""A package, as Conan's JSON graph describes it."""


@dataclass(frozen=True)
class Conan:
    """Conan's cache is not safe for two processes: hold the lock of the cache around every use."""

    home: Path

    def set_up(self, profile: str = "", machine: str = "[settings]\nos=Linux\n") -> None:
        files = {
            "global.conf": "core:non_interactive=True\n"
            'core.sources:download_cache={{ os.path.join(conan_home_folder, "downloads") }}\n',
            "remotes.json": '{"remotes": []}',
            # Any release, also one that is newer than Conan.
            "settings_user.yml": "compiler: {gcc: {version: [ANY]}, clang: {version: [ANY]}}\n",
            "profiles/board": profile,
            "profiles/machine": machine,
        }
        for name, content in files.items():
            write_atomically(self.home / name, content)

    def offer_source(self, sha256: str, archive: Path) -> None:
        """Let a recipe's `get()` find its archive without downloading it."""
        link = self.home / "downloads" / "s" / sha256
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(archive)

    def export(self, recipe: Recipe) -> None:
        self.run("export", recipe.folder, "--version", recipe.version)

    def missing_in_order(self, conanfile: Path) -> list[str]:
        """The references of the packages that have yet to be built, dependencies first."""
        options = ("--order-by=configuration", "--build=missing", "--no-remote", *self._PROFILES)
        levels = self._query("graph", "build-order", conanfile, *options)["order"]
        return [item["ref"] for level in levels for item in level if item["binary"] == "Build"]

    def build(self, reference: str, label: str, log: Path) -> None:
        install = ["install", f"--requires={reference}", "--build=missing", "--no-remote"]
        self._run_logged([*install, *self._INSTALL], label, log)

    def installed(self, conanfile: Path, *, remote: bool = False) -> list[Node]:
        """The packages that `conanfile` needs, each before those that it needs itself."""
        origin = f"--remote={REMOTE}" if remote else "--no-remote"
        nodes = self._query("install", conanfile, origin, *self._INSTALL)["graph"]["nodes"]
        return [nodes[number] for number in nodes["0"]["dependencies"]]

    def graph(self, *arguments: str) -> None:
        """Resolve a graph, and build nothing."""
        self.run("graph", "info", *arguments, *self._PROFILES)

    def install(self, arguments: Sequence[str], label: str, log: Path | None) -> dict[str, Node]:
        """Returns the whole graph. A `log` is for a call that may build."""
        install = ["install", *arguments, *self._INSTALL, "--format=json", "--out-file=graph.json"]
        if log:
            self._run_logged(install, label, log)
        else:
            self.run(*install)
        return dict(json.loads((self.home / "graph.json").read_bytes())["graph"]["nodes"])

    def package_list(
        self, wanted: Collection[tuple[str, str]], recipes: Collection[str] = ()
    ) -> str:
        """Conan's list of the binaries with these recipe revisions and package ids, as JSON.

        It also has the `recipes`, each a NAME/VERSION#REVISION, even without a binary.
        """
        chosen: dict[str, Any] = {}
        here = self._query("list", "*#*:*#latest")["Local Cache"]
        for reference, recipe in here.items():
            for revision, entry in recipe["revisions"].items():
                packages = {k: v for k, v in entry["packages"].items() if (revision, k) in wanted}
                if packages or f"{reference}#{revision}" in recipes:
                    revisions = chosen.setdefault(reference, {"revisions": {}})["revisions"]
                    revisions[revision] = {**entry, "packages": packages}
        return json.dumps({"Local Cache": chosen})

    def restore(self, file: Path) -> set[str]:
        """Unpack what `conan cache save` wrote. Returns the names of its packages."""
        references = self._query("cache", "restore", file.absolute())["Local Cache"]
        return {reference.partition("/")[0] for reference in references}

    def clean(self) -> None:
        """Drop unpacked sources and build folders, also those of interrupted builds."""
        self.run("cache", "clean", "*", "--source", "--build", "--temp")

    def run(self, *arguments: str | Path) -> str:
        outcome = process.run(self._command(arguments), cwd=self._fenced(), env=self._environment)
        return outcome.require().stdout

    _PROFILES = ("--profile:host=board", "--profile:build=machine")
    _INSTALL = (*_PROFILES, "--output-folder=generated")

    def _query(self, *arguments: str | Path) -> Any:
        return json.loads(self.run(*arguments, "--format=json"))

    def _run_logged(self, arguments: Sequence[str | Path], label: str, log: Path) -> None:
        run_logged(label, self._command(arguments), log, cwd=self._fenced(), env=self._environment)

    def _fenced(self) -> Path:
        """The folder to run in. Conan obeys the nearest of certain files in it, or above it."""
        # A .conanrc beats CONAN_HOME, unless it names no home.
        fences = [".conanrc"]
        # A workspace's packages would stand in for ours. An empty one adds to each message of
        # Conan's, so it is there only where it is needed.
        above = self.home.resolve().parents
        if any((it / f"conanws.{kind}").is_file() for it in above for kind in ("yml", "py")):
            fences.append("conanws.yml")
        for name in fences:
            write_atomically(self.home / name, "# Ends Conan's search of the folders above.\n")
        return self.home

    def _command(self, arguments: Sequence[str | Path]) -> process.Command:
        return [*process.python_tool("conans.conan"), *arguments]

    @property
    def _environment(self) -> dict[str, str]:
        # A user's own flags would change the libraries without changing their package id.
        unset = dict.fromkeys(("CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "SCONSFLAGS"), "")
        return {**unset, "CONAN_HOME": str(self.home), "NINJA_STATUS": "[%f/%t] "}
