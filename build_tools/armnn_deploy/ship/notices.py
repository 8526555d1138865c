"""The licence notices that must travel with a program."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from armnn_deploy.base.locations import DATA
from armnn_deploy.base.templates import render
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.recipes import all_recipes
from armnn_deploy.libraries.required.required_packages import RequiredPackage
from armnn_deploy.ship.system_packages import owner_of
from armnn_deploy.target.target import Target

# Where a toolchain without dpkg keeps them, from its sysroot or from the folder above its lib.
_GLIBC_FOLDERS = ("usr/share/licenses/glibc*", "share/licenses/glibc*")
_LGPL = "usr/share/common-licenses/LGPL-2.1"


def render_notices(
    libraries: Libraries,
    target: Target,
    *,
    static: bool,
    required: Sequence[RequiredPackage] = (),
    further_libraries: Sequence[Path] = (),
) -> str:
    texts: dict[str, Path | None] = {"armnn-deploy": DATA / "LICENSE"}
    packages = (*libraries.packages, *required)
    for package in packages:
        folder, title = package.folder / "licenses", f"{package.name} {package.version}"
        found = sorted(filter(Path.is_file, folder.rglob("*")))
        texts |= {f"{title}: {path.relative_to(folder)}": path for path in found}
        texts |= {} if found else {title: None}
    owners = filter(None, (owner_of(path.resolve(), target) for path in further_libraries))
    system_packages = list(dict.fromkeys(owners))
    texts |= {f"{it.name} {it.version}": _first([it.copyright]) for it in system_packages}
    texts |= glibc_texts(target) if static else {}
    return render(
        "notices.txt.j2",
        packages=packages,
        system_packages=system_packages,
        sources=_sources_to_name(libraries),
        homepages={it.name: it.homepage for it in required if it.homepage},
        target=target,
        static=static,
        glibc=owner_of(target.library("libc.a"), target) if static else None,
        texts={
            title: path and path.read_text("utf-8", errors="replace").strip()
            for title, path in texts.items()
        },
    )


def glibc_texts(target: Target) -> dict[str, Path | None]:
    """None stands for one that is missing. Only the LGPL is the same for every glibc."""
    archive = target.library("libc.a")
    owner, roots = owner_of(archive, target), [target.board.sysroot, *archive.parents[1:3]]

    def kept(name: str) -> list[Path]:
        patterns = [f"{folder}/{name}" for folder in _GLIBC_FOLDERS]
        return [path for root in roots if root for it in patterns for path in sorted(root.glob(it))]

    return {
        "GNU C Library": _first([Path("/", _LGPL), *kept("COPYING.LIB")]),
        "GNU C Library: the BSD, ISC, Sun and other terms of its parts (its file LICENSES)": _first(
            [owner.copyright] if owner else kept("LICENSES")
        ),
    }


def _first(paths: Iterable[Path]) -> Path | None:
    return next(filter(Path.is_file, paths), None)


def _sources_to_name(libraries: Libraries) -> dict[str, str]:
    """The MPL asks that whoever gets the program is told where the source is."""
    names = {package.name for package in libraries.packages if package.license == "MPL-2.0"}
    return {recipe.name: recipe.source.url for recipe in all_recipes() if recipe.name in names}
