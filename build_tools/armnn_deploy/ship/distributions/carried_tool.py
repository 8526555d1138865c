"""This tool as a part of a distribution's sources, so that they pin it too."""

import importlib.metadata
import re
from pathlib import Path

from armnn_deploy.base.locations import DATA, PACKAGE
from armnn_deploy.model.onnx_source import extra

_DATA = ("LICENSE", "SConstruct", "conanfile.py", "kernels", "runtime", "templates", "toolchains")

LICENCE = "armnn_deploy/data/LICENSE"


def tool_files() -> dict[str, bytes]:
    """Laid out as its wheel is, for PYTHONPATH."""
    version = importlib.metadata.version("armnn-deploy")
    metadata = f"Metadata-Version: 2.1\nName: armnn-deploy\nVersion: {version}\n"
    data = (path for name in _DATA for path in _tree(DATA / name))
    return {
        **{f"armnn_deploy/{it.relative_to(PACKAGE)}": it.read_bytes() for it in _tree(PACKAGE)},
        **{f"armnn_deploy/data/{it.relative_to(DATA)}": it.read_bytes() for it in data},
        f"armnn_deploy-{version}.dist-info/METADATA": metadata.encode(),
    }


def requirements(*, onnx: bool) -> str:
    """The Python packages that it imports, in the versions that it runs with now."""
    declared = importlib.metadata.requires("armnn-deploy") or ()
    names = [re.split(r"[^\w.-]", it)[0] for it in declared if "extra ==" not in it]
    names += extra.PACKAGES if onnx else ()
    # One that is declared only for another Python is not installed.
    found = ((it, next(iter(importlib.metadata.distributions(name=it)), None)) for it in names)
    return "".join(f"{name}=={package.version}\n" for name, package in found if package)


def _tree(root: Path) -> list[Path]:
    paths = (root, *root.rglob("*"))
    return [it for it in paths if it.is_file() and "__pycache__" not in it.relative_to(root).parts]
