"""The pinned source archives as a distribution lists them: with their licences."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.libraries.recipes import Source, all_recipes


@dataclass(frozen=True)
class LicenceFile:
    path: str
    md5: str
    sha256: str


@dataclass(frozen=True)
class Upstream:
    name: str
    source: Source
    folder: str
    """The one that the archive unpacks to."""
    licences: tuple[str, ...]
    """SPDX identifiers."""
    licence_files: tuple[LicenceFile, ...]

    @property
    def url_with_filename(self) -> str:
        """Buildroot names a download after what follows the last slash. A server ignores it."""
        url, name = self.source.url, self.source.filename
        return url if url.endswith(f"/{name}") else f"{url}?/{name}"


def upstreams() -> list[Upstream]:
    """All of them, since only the build finds out whether a model needs the interpreter."""
    known = tomllib.loads(Path(__file__).with_name("licences.toml").read_text("utf-8"))
    sources = {it.source.filename: it.source for it in all_recipes()}
    found = []
    for filename, source in sorted(sources.items()):
        name = filename.partition("_")[0]
        entry = known[name]
        files = tuple(LicenceFile(path, **sums) for path, sums in entry["files"].items())
        found.append(Upstream(name, source, entry["folder"], tuple(entry["licences"]), files))
    return found
