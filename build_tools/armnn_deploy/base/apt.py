"""Downloading from this machine's Debian mirror, without root and without touching apt's set-up."""

import hashlib
import platform
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import locked
from armnn_deploy.base.progress import say

_SECONDS_ALLOWED = 1800
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def debian_mirrors() -> list[str]:
    """The archives from which this machine gets its own release, if that is Debian."""
    release = platform.freedesktop_os_release()
    if release["ID"] != "debian" or not shutil.which("apt-get"):
        return []
    suites = {release.get("VERSION_CODENAME"), "oldstable", "stable", "testing", "unstable", "sid"}
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    targets = process.run(["apt-get", "indextargets", "--no-release-info", "--format", fields])
    rows = (line.split() for line in targets.stdout.splitlines())
    return list(dict.fromkeys(row[0] for row in rows if row[2:] == ["main"] and row[1] in suites))


class PrivateApt:
    """apt with a source list, package lists and cache of its own, all inside `folder`."""

    def __init__(self, folder: Path, source_lines: Iterable[str]) -> None:
        for needed in ("lists/partial", "cache/archives/partial", "none"):
            (folder / needed).mkdir(parents=True, exist_ok=True)
        (folder / "sources.list").write_text("".join(f"{line}\n" for line in source_lines))
        settings = {
            "Dir::Etc::SourceList": folder / "sources.list",
            "Dir::Etc::SourceParts": folder / "none",
            "Dir::State::Lists": folder / "lists",
            "Dir::Cache": folder / "cache",
            "Acquire::Languages": "none",
            "Acquire::Retries": 1,
        }
        self._options = [f"-o{name}={value}" for name, value in settings.items()]

    def run(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        command = [program, *self._options, *arguments]
        outcome = process.run(command, cwd=cwd, env={"LC_ALL": "C"}, timeout=_SECONDS_ALLOWED)
        if not outcome.ok:
            complaint = re.search(r"^E: (.*)", outcome.stderr, re.MULTILINE)
            raise DeployError(complaint[1] if complaint else f"{program} {outcome.ending}")
        return outcome.stdout

    def update(self) -> None:
        self.run("apt-get", "update", "--error-on=any")

    def download_source(self, package: str, sha256: str, into: Path) -> None:
        """Debian's revisions come and go; ask for whichever has the tarball that we pinned."""
        for record in self.run("apt-cache", "showsrc", "--only-source", package).split("\n\n"):
            if sha256 in record and (version := re.search(r"^Version: (.+)", record, re.MULTILINE)):
                wanted = f"{package}={version[1]}"
                self.run("apt-get", "source", "--download-only", "--tar-only", wanted, cwd=into)
                return
        raise DeployError(f"the mirror has no version of {package} with the pinned checksum")


def unpacked(home: Path, suite: str, architecture: str, packages: Sequence[str]) -> Path:
    """A folder in `home` with these binary packages, without their dependencies."""
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    root = home / f"{suite}-{architecture}-{digest}"
    home.mkdir(parents=True, exist_ok=True)
    with locked(home / "lock", "the Debian packages"):
        if not root.exists():
            say(f"Downloading {packages[0]} from Debian {suite}")
            with tempfile.TemporaryDirectory(dir=home) as scratch:
                _unpack(suite, architecture, packages, Path(scratch)).rename(root)
    return root


def _unpack(suite: str, architecture: str, packages: Sequence[str], scratch: Path) -> Path:
    mirrors = debian_mirrors()
    if not mirrors:
        raise InputError(f"this machine has no Debian mirror to get {packages[0]} from")
    line = f"deb [arch={architecture} signed-by={_KEYRING}] {mirrors[0]} {suite} main"
    apt = PrivateApt(scratch / "apt", [line])
    foreign = (f"-oAPT::Architecture={architecture}", "-oDir::State::status=/dev/null")
    apt.run("apt-get", *foreign, "update", "--error-on=any")
    apt.run("apt-get", *foreign, "download", *packages, cwd=scratch)
    for package in scratch.glob("*.deb"):
        process.run(["dpkg", "-x", package, scratch / "root"]).require()
    return scratch / "root"
