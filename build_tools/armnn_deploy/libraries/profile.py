"""The Conan profile of a toolchain."""

import re
import shlex

from armnn_deploy.base.templates import render
from armnn_deploy.target.target import Target

# Position-independent, so that one archive serves static and shared programs. A section for each
# function and object, so that the linker can drop it. No warnings: the code is not ours to mend.
_LIBRARY_FLAGS = ("-fPIC", "-ffunction-sections", "-fdata-sections", "-w", "-Wno-psabi")


def binary_identity(target: Target) -> dict[str, str]:
    """What decides the libraries' bytes, beyond the recipes.

    Conan's own settings know only the architecture and the compiler's major version, and would
    hand one CPU's binaries to another. The flags name the CPU, the FPU and the sysroot.
    """
    return {
        "compiler": target.banner,
        "glibc": ".".join(map(str, target.glibc)),
        "flags": shlex.join([*target.flags, *_LIBRARY_FLAGS]),
    }


def render_profile(target: Target, jobs: int) -> str:
    board = target.board
    armv7 = "armv7hf" if board.float_abi == "hard" else "armv7"
    flags = [*target.flags, *_LIBRARY_FLAGS]
    conf = {
        "user.armnn_deploy:identity": binary_identity(target),
        "tools.info.package_id:confs": ["user.armnn_deploy:identity"],
        "tools.build:compiler_executables": {"cpp": str(target.compiler)},
        "tools.build:cxxflags": [_for_cmake(flag) for flag in flags],
        "user.armnn_deploy.tools:flags": flags,
        "user.armnn_deploy.tools:ar": [str(target.binutil("ar"))],
        "user.armnn_deploy.tools:launcher": list(target.launcher),
        "tools.build:jobs": jobs,
        "tools.cmake.cmaketoolchain:generator": "Ninja",
        # Also on an aarch64 host, where Conan would take the build for a native one.
        "tools.build.cross_building:cross_build": True,
    }
    arch = {"armv7": armv7, "aarch64": "armv8", "x86_64": "x86_64"}[board.arch]
    return render("conan-profile.j2", arch=arch, target=target, conf=conf)


def _for_cmake(flag: str) -> str:
    """Conan pastes it into a CMake string, CMake that into a Ninja file, and Ninja into a shell."""
    return re.sub(r'[\\"$]', r"\\\g<0>", shlex.quote(flag).replace("$", "$$"))
