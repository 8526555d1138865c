"""The cache of built libraries: finding those of a toolchain, or building them."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import locked, sha256_of_tree, write_atomically
from armnn_deploy.base.locations import DATA, cache_home
from armnn_deploy.base.logged import parallel_jobs
from armnn_deploy.config.libraries import Libraries, Package
from armnn_deploy.config.toolchain import Toolchain
from armnn_deploy.packages.apt import debian_mirrors
from armnn_deploy.packages.conan import Conan, Node
from armnn_deploy.packages.profile import binary_identity, render_profile
from armnn_deploy.packages.recipes import load_recipes
from armnn_deploy.packages.sources import fetch_sources

_BYTES_FOR_A_BUILD = 1 << 30


@dataclass(frozen=True)
class LibraryCache:
    home: Path = field(default_factory=cache_home)
    project: Path = DATA
    """The folder with `conanfile.py` and `recipes/`."""

    @property
    def conan(self) -> Conan:
        return Conan(self.home / "conan")

    @property
    def sources(self) -> Path:
        return self.home / "sources"

    def key(self, toolchain: Toolchain) -> str:
        """Equal for two toolchains, on any machine, exactly when they share libraries."""
        recipes = sha256_of_tree(self.project / "recipes", self.project / "conanfile.py")
        identity = json.dumps([recipes, binary_identity(toolchain)])
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    def find(self, toolchain: Toolchain) -> Libraries | None:
        """What Conan answered last time, which spares starting it."""
        try:
            libraries = Libraries.model_validate_json(self._note(toolchain).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        here = all(package.folder.is_relative_to(self.home) for package in libraries.packages)
        return libraries if here and all(map(Path.is_file, libraries.archives)) else None

    def provide(self, toolchain: Toolchain, source_folders: Sequence[Path] = ()) -> Libraries:
        if libraries := self.find(toolchain):
            return libraries
        with self.lock():
            return self.find(toolchain) or self._build(toolchain, source_folders)

    def fetch(self, into: Path | None = None) -> list[Path]:
        """Get every source archive into the cache, and from there into another folder."""
        sources = [recipe.source for recipe in load_recipes(self.project / "recipes")]
        with self.lock():
            fetch_sources(sources, self.sources, folders=(), mirrors=debian_mirrors())
            fetch_sources(sources, into or self.sources, folders=[self.sources], mirrors=())
        return [(into or self.sources) / source.filename for source in sources]

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.home / "lock", f"the cache in {self.home}")

    def _note(self, toolchain: Toolchain) -> Path:
        return self.home / "libraries" / f"{self.key(toolchain)}.json"

    def _build(self, toolchain: Toolchain, source_folders: Sequence[Path]) -> Libraries:
        conan, conanfile = self.conan, self.project / "conanfile.py"
        recipes = {recipe.name: recipe for recipe in load_recipes(self.project / "recipes")}
        conan.set_up(render_profile(toolchain, parallel_jobs()))
        conan.clean()
        for recipe in recipes.values():
            conan.export(recipe)

        missing = {ref: recipes[ref.partition("/")[0]] for ref in conan.missing_in_order(conanfile)}
        if missing:
            self._require_space()
            sources = [recipe.source for recipe in missing.values()]
            fetch_sources(sources, self.sources, folders=source_folders, mirrors=debian_mirrors())
        for number, (reference, recipe) in enumerate(missing.items(), start=1):
            conan.offer_source(recipe.source.sha256, self.sources / recipe.source.filename)
            label = f"Building {recipe.name} {recipe.version} ({number} of {len(missing)})"
            conan.build(reference, label, self.home / "logs" / f"{recipe.name}.log")
            conan.clean()

        packages = tuple(map(_package, conan.installed(conanfile)))
        libraries = Libraries(key=self.key(toolchain), packages=packages)
        write_atomically(self._note(toolchain), libraries.model_dump_json(indent=1))
        return libraries

    def _require_space(self) -> None:
        free = shutil.disk_usage(self.home).free
        if free < _BYTES_FOR_A_BUILD:
            raise InputError(
                f"the disk is too full: building the libraries takes {_BYTES_FOR_A_BUILD >> 20} MB "
                f"in {self.home}, and {free >> 20} MB are free",
                "Free some space, or point ARMNN_DEPLOY_HOME at another disk.",
            )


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
