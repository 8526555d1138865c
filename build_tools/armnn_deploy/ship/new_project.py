"""`init`: the files of a new project."""

import importlib.metadata
import json
import os
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import tomlkit

from armnn_deploy.base import process
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import is_inside, write_atomically
from armnn_deploy.base.locations import DATA
from armnn_deploy.base.templates import render
from armnn_deploy.target.project import FILE_NAME, usable_name

if TYPE_CHECKING:
    from armnn_deploy.model.model import Model

WORKFLOW = ".github/workflows/armnn-deploy.yml"

_TEMPLATES = {FILE_NAME: "project.toml", "src/main.cpp": "main.cpp", WORKFLOW: "workflow.yml"}
_NOT_THROUGH_FLOAT = {
    **{name: f"std::{name}_t" for name in ("int32", "int64", "uint32", "uint64")},
    "bool": "bool",
    "complex64": "std::complex<float>",
    "complex128": "std::complex<double>",
}
_GIT_URL = re.compile(r"(https?|ssh|git|file)://[\w.:@%/+~-]+", re.ASCII)


def init(
    folder: Path,
    target: str,
    git_url: str | None,
    model: Path | None = None,
    input_shapes: Mapping[str, tuple[int, ...]] | None = None,
) -> list[Path]:
    """`target` is a board as --target names it. Nothing is written if anything is in the way."""
    is_file = target.lower().endswith(".toml")
    values: dict[str, object] = {
        "model": None,
        "name": usable_name(folder.resolve().name),
        "board": os.path.relpath(target, folder) if is_file else target.lower(),
        "git_url": git_url,
        "container": _container(),
        "quoted": lambda text: tomlkit.string(text).as_string(),
    }
    templates, files = dict(_TEMPLATES), dict[str, str | bytes]()
    if model:
        read = _usable_model(model, input_shapes or {})
        place = os.path.relpath(model, folder)
        if not is_inside(place):
            place = f"models/{model.name}"
            for file in (model, *read.data_files):
                files[f"models/{file.relative_to(model.parent)}"] = file.read_bytes()
        values |= {"model_file": place, **_about_model(read, input_shapes or {})}
        templates["src/main.cpp"] = "main_for_model.cpp"
    files |= {name: render(f"init/{source}.j2", **values) for name, source in templates.items()}
    if taken := [str(folder / name) for name in files if os.path.lexists(folder / name)]:
        raise InputError(
            f"init would overwrite {', '.join(taken)}",
            "Run it in an empty folder, and copy from there what you need.",
        )
    if not (folder / ".gitignore").exists():
        files[".gitignore"] = "/out/\n"
    for name, text in files.items():
        write_atomically(folder / name, text)
    return [folder / name for name in files]


def _container() -> str:
    """An image with this machine's compilers, since those are what the lock file will pin."""
    with suppress(OSError, KeyError):
        system = platform.freedesktop_os_release()
        if system["ID"] == "debian":
            return f"debian:{system['VERSION_ID']}"
    return "debian:12"


def _usable_model(path: Path, input_shapes: Mapping[str, tuple[int, ...]]) -> "Model":
    # Imported late: LiteRT is slow to load.
    from armnn_deploy.build.models import require_passed
    from armnn_deploy.check.checking import refused
    from armnn_deploy.model.model import read_model

    model = read_model(path, input_shapes)
    if model.is_ruled_out:
        require_passed(refused(model), "`armnn-deploy inspect` has the details and the fixes.")
    return model


def _about_model(model: "Model", input_shapes: Mapping[str, tuple[int, ...]]) -> dict[str, object]:
    graph = model.graph
    return {
        "model": model.name,
        "input_shapes": input_shapes,
        "inputs": [graph.tensors[number] for number in graph.inputs],
        "outputs": [graph.tensors[number] for number in graph.outputs],
        "exact": _NOT_THROUGH_FLOAT,
    }


def pip_url(url: str) -> str | None:
    """A git URL as pip wants it after `git+`, without a password or token; None if it is none."""
    url = url.strip().removeprefix("git+")
    if short := re.fullmatch(r"([\w.-]+@[\w.-]+):(.+)", url):
        url = f"ssh://{short[1]}/{short[2]}"
    if not _GIT_URL.fullmatch(url):
        return None
    parts = urlsplit(url)
    if parts.scheme.startswith("http"):
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return url


def own_git_url() -> str | None:
    """Where this copy of the tool came from, if another machine can get it there too."""
    record = importlib.metadata.distribution("armnn-deploy").read_text("direct_url.json")
    origin = json.loads(record or "{}")
    if "vcs_info" in origin:
        url = f"{origin['url']}@{origin['vcs_info']['commit_id']}"
    elif (DATA / ".git").exists():
        url = process.run(["git", "-C", DATA, "remote", "get-url", "origin"]).stdout
    else:
        return None
    return None if url.startswith("file:") else pip_url(url)
