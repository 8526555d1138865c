"""The files through which CMake and pkg-config find an SDK. None of them knows where it lies."""

import json
import re
import shlex
import shutil
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from armnn_deploy.base.templates import render
from armnn_deploy.target.target import Toolchain

_TEMPLATES = {
    "toolchain.cmake": "toolchain.cmake",
    "lib/cmake/armnn/armnnConfig.cmake": "config.cmake",
    "lib/cmake/armnn/armnnConfigVersion.cmake": "version.cmake",
    "lib/pkgconfig/armnn.pc": "armnn.pc",
}
_AUDITED_KEYS = {"format", "name", "arch", "cpu", "fpu", "float_abi", "glibc", "glibcxx"}
_REQUIRED_KEYS = {"cores", "memory_mb", "qemu_cpu"}


def render_sdk_files(
    toolchain: Toolchain, version: str, backends: Sequence[str], link_options: Sequence[str]
) -> dict[str, str]:
    board, compiler = toolchain.board, toolchain.compiler
    c_compiler = compiler.with_name(compiler.name.replace("g++", "gcc").replace("c++", "cc"))
    values = {
        "board": board,
        "version": version,
        "backends": backends,
        "link_options": link_options,
        "cxx": _as_typed(compiler),
        "cc": _as_typed(c_compiler),
        "flags": shlex.join(toolchain.flags),
        "runtime_root": toolchain.runtime_root,
        "tool_folder": sysconfig.get_path("scripts"),
        "quoted": _cmake_string,
    }
    keys = board.model_dump(include=_AUDITED_KEYS | _REQUIRED_KEYS, exclude_none=True)
    keys["compiler"] = compiler.name
    return {
        **{name: render(f"sdk/{template}.j2", **values) for name, template in _TEMPLATES.items()},
        "board.toml": "".join(
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()
        ),
    }


def _as_typed(program: Path) -> str:
    """Its bare name if PATH finds it, which then works on other machines too."""
    return program.name if shutil.which(program.name) == str(program) else str(program)


def _cmake_string(text: object) -> str:
    return '"' + re.sub(r'([\\"$])', r"\\\1", str(text)) + '"'
