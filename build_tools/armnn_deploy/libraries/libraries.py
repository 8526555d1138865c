"""Built libraries, as a link sees them."""

from pathlib import Path

from pydantic import BaseModel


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

    def package(self, name: str) -> Package:
        return next(package for package in self.packages if package.name == name)

    @property
    def archives(self) -> list[Path]:
        return [package.folder / name for package in self.packages for name in package.archives]
