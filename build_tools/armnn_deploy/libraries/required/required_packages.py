"""`RequiredPackages`: what a project's `requires` came to, and how a program uses it."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from armnn_deploy.base.errors import InputError
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.target.application import Application
from armnn_deploy.target.settings_file import Settings

_LINKS = Path("lib/packages")


class Pins(Settings):
    """Each recipe as NAME/VERSION#REVISION, under the names and in the order of a Conan lock."""

    requires: tuple[str, ...] = ()
    build_requires: tuple[str, ...] = ()
    python_requires: tuple[str, ...] = ()

    @property
    def all(self) -> list[str]:
        return list(dict.fromkeys((*self.requires, *self.build_requires, *self.python_requires)))


class RequiredPackage(Package, frozen=True):
    """One that is wholly inside another has no archives and no headers, but has its licence."""

    user: str = ""
    channel: str = ""
    homepage: str = ""
    cpe: str = ""
    c_flags: tuple[str, ...] = ()
    cxx_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()

    @property
    def is_used_directly(self) -> bool:
        return bool(self.include_dirs or self.archives)


class RequiredPackages(BaseModel, frozen=True):
    key: str = ""
    toolchain: str = ""
    pins: Pins = Pins()
    packages: tuple[RequiredPackage, ...] = ()
    """In link order."""

    def added_to(self, application: Application) -> Application:
        """They reach its sources and its link alone, so nothing of ours is compiled anew."""
        folders = {it.name: it.folder for it in self.packages if it.is_used_directly}
        common = (
            *(f"-ffile-prefix-map={folder}={name}" for name, folder in folders.items()),
            *(f"-isystem{it.folder / name}" for it in self.packages for name in it.include_dirs),
        )
        archives = (str(_LINKS / it.name / name) for it in self.packages for name in it.archives)
        link_flags = (flag for it in self.packages for flag in it.link_flags)
        return replace(
            application,
            c_flags=(*common, *(flag for it in self.packages for flag in it.c_flags)),
            cxx_flags=(*common, *(flag for it in self.packages for flag in it.cxx_flags)),
            link_arguments=(*application.link_arguments, *archives, *link_flags),
            package_links=tuple((str(_LINKS / name), path) for name, path in folders.items()),
        )

    def refuse_beside(self, libraries: Libraries) -> None:
        """Which packages are ours is known only once the models are checked."""
        refuse_clashes(self.pins.requires, [package.name for package in libraries.packages])


def refuse_clashes(references: Iterable[str], ours: Collection[str]) -> None:
    """Two copies of a C++ library in one static program would quietly mix their functions."""
    for reference in references:
        if (name := reference.partition("/")[0]) in ours:
            raise InputError(
                f"requires brings {reference.partition('#')[0]}, but the program already has "
                f"armnn-deploy's own {name}, and cannot hold two",
                f"Leave it out: the headers of our {name} are on the include path. If another "
                "package needs it, turn that off in package_options.",
            )
