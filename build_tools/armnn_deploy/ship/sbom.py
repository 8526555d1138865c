"""The software bill of materials of a program, in CycloneDX 1.6."""

import hashlib
import importlib.metadata
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from cyclonedx import model as cdx
from cyclonedx import spdx
from cyclonedx.model.bom import Bom, BomMetaData
from cyclonedx.model.component import Component, ComponentType, Pedigree
from cyclonedx.model.license import DisjunctiveLicense, License, LicenseExpression
from cyclonedx.model.tool import ToolRepository
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

from armnn_deploy.base.files import sha256_of
from armnn_deploy.libraries.libraries import Libraries, Package
from armnn_deploy.libraries.recipes import all_recipes
from armnn_deploy.libraries.required.required_packages import RequiredPackage
from armnn_deploy.ship.runtime import RuntimePart
from armnn_deploy.ship.system_packages import owner_of
from armnn_deploy.target.target import Target

# What Arm NN's sources carry in third-party/, each with the header that has its version.
_BUNDLED = {
    "fmt": ("MIT", "core.h"),
    "ghc": ("MIT", "filesystem.hpp"),
    "half": ("MIT", "half.hpp"),
    "mapbox": ("BSD-3-Clause", "variant.hpp"),
}
_VERSION_IN_HEADER = re.compile(
    r"^#define \w+_VERSION (\d+)(\d\d)(\d\d)L?$|^// Version (\d+)\.(\d+)\.(\d+)"
    r"|_MAJOR_VERSION (\d+)\n.*_MINOR_VERSION (\d+)\n.*_PATCH_VERSION (\d+)",
    re.MULTILINE,
)
# Those whose releases are tags vVERSION on GitHub, and those that have a CPE name.
_REPOSITORIES = {
    "armnn": "ARM-software/armnn",
    "arm-compute-library": "ARM-software/ComputeLibrary",
    "flatbuffers": "google/flatbuffers",
    "tflite": "tensorflow/tensorflow",
}
_PRODUCTS = {"flatbuffers": "google:flatbuffers", "tflite": "google:tensorflow", "fmt": "fmt:fmt"}


def render_sbom(
    program: Path,
    libraries: Libraries,
    target: Target,
    *,
    runtime: Sequence[RuntimePart],
    further_libraries: Sequence[Path],
    models: Mapping[str, bytes],
    version: str = "",
    required: Sequence[RequiredPackage] = (),
    files: Mapping[str, bytes] = MappingProxyType({}),
) -> str:
    """It has no time in it, and its serial number comes from its contents, so that it repeats."""
    own_version = importlib.metadata.version("armnn-deploy")
    systems: set[tuple[str, str]] = set()
    components = [
        *map(_package, libraries.packages),
        *map(_required, required),
        _component("armnn-deploy", version=own_version, licence="MIT"),
        *(_file(_runtime(it), it.archive, target, systems) for it in runtime),
        *(_file(_component(it.name), it, target, systems) for it in further_libraries),
        *_contents(models, ComponentType.MACHINE_LEARNING_MODEL),
        *_contents(files, ComponentType.FILE),
    ]
    components += (_distribution(*system) for system in sorted(systems))
    subject = _component(
        program.name, ComponentType.APPLICATION, version=version, sha256=sha256_of(program)
    )
    _name_apart(components)
    tool = Component(type=ComponentType.APPLICATION, name="armnn-deploy", version=own_version)
    metadata = BomMetaData(
        component=subject,
        tools=ToolRepository(components=[tool]),
        properties=_properties(board=target.board.name, compiler=target.banner),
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
    product: str | None = None,
) -> Component:
    """`product` is the VENDOR:PRODUCT of its CPE name."""
    is_known = product and re.fullmatch(r"[\d.]+", version)
    return Component(
        type=kind,
        bom_ref=f"{kind.value}:{name}",
        name=name,
        version=version or None,
        purl=PackageURL("generic", name=name, version=version) if version else None,
        licenses=[_licence(licence)] if licence else (),
        hashes=_hashes(sha256),
        cpe=f"cpe:2.3:a:{product}:{version}:*:*:*:*:*:*:*" if is_known else None,
    )


def _licence(text: str) -> License:
    """A recipe may say anything there."""
    return LicenseExpression(text) if spdx.is_expression(text) else DisjunctiveLicense(name=text)


