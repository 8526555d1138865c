"""The software bill of materials of a program, in CycloneDX 1.6."""

import hashlib
import importlib.metadata
import uuid
from collections.abc import Mapping
from pathlib import Path

from cyclonedx import model as cdx
from cyclonedx.model.bom import Bom, BomMetaData
from cyclonedx.model.component import Component, ComponentType, Pedigree
from cyclonedx.model.license import LicenseExpression
from cyclonedx.model.tool import ToolRepository
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

from armnn_deploy.base import process
from armnn_deploy.base.files import sha256_of
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.libraries.recipes import all_recipes
from armnn_deploy.target.target import Target

_GCC_RUNTIME_LICENCE = "GPL-3.0-or-later WITH GCC-exception-3.1"
# What Arm NN's sources carry in third-party/.
_BUNDLED_LICENCES = {"fmt": "MIT", "ghc": "MIT", "half": "MIT", "mapbox": "BSD-3-Clause"}


def render_sbom(
    program: Path,
    libraries: Libraries,
    target: Target,
    *,
    static: bool,
    further_libraries: list[Path],
    models: Mapping[str, bytes],
) -> str:
    """It has no time in it, and its serial number comes from its contents, so that it repeats."""
    version = importlib.metadata.version("armnn-deploy")
    components = [
        *_packages(libraries),
        _component("armnn-deploy", version=version, licence="MIT"),
        *(_runtime(target) if static else ()),
        *(_component(path.name, sha256=sha256_of(path)) for path in further_libraries),
        *(
            _component(
                name,
                ComponentType.MACHINE_LEARNING_MODEL,
                sha256=hashlib.sha256(content).hexdigest(),
            )
            for name, content in models.items()
        ),
    ]
    subject = _component(program.name, ComponentType.APPLICATION, sha256=sha256_of(program))
    tool = Component(type=ComponentType.APPLICATION, name="armnn-deploy", version=version)
    facts = {"armnn-deploy:board": target.board.name, "armnn-deploy:compiler": target.banner}
    metadata = BomMetaData(
        component=subject,
        tools=ToolRepository(components=[tool]),
        properties=[cdx.Property(name=name, value=value) for name, value in facts.items()],
    )
    metadata.timestamp = None  # type: ignore[assignment]
    bom = Bom(components=components, metadata=metadata, serial_number=uuid.UUID(int=0))
    bom.register_dependency(subject, components)
    bom.serial_number = uuid.uuid5(uuid.NAMESPACE_OID, JsonV1Dot6(bom).output_as_string())
    return JsonV1Dot6(bom).output_as_string(indent=2) + "\n"


def _component(
    name: str,
    kind: ComponentType = ComponentType.LIBRARY,
    *,
    version: str = "",
    licence: str = "",
    sha256: str = "",
    cpe: str | None = None,
) -> Component:
    return Component(
        type=kind,
        bom_ref=f"{kind.value}:{name}",
        name=name,
        version=version or None,
        purl=PackageURL("generic", name=name, version=version) if version else None,
        licenses=[LicenseExpression(licence)] if licence else (),
        hashes=_hashes(sha256),
        cpe=cpe,
    )


def _hashes(sha256: str) -> list[cdx.HashType]:
    return [cdx.HashType(alg=cdx.HashAlgorithm.SHA_256, content=sha256)] if sha256 else []


def _packages(libraries: Libraries) -> list[Component]:
    """A user's own Arm NN brings one FlatBuffers, and the interpreter another."""
    components: dict[str, Component] = {}
    for package in libraries.packages:
        component = _package(package)
        if str(component.bom_ref) in components:
            component.bom_ref.value = f"{component.bom_ref}@{package.version}"
        components[str(component.bom_ref)] = component
    return list(components.values())


def _package(package: Package) -> Component:
    component = _component(package.name, version=package.version, licence=package.license)
    for recipe in all_recipes():
        if package.revision and (recipe.name, recipe.version) == (package.name, package.version):
            kind, source = cdx.ExternalReferenceType.SOURCE_DISTRIBUTION, recipe.source
            component.external_references.add(
                cdx.ExternalReference(
                    type=kind, url=cdx.XsUri(source.url), hashes=_hashes(source.sha256)
                )
            )
            if patches := sorted(path.name for path in recipe.folder.glob("patches/*")):
                component.pedigree = Pedigree(
                    notes=f"Patched by armnn-deploy: {', '.join(patches)}"
                )
    for name, licence in _BUNDLED_LICENCES.items():
        if (package.folder / "licenses" / name).is_dir():
            bundled = _component(name, licence=licence)
            bundled.bom_ref.value = f"{component.bom_ref}/{name}"  # two packages may bundle it
            component.components.add(bundled)
    return component


def _runtime(target: Target) -> list[Component]:
    """With the names under which vulnerability databases know them."""
    glibc = ".".join(map(str, target.glibc))
    gcc = process.run([target.compiler, "-dumpfullversion"]).require().stdout.strip()
    return [
        _component(
            name,
            version=version,
            licence=licence,
            sha256=sha256_of(target.library(file)),
            cpe=f"cpe:2.3:a:gnu:{product}:{version}:*:*:*:*:*:*:*",
        )
        for name, file, product, version, licence in (
            ("glibc", "libc.a", "glibc", glibc, "LGPL-2.1-or-later"),
            ("libstdc++", "libstdc++.a", "gcc", gcc, _GCC_RUNTIME_LICENCE),
            ("libgcc", "libgcc.a", "gcc", gcc, _GCC_RUNTIME_LICENCE),
        )
    ]
