"""Resolving and building required packages, in a Conan home apart from our own recipes.

So a remote's recipe never stands in for one of ours, and cleaning drops no pinned revision.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import locked, write_atomically
from armnn_deploy.base.jobs import parallel_jobs
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.base.store import digest
from armnn_deploy.libraries.conan import Conan
from armnn_deploy.libraries.profile import binary_identity, profiles_for_any_recipe
from armnn_deploy.libraries.recipes import load_recipes
from armnn_deploy.libraries.required.conan_graph import packages_in
from armnn_deploy.libraries.required.remotes import give_remotes
from armnn_deploy.libraries.required.required_packages import Pins, RequiredPackages, refuse_clashes
from armnn_deploy.target.project import Project
from armnn_deploy.target.target import Target
from armnn_deploy.target.tools import Tool, require_tools

_HOOK = Path(__file__).with_name("hook_paths.py")
_TOOLS = (
    Tool("g++", "builds the tools that the recipes of `requires` run", "g++"),
    Tool("make", "builds many of the packages that `requires` can name", "make"),
)


@dataclass(frozen=True)
class PackageCache:
    home: Path = field(default_factory=cache_home)

    @property
    def conan(self) -> Conan:
        return Conan(self.home / "packages" / "conan")

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.home / "packages" / "lock", f"the required packages in {self.home}")

    def built(self, target: Target | None = None) -> list[RequiredPackages]:
        """Every set that is known to be here, or those of one toolchain."""
        sets = filter(None, map(self._read, sorted(self._notes.glob("*.json"))))
        return [it for it in sets if not target or it.toolchain == _toolchain(target)]

    def provide(
        self, project: Project, target: Target, pins: Pins, *, strictly: bool, install_tools: bool
    ) -> RequiredPackages:
        """The `pins` are followed. What they leave open is resolved, or `strictly` refused."""
        if found := self._read(self._note(project, target, pins)):
            return found
        require_tools(_TOOLS, install=install_tools)
        with self.lock():
            self._set_up(project, target)
            with suppress(DeployError):  # all may be here, as after `cache restore`
                if pins.all:
                    return self._install(project, target, pins, "--no-remote")
            remotes = give_remotes(self.conan, project)
            with _explained(project, remotes):
                pins = self._resolve(project, pins, strictly=strictly)
                try:
                    return self._install(project, target, pins, "--build=missing")
                finally:
                    self.conan.clean()

    def latest(self, project: Project, target: Target) -> Pins:
        """What the remotes offer today. Nothing is built."""
        with self.lock():
            self._set_up(project, target)
            with _explained(project, give_remotes(self.conan, project)):
                return self._resolve(project, Pins(), strictly=False)

    def _set_up(self, project: Project, target: Target) -> None:
        refuse_clashes(project.settings.requires, _ours())
        self.conan.set_up(*profiles_for_any_recipe(target, parallel_jobs()))
        write_atomically(self.conan.home / "extensions/hooks" / _HOOK.name, _HOOK.read_bytes())

    def _resolve(self, project: Project, pins: Pins, *, strictly: bool) -> Pins:
        say(f"Resolving {', '.join(project.settings.requires)}")
        # Without --update, a recipe that another project or a failed build left here would win.
        freely = () if strictly else ("--lockfile-partial", "--update")
        self.conan.graph(*self._arguments(project, pins), *freely)
        resolved = self._resolved()
        refuse_clashes(resolved.requires, _ours())
        return resolved

    def _install(self, project: Project, target: Target, pins: Pins, how: str) -> RequiredPackages:
        arguments = (*self._arguments(project, pins), how)
        label = f"Building {', '.join(project.settings.requires)} for {target.board.name}"
        log = None if how == "--no-remote" else self.home / "logs" / "requires.log"
        nodes = self.conan.install(arguments, label, log)
        pins = self._resolved()
        note = self._note(project, target, pins)
        found = RequiredPackages(
            key=note.stem, toolchain=_toolchain(target), pins=pins, packages=packages_in(nodes)
        )
        write_atomically(note, found.model_dump_json(exclude_defaults=True))
        return found

    def _arguments(self, project: Project, pins: Pins) -> list[str]:
        lock = {"version": "0.5", **pins.model_dump()}
        write_atomically(self.conan.home / "pinned.lock", json.dumps(lock))
        return [
            *(f"--requires={it}" for it in dict.fromkeys(project.settings.requires)),
            *(f"--options:host={it}" for it in project.settings.package_options),
            *("--lockfile=pinned.lock", "--lockfile-out=resolved.lock", "--lockfile-clean"),
        ]

    def _resolved(self) -> Pins:
        """Without the times, which differ between machines."""
        lock = json.loads((self.conan.home / "resolved.lock").read_bytes())
        lists = {kind: [it.partition("%")[0] for it in lock[kind]] for kind in Pins.model_fields}
        return Pins.model_validate(lists)

    @property
    def _notes(self) -> Path:
        return self.home / "packages" / "sets"

    def _note(self, project: Project, target: Target, pins: Pins) -> Path:
        wanted = (project.settings.requires, project.settings.package_options)
        return self._notes / f"{digest(wanted, pins.model_dump(), _toolchain(target))[:16]}.json"

    def _read(self, note: Path) -> RequiredPackages | None:
        try:
            found = RequiredPackages.model_validate_json(note.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        files = (it.folder / name for it in found.packages for name in (Path(), *it.archives))
        return found if all(it.is_relative_to(self.home) and it.exists() for it in files) else None


def _toolchain(target: Target) -> str:
    return digest(binary_identity(target))[:16]


def _ours() -> Collection[str]:
    return {recipe.name for recipe in load_recipes()}


@contextmanager
def _explained(project: Project, remotes: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except DeployError as error:
        if isinstance(error, InputError):
            raise
        raise _explanation(error, project, ", ".join(remotes) or "none") from error


def _explanation(error: DeployError, project: Project, remotes: str) -> DeployError:
    reason = error.message.rpartition("ERROR: ")[2].strip()
    if unpinned := re.search(r"Requirement '(.*?)' not in lockfile", reason):
        message = f"--locked is given, but the lock file does not pin {unpinned[1]}"
        return InputError(message, "`armnn-deploy lock` pins it.")
    if gone := re.search(r"Unable to find '(\S+#\w+)", reason):
        return InputError(
            f"the lock file pins {gone[1]}, and no remote has that revision (asked: {remotes})",
            "Bring that recipe back, or run `armnn-deploy lock` to pin today's.",
        )
    if unknown := re.search(
        r"Package '(.*?)' not resolved: (Unable to find|Version range)", reason
    ):
        needed = re.search(r"Required by '(\S+/\S+)'", reason)
        return InputError(
            f"{project.file}: requires: no remote has {unknown[1]}"
            + (f", which {needed[1]} needs" if needed else "")
            + f" (asked: {remotes})",
            "Check the name and the version, or list where it is in `remotes`.",
        )
    if re.search("interactive mode disabled|authenticat|wrong user", reason, re.IGNORECASE):
        hint = "Log in with `conan remote login`, or set CONAN_LOGIN_USERNAME and CONAN_PASSWORD."
        return InputError(f"a remote refuses us: {reason}", hint)
    if error.hint:  # it names the log of a build
        return error
    return InputError(
        f"{project.file}: requires: {reason}",
        f"Check requires, package_options and the remotes (asked: {remotes}).",
    )
