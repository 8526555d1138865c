"""The recipes that the tool ships, and the source archives that they pin."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

PINNED_RECIPES = Path(__file__).parent / "pinned" / "recipes"


@dataclass(frozen=True)
class Source:
    filename: str
    sha256: str
    url: str
    """The address that notices and SBOMs cite."""
    size: int | None = None
    other_urls: tuple[str, ...] = ()

    @property
    def urls(self) -> list[str]:
        return [url for url in (self.url, *self.other_urls) if url]

    @property
    def pool_path(self) -> str | None:
        """For an archive of Debian's: its place under `pool/main`, which no revision changes."""
        named = re.fullmatch(r"(((?:lib)?[a-z0-9])[^_]*)_.*\.orig\.tar\.\w+", self.filename)
        return f"{named[2]}/{named[1]}/{self.filename}" if named else None


@dataclass(frozen=True)
class Recipe:
    name: str
    version: str
    folder: Path
    source: Source
    own_archive: Path | None = None
    """Where the source is, if it is the user's own and so not to be downloaded."""


def interpreter_recipes_beside(root: Path = PINNED_RECIPES) -> Path:
    """A folder apart, because a change to any file under `root` gives Arm NN a new key."""
    return root.with_name("interpreter_recipes")


def all_recipes(root: Path = PINNED_RECIPES) -> list[Recipe]:
    return [*load_recipes(root), *load_recipes(interpreter_recipes_beside(root))]


def load_recipes(root: Path = PINNED_RECIPES) -> list[Recipe]:
    """Read a folder that is laid out as Conan Center is."""
    recipes = []
    for config in sorted(root.glob("*/config.yml")):
        for version, entry in yaml.safe_load(config.read_bytes())["versions"].items():
            folder = config.parent / entry["folder"]
            data = yaml.safe_load((folder / "conandata.yml").read_bytes())
            source = _with_routes(Source(**data["sources"][version]))
            recipes.append(Recipe(config.parent.name, version, folder, source))
    return recipes


def _with_routes(source: Source) -> Source:
    routes = _routes()
    if not (known := routes["archives"].get(source.sha256)):
        return source
    names = {"filename": quote(source.filename), "pool_path": quote(source.pool_path or "")}
    keepers = [it.format(**names) for it in routes["keepers"] if source.pool_path]
    return replace(source, size=known["size"], other_urls=(*known.get("upstream", ()), *keepers))


@cache
def _routes() -> Any:
    return yaml.safe_load(Path(__file__).with_name("routes.yml").read_bytes())
