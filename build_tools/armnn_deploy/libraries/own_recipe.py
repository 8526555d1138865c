"""A shipped recipe, rewritten to build a source folder of the user's own."""

import logging
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import patch_ng
import yaml

from armnn_deploy.base.files import sha256_of
from armnn_deploy.base.progress import say
from armnn_deploy.libraries.recipes import Recipe
from armnn_deploy.target.own_sources import OwnSource, source_files


def own_recipe(recipe: Recipe, own: OwnSource, scratch: Path) -> Recipe:
    """Only `conandata.yml` differs: it pins an archive of the folder, and the patches that fit."""
    folder, archive = scratch / recipe.name, scratch / f"{recipe.name}.tar"
    shutil.copytree(recipe.folder, folder)
    _pack(own.folder, archive)
    source = replace(recipe.source, filename=archive.name, sha256=sha256_of(archive))
    shipped = yaml.safe_load((folder / "conandata.yml").read_bytes())["patches"][recipe.version]

    trial, patches = scratch / f"{recipe.name}-patched", []
    for entry in shipped:
        if entry.get("pinned_only"):
            continue
        if _applies(folder / entry["patch_file"], own.folder, trial):
            patches.append(entry)
        else:
            say(
                f"warning: {Path(entry['patch_file']).name} does not apply to {own.folder}, and is "
                f"left out. Its reason: {entry['patch_description']}."
            )

    # Conan finds the archive by its checksum, and never looks at this address.
    pinned = {"url": f"own:{archive.name}", "filename": archive.name, "sha256": source.sha256}
    data = {"untried": True, "sources": {own.version: pinned}, "patches": {own.version: patches}}
    (folder / "conandata.yml").write_text(yaml.safe_dump(data), encoding="utf-8")
    return Recipe(recipe.name, own.version, folder, source, own_archive=archive)


def _pack(folder: Path, archive: Path) -> None:
    """Without times, owners or modes, so that every machine gets the same recipe revision."""
    with tarfile.open(archive, "w") as tar:
        for file in source_files(folder):
            member = tarfile.TarInfo(f"source/{file}")
            member.size = (folder / file).stat().st_size
            with (folder / file).open("rb") as content:
                tar.addfile(member, content)


def _applies(patch_file: Path, original: Path, trial: Path) -> bool:
    """`trial` holds copies of the files as earlier patches left them, and gains this one or not."""
    logging.getLogger("patch_ng").setLevel(logging.CRITICAL)
    patch = patch_ng.fromfile(patch_file)
    attempt = trial.with_suffix(".attempt")
    shutil.rmtree(attempt, ignore_errors=True)
    for item in patch.items:
        name = item.target.decode().removeprefix("b/")
        (attempt / name).parent.mkdir(parents=True, exist_ok=True)
        if latest := next((root for root in (trial, original) if (root / name).is_file()), None):
            shutil.copyfile(latest / name, attempt / name)
    if not patch.apply(root=str(attempt)):
        return False
    shutil.copytree(attempt, trial, dirs_exist_ok=True)
    return True
