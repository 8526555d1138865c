"""Debian's binary packages, of any release and architecture, unpacked and never installed."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.apt import PrivateApt, debian_mirrors
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import locked
from armnn_deploy.base.progress import say

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def unpacked(home: Path, suite: str, architecture: str, packages: Sequence[str]) -> Path:
    """A folder in `home` that holds these packages, without their dependencies."""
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
