"""Other people's real binaries: Debian's packages, unpacked into the cache and never installed."""

import hashlib
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from armnn_deploy.base.files import locked
from armnn_deploy.base.locations import cache_home
from armnn_deploy.packages.apt import PrivateApt, debian_mirrors

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_TRIPLE = "arm-linux-gnueabihf"

ARMHF_RUNTIME = ("libc6", "libgcc-s1", "libstdc++6")


def unpacked(suite, architecture, *packages):
    """A folder that holds these packages, without their dependencies."""
    home = cache_home() / "test-packages"
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    root = home / f"{suite}-{architecture}-{digest}"
    home.mkdir(parents=True, exist_ok=True)
    with locked(home / "lock", "the test packages"):
        if not root.exists():
            with tempfile.TemporaryDirectory(dir=home) as scratch:
                _unpack(suite, architecture, packages, Path(scratch)).rename(root)
    return root


def _unpack(suite, architecture, packages, scratch):
    mirrors = debian_mirrors()
    if not mirrors:
        pytest.skip("this machine has no Debian mirror to download packages from")
    line = f"deb [arch={architecture} signed-by={_KEYRING}] {mirrors[0]} {suite} main"
    apt = PrivateApt(scratch / "apt", [line])
    foreign = (f"-oAPT::Architecture={architecture}", "-oDir::State::status=/dev/null")
    apt.run("apt-get", *foreign, "update", "--error-on=any")
    apt.run("apt-get", *foreign, "download", *packages, cwd=scratch)
    for package in scratch.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, scratch / "root"], check=True)
    return scratch / "root"


def compiler_of_2021():
    """A `g++` for armhf that is GCC 10.2 with glibc 2.31, and uses the installed binutils."""
    if platform.machine() != "x86_64":
        pytest.skip("the 2021 cross toolchain is unpacked for x86-64 hosts only")
    tools = [f"{tool}-10-{_TRIPLE}" for tool in ("cpp", "gcc", "g++")]
    parts = ("libc6", "libc6-dev", "linux-libc-dev", "libgcc-10-dev", "libstdc++-10-dev")
    shared = ("libgcc-s1", "libstdc++6")
    root = unpacked("bullseye", "amd64", *tools, *(f"{p}-armhf-cross" for p in parts + shared))
    binutils = root / "usr" / _TRIPLE / "bin"
    binutils.mkdir(exist_ok=True)
    for tool in ("as", "ld", "ar", "objcopy", "strip"):
        if not (binutils / tool).exists():
            (binutils / tool).symlink_to(shutil.which(f"{_TRIPLE}-{tool}"))
    return root / "usr" / "bin" / f"{_TRIPLE}-g++-10"


def debian_armnn(suite, *backends):
    """A sysroot with Debian's Arm NN for armhf, its headers, and these loadable backends."""
    core, abi = ("libarmnn33t64", 33) if suite == "trixie" else ("libarmnn22", 22)
    plugins = [f"libarmnn-{backend.lower()}-backend{abi}" for backend in backends]
    return unpacked(suite, "armhf", *ARMHF_RUNTIME, core, "libarmnn-dev", *plugins)


def debian_acl(suite):
    """A sysroot with Debian's Arm Compute Library for armhf: shared, static and headers."""
    shared = "libarm-compute43" if suite == "trixie" else "libarm-compute20"
    return unpacked(suite, "armhf", *ARMHF_RUNTIME, shared, "libarm-compute-dev")
