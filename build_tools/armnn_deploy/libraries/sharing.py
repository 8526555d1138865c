"""Taking built libraries to another machine: in a file, or through a Conan remote."""

import gzip
import io
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import copy_atomically, is_inside, replacing
from armnn_deploy.libraries.conan import REMOTE, Conan
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.libraries.required.package_cache import PackageCache
from armnn_deploy.libraries.required.required_packages import RequiredPackages
from armnn_deploy.target.board import Board
from armnn_deploy.target.target import Target, probe_target

_MISSING = re.compile(r"Missing prebuilt package for '([^'#]+)")
_REQUIRED = "required-packages.tgz"
"""In a saved cache: a second one, for the Conan home of the packages that projects require."""

_Sets = Sequence[Libraries | RequiredPackages]


class _NotOnRemoteError(DeployError):
    pass


def libraries_to_share(cache: LibraryCache, board: Board | None) -> list[Libraries]:
    """Those of one board, or all. The interpreter is among them if it is built."""
    if board:
        target = probe_target(board)
        sets = list(filter(None, [cache.adopt(target), cache.interpreter.find(target)]))
    else:
        sets = [*cache.built(), *cache.interpreter.built()]
    if not sets:
        which = f" for {board.name}" if board else ""
        raise InputError(
            f"no libraries{which} are built in {cache.home}", "Run `armnn-deploy build` first."
        )
    return sets


def required_to_share(cache: LibraryCache, board: Board | None) -> list[RequiredPackages]:
    return PackageCache(cache.home).built(probe_target(board) if board else None)


def save(
    cache: LibraryCache,
    sets: Sequence[Libraries],
    file: Path,
    required: Sequence[RequiredPackages] = (),
) -> None:
    with cache.lock(), _saved(cache.conan, sets) as archive:
        if not required:
            copy_atomically(archive, file)
            return
        # Conan reads the recipe of a tool even where it needs no binary of it.
        recipes = [reference for it in required for reference in it.pins.all]
        packages = PackageCache(cache.home)
        with (
            packages.lock(),
            _saved(packages.conan, required, recipes) as second,
            replacing(file) as scratch,
            tarfile.open(archive) as first,
            tarfile.open(scratch, "w:gz", compresslevel=6) as both,
        ):
            for member in first:
                both.addfile(member, first.extractfile(member) if member.isfile() else None)
            both.add(second, _REQUIRED)


def restore(cache: LibraryCache, file: Path) -> set[str]:
    """Returns the names of the packages."""
    has_required = _REQUIRED in _require_saved_cache(file)
    with cache.lock(), tempfile.TemporaryDirectory(prefix="armnn-deploy-") as scratch:
        if has_required:
            second, packages = Path(scratch, _REQUIRED), PackageCache(cache.home)
            with tarfile.open(file) as tar, second.open("wb") as copy:
                shutil.copyfileobj(tar.extractfile(_REQUIRED) or io.BytesIO(), copy)
            _require_saved_cache(second)
            with packages.lock():
                packages.conan.set_up()
                packages.conan.restore(second)
        cache.conan.set_up()
        return cache.conan.restore(file)


def push(cache: LibraryCache, sets: Sequence[Libraries], url: str) -> None:
    with cache.lock(), _package_list(cache.conan, sets) as listed, _remote(cache, url):
        cache.conan.run("upload", f"--list={listed}", f"--remote={REMOTE}", "--confirm")


def pull(cache: LibraryCache, target: Target, url: str) -> Libraries:
    """Only binaries of our own recipe revisions are asked for, so no recipe is downloaded."""
    with cache.lock(), cache.exported(target), _remote(cache, url):
        return cache.remember(target, cache.conan.installed(cache.conanfile, remote=True))


def pull_interpreter(cache: LibraryCache, target: Target, url: str) -> Libraries | None:
    """A remote has it only if a model of the team's has needed it."""
    try:
        return pull(cache.interpreter, target, url)
    except _NotOnRemoteError:
        return None


@contextmanager
def _saved(conan: Conan, sets: _Sets, recipes: Sequence[str] = ()) -> Iterator[Path]:
    with _package_list(conan, sets, recipes) as listed:
        archive = listed.with_suffix(".tgz")  # Conan insists on the suffix
        conan.run("cache", "save", f"--list={listed}", f"--file={archive}")
        yield archive


@contextmanager
def _package_list(conan: Conan, sets: _Sets, recipes: Sequence[str] = ()) -> Iterator[Path]:
    wanted = {(it.revision, it.package_id) for libraries in sets for it in libraries.packages}
    with tempfile.TemporaryDirectory(prefix="armnn-deploy-") as scratch:
        listed = Path(scratch, "packages.json")
        listed.write_text(conan.package_list(wanted, recipes))
        yield listed


@contextmanager
def _remote(cache: LibraryCache, url: str) -> Iterator[None]:
    if not re.match(r"https?://[^/\s]", url):
        raise InputError(f"{url} is not the URL of a Conan remote", "It starts with https://.")
    try:
        cache.conan.run("remote", "add", "--force", REMOTE, url)
        yield
    except DeployError as error:
        raise _explained(error) from error


def _explained(error: DeployError) -> DeployError:
    if missing := _MISSING.search(error.message):
        return _NotOnRemoteError(
            f"the remote has no {missing[1]} for this board, compiler and version of armnn-deploy",
            "Build it once and push it. Two machines share libraries if `cache key` agrees.",
        )
    reason = error.message.rpartition("ERROR: ")[2].strip()
    if re.search("interactive mode disabled|authenticat|password|permission", reason, re.I):
        return InputError(
            f"the remote refuses us: {reason}", "Set CONAN_LOGIN_USERNAME and CONAN_PASSWORD."
        )
    return InputError(f"cannot use the remote: {reason}", "Check its URL and the network.")


def _require_saved_cache(file: Path) -> set[str]:
    """Conan unpacks straight into its cache, where half an archive would pass for a package."""
    hint = "`armnn-deploy cache save FILE` writes one."
    try:
        with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
            members = tar.getmembers()
            stream.read()  # gzip checks its checksum at the end
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{file} is damaged, or is not a saved cache: {error}", hint) from error
    stays_inside = all(is_inside(it.name) and is_inside(it.linkname) for it in members)
    names = {member.name for member in members}
    if not stays_inside or "pkglist.json" not in names:
        raise InputError(f"{file} is not a saved cache", hint)
    return names
