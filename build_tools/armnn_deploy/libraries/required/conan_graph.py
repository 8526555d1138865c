"""From Conan's graph of installed packages to what a program compiles and links with."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.libraries.conan import Node
from armnn_deploy.libraries.required.required_packages import RequiredPackage


def packages_in(nodes: Mapping[str, Node]) -> tuple[RequiredPackage, ...]:
    """All that are built for the board: tools only ran here, and are no part of the program."""
    seen = nodes["0"]["dependencies"]
    return tuple(
        _package(nodes[number], seen.get(number, {}))
        for number in dict.fromkeys([*seen, *nodes])
        if number != "0" and nodes[number]["context"] == "host" and not nodes[number]["test"]
    )


def _package(node: Node, traits: Mapping[str, Any]) -> RequiredPackage:
    """`traits` say whether its headers and its libraries reach the program."""
    folder = Path(node["package_folder"])
    infos = {name: it for name, it in node["cpp_info"].items() if isinstance(it, dict)}
    # The root counts only if there are no components.
    components = [it for name, it in infos.items() if name != "root"][::-1] or [infos["root"]]

    def values(trait: str, key: str) -> list[str]:
        used = components if traits.get(trait) else []
        return [value for it in used for value in it[key] or ()]

    def relative(paths: list[str]) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(Path(os.path.relpath(folder / it, folder)) for it in paths))

    defines = [f"-D{it}" for it in dict.fromkeys(values("headers", "defines"))]
    archives = [_archive(node, it, values("libs", "libdirs")) for it in values("libs", "libs")]
    # A library of headers alone has its system libraries too.
    either = "libs" if traits.get("libs") else "headers"
    system_libraries = (f"-l{it}" for it in dict.fromkeys(values(either, "system_libs")))
    licence = node["license"] or ()
    return RequiredPackage(
        name=node["name"],
        version=node["version"],
        user=node["user"] or "",
        channel=node["channel"] or "",
        license=licence if isinstance(licence, str) else " AND ".join(licence),
        homepage=node["homepage"] or "",
        cpe=(infos["root"]["properties"] or {}).get("cpe", ""),
        revision=node["rrev"],
        package_id=node["package_id"],
        folder=folder,
        include_dirs=relative([it for it in values("headers", "includedirs") if Path(it).is_dir()]),
        archives=relative([*values("libs", "objects"), *archives]),
        c_flags=(*defines, *values("headers", "cflags")),
        cxx_flags=(*defines, *values("headers", "cxxflags")),
        link_flags=(*values(either, "exelinkflags"), *system_libraries),
    )


def _archive(node: Node, name: str, folders: list[str]) -> str:
    for folder in folders:
        for path in (Path(folder, f"lib{name}.a"), Path(folder, name)):
            if path.suffix == ".a" and path.is_file():
                return str(path)
    raise InputError(
        f"{node['name']}/{node['version']} names the library {name}, but has no lib{name}.a",
        "Only static libraries can be linked. Choose them in package_options, if the recipe can.",
    )
