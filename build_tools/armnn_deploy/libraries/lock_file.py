"""`armnn-deploy.lock`: the recipes, sources and compilers that a project was built with."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import sha256_of_tree, write_atomically
from armnn_deploy.base.progress import say
from armnn_deploy.base.templates import render
from armnn_deploy.libraries.recipes import Recipe
from armnn_deploy.target.settings_file import Settings, read_toml, validate
from armnn_deploy.target.target import Toolchain

FILE_NAME = "armnn-deploy.lock"
_RENEW = "`armnn-deploy lock` pins what is here now."


class Lock(Settings):
    format: Literal[1] = 1
    recipes: dict[str, str]
    sources: dict[str, str]
    boards: dict[str, dict[str, str]] = Field(default_factory=dict)

    @classmethod
    def of(cls, recipes: Sequence[Recipe], toolchains: Sequence[Toolchain]) -> "Lock":
        return cls(
            recipes={it.name: f"{it.version} {sha256_of_tree(it.folder)[:16]}" for it in recipes},
            sources={it.name: it.source.sha256 for it in recipes},
            boards={toolchain.board.name: _pins(toolchain) for toolchain in toolchains},
        )

    @classmethod
    def read(cls, path: Path) -> "Lock":
        try:
            return validate(cls, read_toml(path), path)
        except InputError as error:
            raise InputError(error.message, _RENEW) from error

    def write(self, path: Path) -> None:
        write_atomically(path, render("lock.toml.j2", lock=self, quoted=_quoted))

    def differences(self, now: "Lock") -> list[str]:
        """Of the boards, only those that both have."""
        found = [
            *_changes("recipe of ", self.recipes, now.recipes),
            *_changes("source of ", self.sources, now.sources),
        ]
        for board in sorted(self.boards.keys() & now.boards.keys()):
            found += _changes(f"{board}: ", self.boards[board], now.boards[board])
        return found


def hold_to_lock(path: Path, now: Lock, *, strictly: bool) -> None:
    """Report what has changed. What is not pinned yet gets pinned, or `strictly` is refused."""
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


def _quoted(text: str) -> str:
    """A JSON string is a TOML string too."""
    return json.dumps(text, ensure_ascii=False)


def _pins(toolchain: Toolchain) -> dict[str, str]:
    return {
        "compiler": toolchain.banner,
        "glibc": ".".join(map(str, toolchain.glibc)),
        **{own.recipe: own.version for own in toolchain.own_sources},
    }


def _changes(prefix: str, pinned: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for name in sorted(pinned.keys() | now.keys()):
        before, after = (values.get(name, "none") for values in (pinned, now))
        if before != after:
            yield f"{prefix}{name} is {after}, but {before} is pinned"
