"""Getting pinned archives: from a folder, or by the first route that brings the right bytes."""

import glob
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from armnn_deploy.base import apt
from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import copy_atomically, sha256_of
from armnn_deploy.base.patience import ConnectionLostError, Patience, WrongFileError, received
from armnn_deploy.base.progress import say
from armnn_deploy.base.text import one_line, without_logins
from armnn_deploy.libraries.recipes import Source

_MIRROR = "ARMNN_DEPLOY_MIRROR"
_USUAL_PATIENCE = Patience()


@dataclass(frozen=True)
class _Route:
    url: str
    through_apt: bool = False

    @property
    def name(self) -> str:
        return without_logins(self.url) + " (apt)" * self.through_apt

    @property
    def server(self) -> tuple[str, bool]:
        return self.url.partition("//")[2].partition("/")[0], self.through_apt


def fetch_sources(
    sources: Sequence[Source],
    into: Path,
    *,
    folders: Sequence[Path] = (),
    patience: Patience = _USUAL_PATIENCE,
) -> None:
    """Make `into` hold every archive, with the right checksum. The caller holds a lock on it."""
    missing = [source for source in dict.fromkeys(sources) if not _is_intact(source, into)]
    for source in list(missing):
        if folder := _folder_with(source, folders):
            copy_atomically(folder / source.filename, into / source.filename)
            missing.remove(source)
    if not missing:
        return
    into.mkdir(parents=True, exist_ok=True)
    pools = [*_named_pool(), *(_Route(url, through_apt=True) for url in apt.source_pools())]
    unreachable: set[tuple[str, bool]] = set()
    for number, source in enumerate(missing, start=1):
        say(f"Downloading {source.filename} ({number}/{len(missing)})")
        failures: list[str] = []
        # Waiting for a dead server once is enough: for later archives it comes last.
        for route in sorted(_routes(source, pools), key=lambda it: it.server in unreachable):
            if failures:
                say(failures[-1])
            try:
                _download(source, route, into, patience)
                break
            except DeployError as error:
                failures.append(f"  {route.name}: {one_line(without_logins(error.message))}")
                if isinstance(error, ConnectionLostError):
                    unreachable.add(route.server)
        else:
            raise InputError(
                "\n".join([f"cannot download {source.filename}", *failures]),
                "Check the network and https_proxy, and try again: what has arrived is kept. "
                f"Or name a Debian mirror in {_MIRROR}. Or run `armnn-deploy fetch --out DIR` on "
                "a connected machine, and build here with `--sources DIR`.",
            )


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


def _named_pool() -> list[_Route]:
    if not (mirror := os.environ.get(_MIRROR, "").strip()):
        return []
    if not re.fullmatch(r"(?:(?:https?|ftp)://|file:///)\S+", mirror, re.IGNORECASE):
        raise InputError(
            f"{_MIRROR} is not one URL",
            "Give the address of the mirror's folder that holds `pool`, starting with https://, "
            "http://, ftp:// or file:///.",
        )
    return [_Route(f"{mirror.rstrip('/')}/pool/main")]


def _routes(source: Source, pools: Sequence[_Route]) -> list[_Route]:
    routes = []
    if path := source.pool_path:
        # apt escapes a path itself.
        routes = [
            _Route(f"{it.url}/{path if it.through_apt else quote(path)}", it.through_apt)
            for it in pools
        ]
    return [*routes, *map(_Route, source.urls)]


def _download(source: Source, route: _Route, into: Path, patience: Patience) -> None:
    # Each route has a file of its own, so that one's wrong bytes are never blamed on another.
    prefix = f".{source.filename}."
    part = into / f"{prefix}{hashlib.sha256(os.fsencode(route.name)).hexdigest()[:8]}.part"
    leftover = received(part)
    try:
        _transfer(source, route, part, patience)
    except WrongFileError:
        if not leftover:
            raise
        _transfer(source, route, part, patience)  # the earlier run may have been to blame
    copy_atomically(part, into / source.filename)  # of a mirror on this disk, apt makes a link
    _remove(into, f"{glob.escape(prefix)}*.part*")


def _transfer(source: Source, route: _Route, part: Path, patience: Patience) -> None:
    try:
        if route.through_apt:
            apt.download_file(route.url, part, source.sha256, source.size, patience)
        else:
            from armnn_deploy.base.resuming import resume  # few runs need to load libcurl

            resume(route.url, part, source.size, patience)
        if not part.exists() or sha256_of(part) != source.sha256:
            raise WrongFileError(f"wrong checksum, the SHA-256 should be {source.sha256}")
    except WrongFileError:
        _remove(part.parent, f"{glob.escape(part.name)}*")  # apt renames it
        raise


def _remove(folder: Path, pattern: str) -> None:
    for file in folder.glob(pattern):
        file.unlink()
