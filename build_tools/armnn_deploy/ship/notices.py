"""The licence notices that must travel with a program."""

from pathlib import Path

from armnn_deploy.base.locations import DATA
from armnn_deploy.base.templates import render
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.recipes import all_recipes
from armnn_deploy.target.target import Target

_LGPL = Path("/usr/share/common-licenses/LGPL-2.1")


def render_notices(libraries: Libraries, target: Target, *, static: bool) -> str:
    texts = {"armnn-deploy": DATA / "LICENSE"}
    for package in libraries.packages:
        folder = package.folder / "licenses"
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            texts[f"{package.name} {package.version}: {path.relative_to(folder)}"] = path
    if static and _LGPL.exists():
        texts["GNU C Library"] = _LGPL
    return render(
        "notices.txt.j2",
        packages=libraries.packages,
        sources=_sources_to_name(libraries),
        target=target,
        static=static,
        texts={title: path.read_text(encoding="utf-8").strip() for title, path in texts.items()},
    )


def _sources_to_name(libraries: Libraries) -> dict[str, str]:
    """The MPL asks that whoever gets the program is told where the source is."""
    names = {package.name for package in libraries.packages if package.license == "MPL-2.0"}
    return {recipe.name: recipe.source.url for recipe in all_recipes() if recipe.name in names}
