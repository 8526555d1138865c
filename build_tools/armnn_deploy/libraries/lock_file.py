"""`armnn-deploy.lock`: the recipes, sources, compilers and packages that a project uses."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import tomlkit
from pydantic import Field
from tomlkit.items import KeyType, SingleKey

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import sha256_of_tree, write_atomically
from armnn_deploy.base.progress import say
from armnn_deploy.libraries.recipes import all_recipes, interpreter_recipes_beside, load_recipes
from armnn_deploy.libraries.required.required_packages import Pins
from armnn_deploy.target.settings_file import Settings, read_toml, validate
from armnn_deploy.target.target import Target

FILE_NAME = "armnn-deploy.lock"
_HEADING = "# Written by armnn-deploy. Commit it; `armnn-deploy lock` renews it.\n"
_RENEW = "`armnn-deploy lock` pins what is here now."


class Lock(Settings):
    format: Literal[1] = 1
    recipes: dict[str, str]
    sources: dict[str, str]
    boards: dict[str, dict[str, str]] = Field(default_factory=dict)
    packages: dict[str, Pins] = Field(default_factory=dict)
    """By board, since a recipe may need other packages for another CPU."""

    @classmethod
    def of(cls, targets: Sequence[Target]) -> "Lock":
        recipes = all_recipes()
        return cls(
            recipes={it.name: f"{it.version} {sha256_of_tree(it.folder)[:16]}" for it in recipes},
            sources={it.name: it.source.sha256 for it in recipes},
            boards={target.board.name: _pins(target) for target in targets},
        )

    @classmethod
    def read(cls, path: Path) -> "Lock":
        try:
            return validate(cls, read_toml(path), path)
        except InputError as error:
            raise InputError(error.message, _RENEW) from error

    def write(self, path: Path) -> None:
        boards = {name: _table(pins) for name, pins in self.boards.items()}
        tables = {"recipes": _table(self.recipes), "sources": _table(self.sources)}
        document = {"format": self.format, **tables, "boards": _table(boards)}
        if packages := {board: _lists(pins) for board, pins in self.packages.items() if pins.all}:
            document["packages"] = _table(packages)
        write_atomically(path, _HEADING + tomlkit.dumps(document))

    def differences(self, now: "Lock") -> list[str]:
        """Of the boards, only those that both have."""
        # A file from before there was an interpreter does not pin its packages.
        optional = {recipe.name for recipe in load_recipes(interpreter_recipes_beside())}
        found = [
            *_changes("recipe of ", self.recipes, now.recipes, optional),
            *_changes("source of ", self.sources, now.sources, optional),
        ]
        for board in sorted(self.boards.keys() & now.boards.keys()):
            found += _changes(f"{board}: ", self.boards[board], now.boards[board])
        return found


def hold(folder: Path, target: Target, *, strictly: bool) -> None:
    """Report what has changed. What is not pinned yet gets pinned, or `strictly` is refused."""
    path, now = folder / FILE_NAME, Lock.of([target])
    pinned = Lock.read(path) if path.exists() else now.model_copy(update={"boards": {}})
    new_boards = ", ".join(now.boards.keys() - pinned.boards.keys())
    if differences := pinned.differences(now):
        message = "\n  ".join([f"this build differs from {path}:", *differences])
        hint = f"Go back to the pinned versions, or accept the change: {_RENEW}"
        if strictly:
            raise DeployError(message, hint)
        say(f"warning: {message}\n{hint}")
    if new_boards and strictly:
        raise InputError(f"--locked is given, but {path} does not pin {new_boards}", _RENEW)
    if new_boards:
        pinned.model_copy(update={"boards": now.boards | pinned.boards}).write(path)
        say(f"Pinned {new_boards} in {path}")


def pinned_packages(folder: Path, board: str) -> Pins:
    path = folder / FILE_NAME
    return Lock.read(path).packages.get(board, Pins()) if path.exists() else Pins()


def pin_packages(folder: Path, board: str, now: Pins, *, strictly: bool) -> None:
    """After `hold`. A build follows these pins, so they change only when the project file does."""
    path = folder / FILE_NAME
    lock = Lock.read(path)
    before = lock.packages.get(board, Pins())
    if before == now:
        return
    unused = ", ".join(it for it in before.all if it not in now.all)
    if strictly:
        raise DeployError(f"{path} pins packages that are no longer required: {unused}", _RENEW)
    lock.model_copy(update={"packages": lock.packages | {board: now}}).write(path)
    added = ", ".join(it.partition("#")[0] for it in now.all if it not in before.all)
    say(f"Pinned {added} in {path}" if added else f"Dropped unused packages from {path}")


def renew(
    folder: Path, targets: Sequence[Target], packages: Mapping[str, Pins] | None = None
) -> Path:
    """Other boards keep their pins, unless the file can no longer be read."""
    path, now = folder / FILE_NAME, Lock.of(targets)
    boards, pins = now.boards, {name: (packages or {}).get(name, Pins()) for name in now.boards}
    with suppress(InputError):
        before = Lock.read(path)
        boards, pins = before.boards | boards, before.packages | pins
    now.model_copy(update={"boards": boards, "packages": pins}).write(path)
    return path


def _lists(pins: Pins) -> dict[str, object]:
    """A line for each, so that a diff shows which one changed."""
    lists = {kind: tomlkit.item(list(references)) for kind, references in pins if references}
    return {kind: array.multiline(True) for kind, array in lists.items()}


def _table(values: Mapping[str, object]) -> dict[SingleKey, object]:
    """Sorted and quoted alike in every release, so that renewing a file changes only its pins."""
    names = sorted(values, key=str.lower)
    return {SingleKey(name, KeyType.Basic): values[name] for name in names}


def _pins(target: Target) -> dict[str, str]:
    return {
        "compiler": target.banner,
        "glibc": target.libc_version,
        **{own.recipe: own.version for own in target.own_sources},
    }


def _changes(
    prefix: str, pinned: Mapping[str, str], now: Mapping[str, str], optional: Collection[str] = ()
) -> Iterator[str]:
    for name in sorted(pinned.keys() | (now.keys() - optional)):
        before, after = (values.get(name, "none") for values in (pinned, now))
        if before != after:
            yield f"{prefix}{name} is {after}, but {before} is pinned"
