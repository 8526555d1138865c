"""The licence notices that must travel with a program."""

from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base.locations import DATA
from armnn_deploy.base.templates import render
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.recipes import all_recipes
from armnn_deploy.libraries.required.required_packages import RequiredPackage
from armnn_deploy.ship.runtime import RuntimePart
from armnn_deploy.ship.system_packages import owner_of
from armnn_deploy.target.target import Target


def render_notices(
    libraries: Libraries,
    target: Target,
    *,
    runtime: Sequence[RuntimePart] = (),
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
    for it in system_packages:
        texts[f"{it.name} {it.version}"] = it.copyright if it.copyright.is_file() else None
    texts |= {title: path for part in runtime for title, path in part.texts.items()}
    glibc = next((owner_of(it.archive, target) for it in runtime if it.name == "glibc"), None)
    return render(
        "notices.txt.j2",
        packages=packages,
        system_packages=system_packages,
        sources=_sources_to_name(libraries),
        homepages={it.name: it.homepage for it in required if it.homepage},
        runtime=runtime,
        glibc=glibc,
        texts={
            title: path and path.read_text("utf-8", errors="replace").strip()
            for title, path in texts.items()
        },
    )


def _sources_to_name(libraries: Libraries) -> dict[str, str]:
    """The MPL asks that whoever gets the program is told where the source is."""
    names = {package.name for package in libraries.packages if package.license == "MPL-2.0"}
    return {recipe.name: recipe.source.url for recipe in all_recipes() if recipe.name in names}
