"""The software bill of materials of a program, in CycloneDX 1.6."""

import hashlib
import importlib.metadata
import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from armnn_deploy.base import process
from armnn_deploy.base.files import sha256_of
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.libraries.recipes import load_recipes
from armnn_deploy.target.target import Toolchain

_Json = dict[str, Any]

_GCC_RUNTIME_LICENCE = "GPL-3.0-or-later WITH GCC-exception-3.1"
# What Arm NN's sources carry in third-party/.
_BUNDLED_LICENCES = {"fmt": "MIT", "ghc": "MIT", "half": "MIT", "mapbox": "BSD-3-Clause"}


def render_sbom(
    program: Path,
    libraries: Libraries,
    toolchain: Toolchain,
    *,
    static: bool,
    further_libraries: list[Path],
    models: Mapping[str, bytes],
) -> str:
    """It has no time in it, and its serial number comes from its contents, so that it repeats."""
    version = importlib.metadata.version("armnn-deploy")
    components = [
        *map(_package, libraries.packages),
        _component("armnn-deploy", version=version, licence="MIT"),
        *(_runtime(toolchain) if static else ()),
        *(_component(path.name, sha256=sha256_of(path)) for path in further_libraries),
        *(
            _component(name, "machine-learning-model", sha256=hashlib.sha256(content).hexdigest())
            for name, content in models.items()
        ),
    ]
    subject = _component(program.name, "application", sha256=sha256_of(program))
    body = {
        "metadata": {
            "component": subject,
            "tools": {
                "components": [{"type": "application", "name": "armnn-deploy", "version": version}]
            },
            "properties": [
                {"name": "armnn-deploy:board", "value": toolchain.board.name},
                {"name": "armnn-deploy:compiler", "value": toolchain.banner},
            ],
        },
        "components": components,
        "dependencies": [
            {"ref": subject["bom-ref"], "dependsOn": [each["bom-ref"] for each in components]}
        ],
    }
    serial = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(body)).urn
    head = {"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": serial, "version": 1}
    return json.dumps(head | body, indent=2) + "\n"


def _component(
    name: str, kind: str = "library", *, version: str = "", licence: str = "", sha256: str = ""
) -> _Json:
    optional = {
        "version": version,
        "purl": version and f"pkg:generic/{name.replace('+', '%2B')}@{version}",
        "licenses": licence and [{"expression": licence}],
        "hashes": sha256 and [{"alg": "SHA-256", "content": sha256}],
    }
    known = {key: value for key, value in optional.items() if value}
    return {"type": kind, "bom-ref": f"{kind}:{name}", "name": name, **known}


def _package(package: Package) -> _Json:
    component = _component(package.name, version=package.version, licence=package.license)
    for recipe in load_recipes():
        if package.revision and (recipe.name, recipe.version) == (package.name, package.version):
            hashes = [{"alg": "SHA-256", "content": recipe.source.sha256}]
            source = {"type": "source-distribution", "url": recipe.source.url, "hashes": hashes}
            component["externalReferences"] = [source]
            if patches := sorted(path.name for path in recipe.folder.glob("patches/*")):
                component["pedigree"] = {"notes": f"Patched by armnn-deploy: {', '.join(patches)}"}
    bundled = [
        _component(name, licence=licence)
        for name, licence in _BUNDLED_LICENCES.items()
        if (package.folder / "licenses" / name).is_dir()
    ]
    return component | ({"components": bundled} if bundled else {})


def _runtime(toolchain: Toolchain) -> list[_Json]:
    """With the names under which vulnerability databases know them."""
    glibc = ".".join(map(str, toolchain.glibc))
    gcc = process.run([toolchain.compiler, "-dumpfullversion"]).require().stdout.strip()
    return [
        _component(
            name, version=version, licence=licence, sha256=sha256_of(toolchain.library(file))
        )
        | {"cpe": f"cpe:2.3:a:gnu:{product}:{version}:*:*:*:*:*:*:*"}
        for name, file, product, version, licence in (
            ("glibc", "libc.a", "glibc", glibc, "LGPL-2.1-or-later"),
            ("libstdc++", "libstdc++.a", "gcc", gcc, _GCC_RUNTIME_LICENCE),
            ("libgcc", "libgcc.a", "gcc", gcc, _GCC_RUNTIME_LICENCE),
        )
    ]
