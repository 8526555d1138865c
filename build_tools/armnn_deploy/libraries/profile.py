"""The Conan profiles of a toolchain."""

import platform
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.templates import render
from armnn_deploy.target.target import Target, c_compiler_beside

# Position-independent, so that one archive serves static and shared programs. A section for each
# function and object, so that the linker can drop it. No warnings: the code is not ours to mend.
_LIBRARY_FLAGS = ("-fPIC", "-ffunction-sections", "-fdata-sections", "-w", "-Wno-psabi")
_ARCHITECTURES = {"aarch64": "armv8", "x86_64": "x86_64"}
_BINUTILS = ("ar", "nm", "objcopy", "objdump", "ranlib", "strip")


def binary_identity(target: Target) -> dict[str, str]:
    """What decides the libraries' bytes, beyond the recipes.

    Conan's own settings know only the architecture and the compiler's major version, and would
    hand one CPU's binaries to another. The flags name the CPU, the FPU and the sysroot.
    """
    return {
        "compiler": target.banner,
        "glibc": target.libc_version,
        "flags": shlex.join([*target.flags, *_LIBRARY_FLAGS]),
    }


def render_profile(target: Target, jobs: int) -> str:
    """For our own recipes."""
    return _render(_settings(target), _conf(target, jobs), own_sources=target.own_sources)


def profiles_for_any_recipe(target: Target, jobs: int) -> tuple[str, str]:
    """The same with all that others' recipes expect, and one for the tools that they run here."""
    board = target.board
    compilers = {"c": _c_compiler(target), "cpp": str(target.compiler)}
    # A configure script learns from warnings what the compiler lacks.
    flags = [*target.flags, *(flag for flag in _LIBRARY_FLAGS if flag != "-w")]
    link_flags = list(map(_for_cmake, (*target.flags, *target.board.link_flags)))
    conf = _conf(target, jobs) | {
        "tools.build:compiler_executables": compilers,
        "tools.build:cflags": list(map(_for_cmake, flags)),
        "tools.build:cxxflags": list(map(_for_cmake, flags)),
        "tools.build:exelinkflags": link_flags,
        "tools.build:sharedlinkflags": link_flags,
        **({"tools.build:sysroot": str(board.sysroot)} if board.sysroot else {}),
        **({} if board.is_native else {"tools.gnu:host_triplet": target.triple}),
        "tools.build.cross_building:cross_build": not board.is_native,
        "tools.build:skip_test": True,
        "tools.graph:skip_test": True,
        # A package that is wholly inside another still has a licence to ship.
        "tools.graph:skip_binaries": False,
    }
    variables = {
        "CC": compilers["c"],
        "CXX": compilers["cpp"],
        **{name.upper(): str(target.binutil(name)) for name in _BINUTILS},
        "ASMFLAGS": shlex.join(flags),
        **{f"CMAKE_{it}_COMPILER_LAUNCHER": ";".join(target.launcher) for it in ("C", "CXX")},
    }
    settings = _settings(target) | {"compiler.cppstd": "gnu17"}
    host = _render(settings, conf, variables=variables, options=["*:shared=False"])
    return host, _machine_profile(settings, jobs)


def _machine_profile(settings: dict[str, object], jobs: int) -> str:
    """It names each tool, because a sourced SDK has put the board's into the environment."""
    native = {"arch": _ARCHITECTURES[platform.machine()]}
    native |= {"compiler": "gcc", "compiler.libcxx": "libstdc++11"}
    if shutil.which("g++"):
        native["compiler.version"] = process.run(["g++", "-dumpversion"]).stdout.strip()
    conf = {"tools.build:jobs": jobs, "tools.cmake.cmaketoolchain:generator": "Ninja"}
    variables = {"CC": "gcc", "CXX": "g++", **{name.upper(): name for name in _BINUTILS}}
    return _render(settings | native, conf, variables=variables)


def _c_compiler(target: Target) -> str:
    """Beside the C++ compiler, or beside the one that this is a wrapper of."""
    wrapped = re.findall(r"^COLLECT_GCC=(.+)", process.run([target.compiler, "-v"]).stderr, re.M)
    for path in map(Path, (target.compiler, *wrapped)):
        beside = c_compiler_beside(path)
        if beside != path and (found := shutil.which(beside)):
            return str(found)
    raise InputError(
        f"`requires` needs a C compiler, and there is none beside {target.compiler}",
        "Name the toolchain's own g++ or clang++ in the board file.",
    )


def _render(settings: dict[str, object], conf: Mapping[str, object], **sections: object) -> str:
    empty: dict[str, object] = {"own_sources": (), "options": (), "variables": {}}
    return render("conan-profile.j2", settings=settings, conf=conf, **(empty | sections))


def _settings(target: Target) -> dict[str, object]:
    armv7 = "armv7hf" if target.board.float_abi == "hard" else "armv7"
    return {
        "os": "Linux",
        "arch": _ARCHITECTURES.get(target.board.arch, armv7),
        "compiler": "clang" if target.is_clang else "gcc",
        "compiler.version": target.major_version,
        "compiler.libcxx": "libc++" if target.cxx_library == "c++" else "libstdc++11",
        "build_type": "Release",
    }


def _conf(target: Target, jobs: int) -> dict[str, object]:
    flags = [*target.flags, *_LIBRARY_FLAGS]
    return {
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


def _for_cmake(flag: str) -> str:
    """Conan pastes it into a CMake string, CMake that into a Ninja file, and Ninja into a shell."""
    return re.sub(r'[\\"$]', r"\\\g<0>", shlex.quote(flag).replace("$", "$$"))
