"""`Libraries`: the Arm NN to build against, and what can be done with it.

It comes from the pinned recipes, the user's sources or the user's archives. Its users ask what it
can do, never where it came from.
"""

from pathlib import Path

from pydantic import BaseModel

from armnn_deploy.libraries.pinned.parser import parser_support

INTERPRETER = "tflite"
"""The package of TFLite's interpreter."""


class Package(BaseModel, frozen=True):
    name: str
    version: str
    license: str
    revision: str
    package_id: str
    folder: Path
    include_dirs: tuple[Path, ...]
    archives: tuple[Path, ...]
    """Like `include_dirs`, relative to `folder`."""


class Libraries(BaseModel, frozen=True):
    key: str
    packages: tuple[Package, ...]
    """In link order."""
    can_be_pruned: bool = True
    can_be_shared: bool = True
    takes_stubs: bool = True
    """Stubs need the private headers. Without them the archives' own registrars are linked."""
    parses_models: bool = True
    """Whether it has all that armnn-run needs to run a TFLite file."""

    def package(self, name: str) -> Package:
        return next(package for package in self.packages if package.name == name)

    def joined_with(self, further: "Libraries") -> "Libraries":
        """With the packages of `further` after its own, and under a key of both."""
        here = {(package.name, package.revision) for package in self.packages}
        added = [it for it in further.packages if (it.name, it.revision) not in here]
        key = f"{self.key}-{further.key}"
        return self.model_copy(update={"key": key, "packages": (*self.packages, *added)})

    @property
    def has_interpreter(self) -> bool:
        return any(package.name == INTERPRETER for package in self.packages)

    @property
    def release(self) -> str:
        return self.package("armnn").version

    @property
    def takes_tuned_kernels(self) -> bool:
        """They are written against the private headers of one release."""
        return self.release == parser_support().release

    @property
    def public_headers(self) -> Path:
        armnn = self.package("armnn")
        return armnn.folder / armnn.include_dirs[0]

    @property
    def c_api_headers(self) -> Path | None:
        """The folder with TFLite's. A user's own archives come without, unless they interpret."""
        found = (it for it in self.packages if it.name in ("tflite-schema", INTERPRETER))
        return next((it.folder / it.include_dirs[0] for it in found), None)

    @property
    def archives(self) -> list[Path]:
        return [package.folder / name for package in self.packages for name in package.archives]
