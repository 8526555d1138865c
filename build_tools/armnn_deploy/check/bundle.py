"""Faults as files: one by one in a folder, or together in a zip for a bug report."""

import importlib.metadata
import io
import json
import platform
import shlex
import zipfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import click

from armnn_deploy.base import process
from armnn_deploy.base.files import write_atomically
from armnn_deploy.base.templates import render
from armnn_deploy.check.check_report import check_json, check_text
from armnn_deploy.check.checked_model import CheckedModel, Reproducer
from armnn_deploy.libraries.libraries import Libraries
from armnn_deploy.libraries.recipes import load_recipes
from armnn_deploy.model.onnx_source import extra
from armnn_deploy.target import zig
from armnn_deploy.target.board import Board


def _files(reproducer: Reproducer) -> dict[str, bytes]:
    arrays = {
        "input": reproducer.inputs,
        "expected": reproducer.expected,
        "actual": reproducer.actual,
    }
    inputs = [word for n in range(len(reproducer.inputs)) for word in ("--input", f"input{n}.npy")]
    runs = "deployed.tflite" if reproducer.deployed else "model.tflite"
    command = ["armnn-run", runs, *reproducer.arguments, *inputs, "--output-dir", "out"]
    return {
        "model.tflite": reproducer.model,
        runs: reproducer.deployed or reproducer.model,
        **({"model.onnx": reproducer.nodes} if reproducer.nodes else {}),
        **{f"{role}{n}.npy": npy for role, files in arrays.items() for n, npy in enumerate(files)},
        "command.txt": f"{shlex.join(command)}\n".encode(),
        "log.txt": reproducer.log.encode(),
    }


def save_reproducers(result: CheckedModel, folder: Path) -> list[Path]:
    """Returns the file of each tiny model."""
    saved = []
    for reproducer in result.reproducers:
        own_folder = folder / f"{result.name}-{reproducer.name}"
        for name, content in _files(reproducer).items():
            write_atomically(own_folder / name, content)
        saved.append(own_folder / "model.tflite")
    return saved


def support_bundle(result: CheckedModel, versions: Mapping[str, object], command: str) -> bytes:
    cases = {each.name: each for each in result.reproducers}
    if not cases and result.content:  # no smaller model tells the story
        cases["whole-model"] = result.whole
    files: dict[str, str | bytes] = {
        "README.txt": render("bundle-readme.txt.j2", result=result, cases=cases, command=command),
        "versions.json": json.dumps(versions, indent=2) + "\n",
        "report.txt": click.unstyle(check_text(result)),
        "report.json": check_json(result),
        "log.txt": result.log,
    }
    for folder, case in cases.items():
        files |= {f"{folder}/{name}": content for name, content in _files(case).items()}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            raw = content.encode(errors="replace") if isinstance(content, str) else content
            archive.writestr(name, raw)
    return stream.getvalue()


def versions(board: Board, libraries: Libraries | None) -> dict[str, object]:
    """Of all that had a part in a check. A model that its file rules out needs no library."""
    python_packages = (
        "armnn-deploy",
        "ai-edge-litert",
        "numpy",
        *filter(find_spec, extra.PACKAGES),
    )
    return {
        **{name: importlib.metadata.version(name) for name in python_packages},
        **{it.name: it.version for it in (libraries.packages if libraries else load_recipes())},
        "compiler": f"Zig {zig.VERSION}" if board.toolchain else process.banner_of(board.compiler),
        "qemu": None if board.is_native else process.banner_of(board.qemu_program),
        "python": platform.python_version(),
        "host": platform.platform(),
        "board": {"format": board.format, **board.model_dump(mode="json")},
    }
