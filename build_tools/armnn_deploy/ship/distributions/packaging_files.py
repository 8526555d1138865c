"""The external tree for Buildroot and the layer for Yocto."""

import hashlib
import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.templates import render
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.ship.distributions.source_tree import source_tree
from armnn_deploy.ship.distributions.upstreams import LicenceFile, upstreams
from armnn_deploy.ship.tarball import tarball_of

FOLDERS = ("buildroot/", "yocto/")

# The image has a C library, which its maker updates, and Yocto's toolchains may have no libc.a.
_LINK_OPTION = "--dynamic-libc"
# Buildroot has a NAME_DIR of its own for these, or either reads a meaning into the name.
_RESERVED = re.compile(
    r"(base|binaries|br2|build|config|dl|graphs|linux|skeleton|staging|target|toolchain|top)"
    r"|(host|nativesdk|lib32|lib64)(-.*)?|.*-(native|cross|crosssdk|initial|dbg|dev|doc|src)|\d.*|"
)


@dataclass(frozen=True)
class Packaging:
    files: Mapping[str, str | bytes]
    rows: Mapping[str, list[str]]
    """For the summary."""


def packaging(environment: Environment, out: Path, options: Mapping[str, Any]) -> Packaging:
    try:
        tree = source_tree(environment, out, options)
    except OSError as error:  # an SDK does not read the project's files, and must not fail for one
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    name, project = package_name(tree.program), environment.project
    version = re.sub(r"[^A-Za-z0-9.+~]", ".", (project and project.settings.version) or "0")
    archive = tarball_of(f"{name}-{version}", tree.files, tree.executables)
    sha256 = hashlib.sha256(archive).hexdigest()
    values = {
        "name": name,
        "prefix": name.upper().replace("-", "_"),
        "program": tree.program,
        "is_users": project is not None,
        "version": version,
        "sha256": sha256,
        "board": environment.board,
        "upstreams": upstreams(),
        "licence_files": [_licence_file(it, tree.files[it]) for it in tree.licence_files],
        "link_option": _LINK_OPTION,
        # Any other path would need quoting for Kconfig, Make, BitBake and the shell alike.
        "python": sys.executable if re.fullmatch(r"[\w./+@-]+", sys.executable) else "python3",
    }
    package, layer = f"buildroot/package/{name}", f"yocto/meta-{name}"
    recipes = f"{layer}/recipes-apps/{name}"
    templates = {
        "buildroot/external.desc": "buildroot/external.desc",
        "buildroot/external.mk": "buildroot/external.mk",
        "buildroot/Config.in": "buildroot/external.in",
        f"{package}/Config.in": "buildroot/package.in",
        f"{package}/{name}.mk": "buildroot/package.mk",
        f"{package}/{name}.hash": "buildroot/package.hash",
        f"{layer}/conf/layer.conf": "yocto/layer.conf",
        f"{layer}/README": "yocto/readme",
        f"{recipes}/{name}_{version}.bb": "yocto/recipe.bb",
    }
    files: dict[str, str | bytes] = {
        **{path: render(f"distributions/{it}.j2", **values) for path, it in templates.items()},
        f"{package}/{name}-{version}-{sha256[:8]}.tar.gz": archive,
        f"{recipes}/files/{name}-{version}.tar.gz": archive,
        "buildroot/requirements.txt": tree.requirements,
        f"{layer}/requirements.txt": tree.requirements,
    }
    external, added = (shlex.quote(os.path.abspath(out / it)) for it in ("buildroot", layer))  # noqa: PTH100
    rows = {
        "buildroot": [f"make BR2_EXTERNAL={external} menuconfig, and select {name}"],
        "yocto": [f"bitbake-layers add-layer {added} && bitbake {name}"],
        "sources": [f"both hold a copy of those of {tree.program}"] if project else [],
    }
    return Packaging(files, rows)


def package_name(program: str) -> str:
    """The nearest that both distributions take."""
    name = "-".join(re.findall("[a-z0-9]+", program.lower()))
    return f"app-{name}-bin".replace("--", "-") if _RESERVED.fullmatch(name) else name


def _licence_file(path: str, text: bytes) -> LicenceFile:
    md5 = hashlib.md5(text, usedforsecurity=False)
    return LicenceFile(path, md5.hexdigest(), hashlib.sha256(text).hexdigest())
