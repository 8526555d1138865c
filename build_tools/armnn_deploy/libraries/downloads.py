"""Getting the pinned source archives: from a folder, through apt, or from a public URL."""

import shutil
import tempfile
import urllib.request
from collections.abc import Callable, Sequence
from functools import partial
from http.client import HTTPException
from pathlib import Path

from armnn_deploy.base.apt import PrivateApt
from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import copy_atomically, is_disk_full, sha256_of
from armnn_deploy.base.progress import say
from armnn_deploy.libraries.recipes import Source

_SECONDS_OF_SILENCE = 30

_Route = Callable[[Source, Path], None]
"""Puts a source's archive into a folder."""


def fetch_sources(
    sources: Sequence[Source], into: Path, *, folders: Sequence[Path], mirrors: Sequence[str]
) -> None:
    """Make `into` hold every archive, with the right checksum."""
    missing = [source for source in sources if not _is_intact(source, into)]
    for source in list(missing):
        if folder := _folder_with(source, folders):
            copy_atomically(folder / source.filename, into / source.filename)
            missing.remove(source)
    if not missing:
        return
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=into) as name:
        scratch = Path(name).absolute()
        routes: dict[str, _Route] = {
            f"apt, mirror {number}": partial(_through_apt, mirror, scratch / f"apt{number}")
            for number, mirror in enumerate(mirrors, start=1)
        } | {"public URL": _from_url}
        for number, source in enumerate(missing, start=1):
            say(f"Downloading {source.filename} ({number}/{len(missing)})")
            _download(source, routes, scratch)
            (scratch / source.filename).replace(into / source.filename)


def _is_intact(source: Source, folder: Path) -> bool:
    archive = folder / source.filename
    return archive.is_file() and sha256_of(archive) == source.sha256


def _folder_with(source: Source, folders: Sequence[Path]) -> Path | None:
    for folder in folders:
        if _is_intact(source, folder):
            return folder
        if (folder / source.filename).exists():
            raise InputError(
                f"{folder / source.filename} has the wrong checksum: its SHA-256 should be "
                f"{source.sha256}",
                f"Get it again with `armnn-deploy fetch --out {folder}`.",
            )
    return None


def _through_apt(mirror: str, state: Path, source: Source, into: Path) -> None:
    reason = ""
    for suite in source.debian_suites:
        # The pinned checksum vouches for the file, so a newer suite's key need not be installed.
        apt = PrivateApt(state / suite, [f"deb-src [trusted=yes] {mirror} {suite} main"])
        try:
            apt.update()
            return apt.download_source(source.debian_package, source.sha256, into)
        except DeployError as error:
            reason = error.message
    raise DeployError(reason)


def _from_url(source: Source, into: Path) -> None:
    try:
        with (
            urllib.request.urlopen(source.url, timeout=_SECONDS_OF_SILENCE) as response,
            (into / source.filename).open("wb") as archive,
        ):
            shutil.copyfileobj(response, archive)
    except (OSError, HTTPException) as error:
        if is_disk_full(error):
            raise
        raise DeployError(f"{source.url}: {error}") from error


def _download(source: Source, routes: dict[str, _Route], into: Path) -> None:
    failures = []
    for name, route in routes.items():
        try:
            route(source, into)
        except DeployError as error:
            failures.append(f"  {name}: {error.message}")
            continue
        if _is_intact(source, into):
            return
        failures.append(f"  {name}: wrong checksum, the SHA-256 should be {source.sha256}")
    raise InputError(
        "\n".join([f"cannot download {source.filename}", *failures]),
        "Check the network and try again. Or run `armnn-deploy fetch --out DIR` on a connected "
        "machine, and build here with `--sources DIR`.",
    )
