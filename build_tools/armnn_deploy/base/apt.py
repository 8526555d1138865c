"""Downloading from this machine's mirrors, without root and without touching apt's set-up."""

import hashlib
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import locked
from armnn_deploy.base.patience import ConnectionLostError, Patience, WrongFileError, received
from armnn_deploy.base.progress import say

_SECONDS_ALLOWED = 1800
_HELPER = "/usr/lib/apt/apt-helper"
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def debian_mirrors() -> list[str]:
    """The archives from which this machine gets its own release, if that is Debian."""
    release = platform.freedesktop_os_release()
    if release["ID"] != "debian":
        return []
    moving = ("oldstable", "stable", "testing", "unstable", "sid")
    return _mirrors({release.get("VERSION_CODENAME"), *moving})


def source_pools() -> list[str]:
    """The folders of this machine's mirrors in which Debian's source archives may lie."""
    # Ubuntu copies them from Debian. Its derivatives name the release that they build on, too.
    ubuntu = _mirrors({platform.freedesktop_os_release().get("UBUNTU_CODENAME")})
    return [
        *(f"{mirror}pool/main" for mirror in debian_mirrors()),
        *(f"{mirror}pool/universe" for mirror in ubuntu),
    ]


def _mirrors(suites: Collection[str | None]) -> list[str]:
    """Each ends in a slash."""
    if not shutil.which("apt-get"):
        return []
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    targets = process.run(["apt-get", "indextargets", "--no-release-info", "--format", fields])
    rows = (line.split() for line in targets.stdout.splitlines())
    return list(dict.fromkeys(it[0] for it in rows if it[2:] == ["main"] and it[1] in suites))


def download_file(url: str, part: Path, sha256: str, size: int | None, patience: Patience) -> None:
    """With apt's own proxies, logins, retries and resumption. No Release file is asked for."""
    # apt gets time for all its attempts. It would bear a trickle for ever, so we watch that.
    window = patience.seconds * patience.attempts
    settings = {
        "Acquire::Retries": patience.attempts - 1,
        "Acquire::Retries::Delay::Maximum": int(4 * patience.pause),
        "Acquire::http::Timeout": patience.seconds,
        "Acquire::https::Timeout": patience.seconds,
    }
    sums = [f"SHA256:{sha256}", *([f"Checksum-FileSize:{size}"] if size else [])]
    command = [_HELPER, *_options(settings), "download-file", url, str(part.absolute()), *sums]
    with process.started(command, env={"LC_ALL": "C"}) as helper:
        while helper.returncode is None:
            before = received(part)
            try:
                _, said = helper.communicate(timeout=window)
            except subprocess.TimeoutExpired:
                if abs(received(part) - before) < patience.least_bytes:
                    message = f"less than {patience.least_bytes:,} bytes in {window} seconds"
                    raise ConnectionLostError(message) from None
    if helper.returncode:
        complaint = re.search(r"^E: (?:Failed to fetch \S+\s+)?(.*)", said, re.MULTILINE)
        reason = complaint[1] if complaint else "apt-helper failed"
        if re.match("Hash Sum mismatch|File has unexpected size", reason):
            raise WrongFileError(f"wrong checksum, the SHA-256 should be {sha256}")
        raise (DeployError if re.match(r"40\d |File not found", reason) else ConnectionLostError)(
            reason
        )


def _options(settings: Mapping[str, object]) -> list[str]:
    return [f"-o{name}={value}" for name, value in settings.items()]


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
            "Acquire::Retries": 3,
            # A frozen mirror and a retired suite have Release files that are signed, but expired.
            "Acquire::Check-Valid-Until": "false",
        }
        self._options = _options(settings)

    def run(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        command = [program, *self._options, *arguments]
        outcome = process.run(command, cwd=cwd, env={"LC_ALL": "C"}, timeout=_SECONDS_ALLOWED)
        if not outcome.ok:
            complaint = re.search(r"^E: (.*)", outcome.stderr, re.MULTILINE)
            raise DeployError(complaint[1] if complaint else f"{program} {outcome.ending}")
        return outcome.stdout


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
