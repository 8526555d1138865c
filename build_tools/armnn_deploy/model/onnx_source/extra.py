"""The packages of the `onnx` extra, which only ONNX models need."""

import importlib
import importlib.metadata
import importlib.util
import re
import shlex
import sys

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.progress import say

PACKAGES = ("onnx", "onnxruntime")


def require_extra(*, install: bool = False) -> None:
    # A system's own Python is its package manager's to change.
    if install and _missing() and sys.prefix != sys.base_prefix:
        say(f"Installing {' and '.join(_missing())} into {sys.prefix}")
        process.run([*process.python_tool("pip"), "install", *_requirements()]).require(_hint())
        importlib.invalidate_caches()
    if missing := _missing():
        raise InputError(f"an ONNX model needs {' and '.join(missing)}", _hint())


def _missing() -> list[str]:
    return [name for name in PACKAGES if not importlib.util.find_spec(name)]


def _requirements() -> list[str]:
    """By their own names, so that pip leaves this tool as it is installed."""
    declared = (it.partition(";") for it in importlib.metadata.requires("armnn-deploy") or ())
    return [name.strip() for name, _, marker in declared if re.search("extra == .onnx.", marker)]


def _hint() -> str:
    return f"Run: {shlex.join([sys.executable, '-m', 'pip', 'install', 'armnn-deploy[onnx]'])}"
