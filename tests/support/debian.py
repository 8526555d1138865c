"""Other people's real binaries: Debian's packages, unpacked into the cache and never installed."""

import platform
import shutil

import pytest

from armnn_deploy.base import apt
from armnn_deploy.base.locations import cache_home

_TRIPLE = "arm-linux-gnueabihf"

ARMHF_RUNTIME = ("libc6", "libgcc-s1", "libstdc++6")


def unpacked(suite, architecture, *packages):
    """A folder that holds these packages, without their dependencies."""
    return apt.unpacked(cache_home() / "test-packages", suite, architecture, packages)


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
