"""The files through which CMake and pkg-config find an SDK. None of them knows where it lies."""

import re
import shlex
import shutil
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base.templates import render
from armnn_deploy.device.shown_cpu import cpu_files, cpu_option
from armnn_deploy.ship.sdk_plan import SHARED_LIBRARY, link_options
from armnn_deploy.target.target import Target, c_compiler_beside

_TEMPLATES = {
    "toolchain.cmake": "toolchain.cmake",
    "lib/cmake/armnn/armnnConfig.cmake": "config.cmake",
    "lib/cmake/armnn/armnnConfigVersion.cmake": "version.cmake",
    # In lower case, a file answers to any spelling of the name, such as upstream's Armnn.
    "lib/cmake/armnn/armnn-config.cmake": "config.cmake",
    "lib/cmake/armnn/armnn-config-version.cmake": "version.cmake",
    "lib/pkgconfig/armnn.pc": "armnn.pc",
}
# Those that every board needs, and those that the audit reads.
_BOARD_KEYS = {"name", "arch", "cpu", "fpu", "float_abi", "cores", "memory_mb", "qemu_cpu"}
_BOARD_KEYS |= {"compiler", "toolchain", "extensions", "glibc", "glibcxx"}


def render_sdk_files(
    target: Target, version: str, backends: Sequence[str], *, has_shared_library: bool
) -> dict[str, str]:
    board, compiler = target.board, target.compiler
    named = board if board.toolchain else board.model_copy(update={"compiler": compiler.name})
    values = {
        "board": board,
        "version": version,
        "backends": backends,
        "link_options": link_options(target),
        "shared_library": SHARED_LIBRARY if has_shared_library else None,
        "cxx": _as_typed(compiler),
        "cc": _as_typed(c_compiler_beside(compiler)),
        "flags": shlex.join(target.flags),
        "cxx_library": target.cxx_library,
        "runtime_root": target.runtime_root,
        "cpu_option": cpu_option(board),
        "cpu_files": cpu_files(board, board.cores),
        "tool_folder": sysconfig.get_path("scripts"),
        "quoted": _cmake_string,
    }
    shared = {"lib/pkgconfig/armnn-shared.pc": "armnn-shared.pc"} if has_shared_library else {}
    templates = _TEMPLATES | shared
    return {
        **{name: render(f"sdk/{template}.j2", **values) for name, template in templates.items()},
        "board.toml": named.to_toml(_BOARD_KEYS),
    }


def _as_typed(program: Path) -> str:
    """Its bare name if PATH finds it, which then works on other machines too."""
    return program.name if shutil.which(program.name) == str(program) else str(program)


def _cmake_string(text: object) -> str:
    return '"' + re.sub(r'([\\"$])', r"\\\1", str(text)) + '"'
