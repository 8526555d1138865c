"""Arm NN 20.08 as a user of 2021 had it: static archives from that year's compiler.

Debian ships that release only as shared libraries, so it is compiled here: once, into the cache,
unoptimised and in a few large units.
"""

import re
import shutil
import subprocess
import tarfile

from armnn_deploy.base.files import locked
from armnn_deploy.base.locations import cache_home
from armnn_deploy.libraries.downloads import fetch_sources
from armnn_deploy.libraries.recipes import Source
from support.debian import compiler_of_2021, debian_acl, unpacked

_SOURCE = Source(
    filename="armnn_20.08.orig.tar.xz",
    sha256="e834f4ed5ed138ea6c66ea37ec11208af9803271656be16abd426f74287d1189",
    url="",
)
_BACKENDS = ("aclCommon", "backendsCommon", "neon", "neon/workloads", "reference")
_FOLDERS = (
    *("src/armnn", "src/armnn/layers", "src/armnn/optimizations", "src/armnnUtils"),
    *("src/profiling", "src/profiling/backends", "profiling/common/src"),
    *(f"src/backends/{name}" for name in (*_BACKENDS, "reference/workloads")),
)
_INCLUDED = ("include", "src/armnn", "src/armnnUtils", "src/backends", "src/profiling")
_NOT_NEEDED = re.compile("CsvReader|ModelAccuracy|ParserHelper|Prototxt|Verif|^(Abs|Rsqrt)Layer")
# A registrar is a member of its own, as in upstream's build. The others clash with a neighbour.
_APART = re.compile("RegistryInitializer|RefLayerSupport|^(Broadcast|PreluImpl|Softmax)\\b")


def armnn_20_08():
    """The folders to give as --armnn-root: Arm NN's own, and that of Debian's ACL 20.08."""
    compiler, acl = compiler_of_2021(), debian_acl("bullseye")
    boost = unpacked("bullseye", "amd64", "libboost1.74-dev")
    home = cache_home() / "test-packages"
    root = home / "armnn-20.08-static"
    with locked(home / "armnn-20.08.lock", "Arm NN 20.08"):
        if not root.exists():
            fetch_sources([_SOURCE], home)
            _build(compiler, acl, boost, home / _SOURCE.filename, root)
    return root, acl


def _build(compiler, acl, boost, tarball, root):
    scratch = root.with_name(f"{root.name}.build")
    with tarfile.open(tarball) as archive:
        archive.extractall(scratch)
    source = scratch / "armnn-20.08"
    folders = [
        *(source / name for name in (*_INCLUDED, "profiling", "profiling/common/include")),
        *(source / "third-party", source / "third-party/half"),
        *(acl / "usr/include/arm-linux-gnueabihf", boost / "usr/include"),
    ]
    flags = ["-std=c++14", "-w", "-Wno-psabi", "-mfpu=neon", "-DNDEBUG"]
    flags += [
        "-DARMCOMPUTENEON_ENABLED",
        "-DARMNNREF_ENABLED",
        *(f"-I{folder}" for folder in folders),
    ]
    objects = []
    for name, files in _units(source).items():
        unit, target = scratch / name, scratch / f"{name}.o"
        unit.write_text("".join(f'#include "{file}"\n' for file in files))
        if not target.exists():
            subprocess.run([compiler, *flags, "-c", unit, "-o", target], check=True)
        objects.append(target)

    installed = scratch / "installed"
    shutil.copytree(source / "include", installed / "include", dirs_exist_ok=True)
    (installed / "lib").mkdir(exist_ok=True)
    archiver = ["arm-linux-gnueabihf-ar", "rcsD", installed / "lib/libarmnn.a"]
    subprocess.run([*archiver, *objects], check=True)
    installed.rename(root)
    shutil.rmtree(scratch)


def _units(source):
    units = {}
    for folder in _FOLDERS:
        for file in sorted((source / folder).glob("*.cpp")):
            if not _NOT_NEEDED.search(file.name):
                name = file.name if _APART.search(file.name) else f"{folder.replace('/', '_')}.cpp"
                units.setdefault(name, []).append(file)
    return units
