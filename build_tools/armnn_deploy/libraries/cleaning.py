"""What takes up the cache's space, and giving it back."""

import shutil
from contextlib import nullcontext
from pathlib import Path

from armnn_deploy.base.files import locked
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.libraries.recipes import all_recipes
from armnn_deploy.libraries.required.package_cache import PackageCache

QUICK_TO_REMAKE = {
    "bench": "programs that the benchmarks built",
    "checks": "verdicts of earlier releases on models",
    "logs": "logs of library builds",
    "objects": "compiled sources of programs",
    "results": "checked models, and what each build last read",
    "runners": "full runners, in which models are checked",
    "work": "one folder for each output folder",
}
SLOW_TO_REMAKE = {
    "conan": "built libraries",
    "libraries": "which of them belong together",
    "packages": "packages that projects require",
    "peers": "the other runtimes that `bench --peer` measures",
    "sources": "source archives",
    "test-packages": "Debian packages that the tests unpacked",
    "toolchains": "Zig, and the C and C++ libraries that it built",
    "tools": "QEMU's instruction counter, and the CPUs that it shows",
}
# ARMNN_DEPLOY_HOME may name a folder with other things in it, and those are never touched.
PARTS = SLOW_TO_REMAKE | QUICK_TO_REMAKE


def size_of(*folders: Path) -> int:
    return sum(path.lstat().st_size for folder in folders for path in folder.rglob("*"))


def part_sizes(cache: LibraryCache) -> dict[str, int]:
    return {part: size_of(cache.home / part) for part in PARTS if (cache.home / part).is_dir()}


def clean(cache: LibraryCache, *, everything: bool) -> None:
    work_locks = list(cache.home.glob("work/*/lock"))
    if not work_locks and not (cache.home / "lock").exists():
        return  # nothing was ever built here, so the folders may not be ours
    # A build holds its work folder while it waits for the cache, so this comes first.
    for lock in work_locks:
        with locked(lock, str(lock.parent)):
            shutil.rmtree(lock.parent)
    with cache.lock(), PackageCache(cache.home).lock() if everything else nullcontext():
        for part in PARTS if everything else QUICK_TO_REMAKE.keys() - {"work"}:
            shutil.rmtree(cache.home / part, ignore_errors=True)
        if cache.conan.home.is_dir():
            _remove_outdated_packages(cache)


def _remove_outdated_packages(cache: LibraryCache) -> None:
    """Those that earlier versions of the recipes built."""
    conan = cache.conan
    for recipe in all_recipes(cache.recipe_folder):
        conan.export(recipe)  # makes it the latest revision
    conan.run("remove", "*#!latest", "--confirm")
    conan.clean()
