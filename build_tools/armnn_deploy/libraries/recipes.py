"""The recipes that the tool ships, and the source archives that they pin."""

from dataclasses import dataclass
from pathlib import Path

import yaml

PINNED_RECIPES = Path(__file__).parent / "pinned" / "recipes"


@dataclass(frozen=True)
class Source:
    filename: str
    sha256: str
    url: str
    debian_package: str
    debian_suites: tuple[str, ...]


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
            source = Source(
                **data["sources"][version],
                debian_package=data["debian"]["package"],
                debian_suites=tuple(data["debian"]["suites"]),
            )
            recipes.append(Recipe(config.parent.name, version, folder, source))
    return recipes