def _hashes(sha256: str) -> list[cdx.HashType]:
    return [cdx.HashType(alg=cdx.HashAlgorithm.SHA_256, content=sha256)] if sha256 else []


def _properties(**facts: str) -> list[cdx.Property]:
    return [cdx.Property(name=f"armnn-deploy:{name}", value=it) for name, it in facts.items()]


def _contents(files: Mapping[str, bytes], kind: ComponentType) -> list[Component]:
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return [_component(name, kind, sha256=sha256) for name, sha256 in sums.items()]


def _name_apart(components: Iterable[Component]) -> None:
    """Names repeat: two packages bundle half, and two folders may each have a libutil.a."""
    seen: Counter[str] = Counter()
    for component in components:
        reference = str(component.bom_ref)
        if seen[reference] and component.version:
            reference += f"@{component.version}"
        seen[reference] += 1
        component.bom_ref.value = reference + (f"#{seen[reference]}" * (seen[reference] > 1))
        parts = list(component.components)
        for part in parts:
            part.bom_ref.value = f"{component.bom_ref}/{part.name}"
        component.components = parts


def _package(package: Package) -> Component:
    name, version = package.name, package.version
    component = _component(
        name, version=version, licence=package.license, product=_PRODUCTS.get(name)
    )
    for recipe in all_recipes():
        if package.revision and (recipe.name, recipe.version) == (name, version):
            kind, source = cdx.ExternalReferenceType.SOURCE_DISTRIBUTION, recipe.source
            component.external_references.add(
                cdx.ExternalReference(
                    type=kind, url=cdx.XsUri(source.url), hashes=_hashes(source.sha256)
                )
            )
            component.properties = _properties(revision=package.revision)
            if name in _REPOSITORIES:
                component.purl = PackageURL.from_string(
                    f"pkg:github/{_REPOSITORIES[name]}@v{version}"
                )
            if patches := sorted(path.name for path in recipe.folder.glob("patches/*")):
                component.pedigree = Pedigree(
                    notes=f"Patched by armnn-deploy: {', '.join(patches)}"
                )
    for part, (licence, header) in _BUNDLED.items():
        if (package.folder / "licenses" / part).is_dir():
            found = _version_in(package.folder.glob(f"**/{part}/{header}"))
            component.components.add(
                _component(part, version=found, licence=licence, product=_PRODUCTS.get(part))
            )
    return component


def _version_in(headers: Iterable[Path]) -> str:
    for header in sorted(headers):
        if found := _VERSION_IN_HEADER.search(header.read_text("utf-8", errors="replace")):
            return ".".join(str(int(number)) for number in found.groups() if number)
    return ""


def _required(package: RequiredPackage) -> Component:
    component = _component(package.name, version=package.version, licence=package.license)
    origin = {"rrev": package.revision, "user": package.user, "channel": package.channel}
    component.purl = PackageURL("conan", None, package.name, package.version, origin)
    component.cpe = package.cpe or None
    return component


def _runtime(part: RuntimePart) -> Component:
    """A CPE name has upstream's version, which is all that its database knows."""
    return _component(part.name, version=part.version, licence=part.licence, product=part.product)


def _file(
    component: Component, path: Path, target: Target, systems: set[tuple[str, str]]
) -> Component:
    """Adds its checksum, and the package that owns it. `systems` gains that one's distribution."""
    component.hashes = _hashes(sha256_of(path))
    if owner := owner_of(path.resolve(), target):
        # Advisories name source packages. Some scanners read the name, and others `upstream`.
        distro = f"{owner.distribution}-{owner.release}"
        where = {"arch": "source", "distro": distro, "upstream": owner.source}
        component.version = owner.version
        component.purl = PackageURL(
            "deb", owner.distribution, owner.source, owner.source_version, where
        )
        component.properties = _properties(package=owner.name)
        systems.add((owner.distribution, owner.release))
    return component


def _distribution(name: str, release: str) -> Component:
    """A scanner chooses its list of advisories by this."""
    return Component(
        type=ComponentType.OPERATING_SYSTEM,
        bom_ref=f"operating-system:{name}",
        name=name,
        version=release,
        description="The distribution whose packages were linked in",
    )
