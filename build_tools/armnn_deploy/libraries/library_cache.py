"""The cache of built libraries: finding those of a toolchain, or building them."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import locked, sha256_of_tree, write_atomically
from armnn_deploy.base.jobs import parallel_jobs
from armnn_deploy.base.locations import DATA, cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.libraries.conan import Conan, Node
from armnn_deploy.libraries.downloads import fetch_sources
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.libraries.own_recipe import own_recipe
from armnn_deploy.libraries.profile import binary_identity, render_profile
from armnn_deploy.libraries.recipes import (
    PINNED_RECIPES,
    Recipe,
    all_recipes,
    interpreter_recipes_beside,
    load_recipes,
)
from armnn_deploy.target.own_sources import OwnSource
from armnn_deploy.target.target import Target

_BYTES_FOR_A_BUILD = 1 << 30


@dataclass(frozen=True)
class LibraryCache:
    home: Path = field(default_factory=cache_home)
    conanfile: Path = DATA / "conanfile.py"
    recipe_folder: Path = PINNED_RECIPES

    @property
    def conan(self) -> Conan:
        return Conan(self.home / "conan")

    @property
    def recipes(self) -> list[Recipe]:
        return load_recipes(self.recipe_folder)

    @property
    def interpreter(self) -> "InterpreterCache":
        folder = interpreter_recipes_beside(self.recipe_folder)
        return InterpreterCache(self.home, folder / "conanfile.py", folder, self.recipe_folder)

    @property
    def sources(self) -> Path:
        return self.home / "sources"

    def key(self, target: Target) -> str:
        """Equal for two toolchains, on any machine, exactly when they share libraries."""
        recipes = sha256_of_tree(self.recipe_folder, self.conanfile)
        own = [[source.recipe, source.version] for source in target.own_sources]
        return _digest([recipes, binary_identity(target), *own])

    def find(self, target: Target) -> Libraries | None:
        """What Conan answered last time, which spares starting it."""
        return self._read(self._note(target))

    def built(self) -> list[Libraries]:
        """Every set of libraries that is known to be here."""
        return list(filter(None, map(self._read, sorted(self._notes.glob("*.json")))))

    def provide(self, target: Target, source_folders: Sequence[Path] = ()) -> Libraries:
        for own in self._own_sources(target):
            say(
                f"warning: {own.recipe} comes from {own.folder}. This pair of Arm NN and ACL is "
                "untried: check every model."
            )
        if libraries := self.find(target):
            return libraries
        with self.lock():
            return self.find(target) or self._build(target, source_folders)

    def adopt(self, target: Target) -> Libraries | None:
        """Like `find`, but asks Conan too, which may have been given the packages since."""
        if libraries := self.find(target):
            return libraries
        with self.lock(), self.exported(target):
            if self.conan.missing_in_order(self.conanfile):
                return None
            return self.remember(target, self.conan.installed(self.conanfile))

    def fetch(self, into: Path | None = None) -> list[Path]:
        """Get every source archive into the cache, and from there into another folder."""
        sources = list(dict.fromkeys(recipe.source for recipe in all_recipes(self.recipe_folder)))
        with self.lock():
            fetch_sources(sources, self.sources)
            fetch_sources(sources, into or self.sources, folders=[self.sources])
        return [(into or self.sources) / source.filename for source in sources]

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.home / "lock", f"the cache in {self.home}")

    @contextmanager
    def exported(self, target: Target) -> Iterator[dict[str, Recipe]]:
        """Give Conan the profile and the recipes of a toolchain. The caller holds the lock."""
        self.conan.set_up(render_profile(target, parallel_jobs()))
        recipes = {recipe.name: recipe for recipe in self.recipes}
        with tempfile.TemporaryDirectory(prefix="armnn-deploy-") as scratch:
            for own in self._own_sources(target):
                recipes[own.recipe] = own_recipe(recipes[own.recipe], own, Path(scratch))
            for recipe in recipes.values():
                self.conan.export(recipe)
            yield recipes

    def remember(self, target: Target, nodes: Sequence[Node]) -> Libraries:
        libraries = Libraries(key=self.key(target), packages=tuple(map(_package, nodes)))
        write_atomically(self._note(target), libraries.model_dump_json(exclude_defaults=True))
        return libraries

    def _own_sources(self, target: Target) -> Sequence[OwnSource]:
        return target.own_sources

    @property
    def _notes(self) -> Path:
        return self.home / "libraries"

    def _note(self, target: Target) -> Path:
        return self._notes / f"{self.key(target)}.json"

    def _read(self, note: Path) -> Libraries | None:
        try:
            libraries = Libraries.model_validate_json(note.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        here = all(package.folder.is_relative_to(self.home) for package in libraries.packages)
        return libraries if here and all(map(Path.is_file, libraries.archives)) else None

    def _build(self, target: Target, source_folders: Sequence[Path]) -> Libraries:
        conan = self.conan
        with self.exported(target) as recipes:
            references = conan.missing_in_order(self.conanfile)
            missing = {ref: recipes[ref.partition("/")[0]] for ref in references}
            if missing:
                self._announce(target)
                conan.clean()
                self._require_space()
                pinned = [recipe.source for recipe in missing.values() if not recipe.own_archive]
                fetch_sources(pinned, self.sources, folders=source_folders)
            for number, (reference, recipe) in enumerate(missing.items(), start=1):
                archive = recipe.own_archive or self.sources / recipe.source.filename
                conan.offer_source(recipe.source.sha256, archive)
                label = f"Building {recipe.name} {recipe.version} ({number} of {len(missing)})"
                conan.build(reference, label, self.home / "logs" / f"{recipe.name}.log")
                conan.clean()
        return self.remember(target, conan.installed(self.conanfile))

    def _announce(self, target: Target) -> None:
        """Say why there is a build, where a user does not expect one."""

    def _require_space(self) -> None:
        free = shutil.disk_usage(self.home).free
        if free < _BYTES_FOR_A_BUILD:
            raise InputError(
                f"the disk is too full: building the libraries takes {_BYTES_FOR_A_BUILD >> 20} MB "
                f"in {self.home}, and {free >> 20} MB are free",
                "Free some space, or point ARMNN_DEPLOY_HOME at another disk.",
            )


@dataclass(frozen=True)
class InterpreterCache(LibraryCache):
    """TFLite's interpreter and what it needs, in the same Conan home but under a key of their own.

    So Arm NN is found and built without them, and they without Arm NN.
    """

    base_recipe_folder: Path = PINNED_RECIPES
    """Has FlatBuffers, which both need."""

    @property
    def recipes(self) -> list[Recipe]:
        return all_recipes(self.base_recipe_folder)

    def key(self, target: Target) -> str:
        recipes = sha256_of_tree(self.base_recipe_folder, self.recipe_folder)
        return _digest([recipes, binary_identity(target)])

    def _own_sources(self, target: Target) -> Sequence[OwnSource]:
        return ()

    @property
    def _notes(self) -> Path:
        return super()._notes / "interpreter"

    def _announce(self, target: Target) -> None:
        say(f"A model needs TFLite's interpreter, which is built once for {target.board.name}.")


def _digest(identity: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]


def _package(node: Node) -> Package:
    folder, info = Path(node["package_folder"]), node["cpp_info"]["root"]
    return Package(
        name=node["name"],
        version=node["version"],
        license=node["license"],
        revision=node["rrev"],
        package_id=node["package_id"],
        folder=folder,
        include_dirs=tuple(Path(path).relative_to(folder) for path in info["includedirs"]),
        archives=tuple(Path("lib", f"lib{name}.a") for name in info["libs"] or ()),
    )
