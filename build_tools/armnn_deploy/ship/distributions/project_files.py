"""The files of a project that its build reads. No others go into a distribution's sources."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.build.request import model_choices
from armnn_deploy.model.formats import Format, identify
from armnn_deploy.model.onnx_source.extra import require_extra
from armnn_deploy.target.application import Application
from armnn_deploy.target.project import Project

_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include\w*[ \t]*(?:["<](.+?)[">]|\w)', re.M)
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl")


def files_of(project: Project, application: Application) -> list[Path]:
    _require_relative_paths(project)
    own_headers = (project.root / it.header for it in project.own_backends())
    search_path = (*application.include_dirs, project.root)
    models = model_choices(project, {})
    named = (
        project.file,
        *licence_files(project),
        *_with_includes([*application.sources, *filter(Path.is_file, own_headers)], search_path),
        *models.files,
        *(file for model in models.models for file in weights_of(model)),
        # They come first, each as a path or as -lNAME.
        *map(Path, application.link_arguments[: len(project.settings.libraries)]),
        *_named_by(project, (word for test in application.tests for word in test)),
    )
    return sorted({normal(it) for it in named if it.is_absolute()})


def licence_files(project: Project) -> list[Path]:
    pattern = re.compile(r"(licen[cs]e|copying)[\w.-]*", re.IGNORECASE | re.ASCII)
    return sorted(
        it for it in project.root.iterdir() if pattern.fullmatch(it.name) and it.is_file()
    )


def weights_of(model: Path) -> Sequence[Path]:
    """The files that an ONNX model keeps its weights in."""
    if identify(model) is not Format.ONNX:
        return ()
    require_extra()
    from armnn_deploy.model import onnx_file

    return onnx_file.load_weights(onnx_file.load(model), model)


def normal(path: Path) -> Path:
    """Links are not followed, so a file keeps the place at which it is named."""
    return Path(os.path.normpath(path.absolute()))


def _require_relative_paths(project: Project) -> None:
    settings = project.settings
    paths = {
        **{it: getattr(settings, it) for it in ("sources", "include_dirs", "libraries", "models")},
        **{f"samples.{name}": files for name, files in settings.samples.items()},
        "release_files": settings.release_files,
    }
    for key, entries in paths.items():
        if absolute := [it for it in entries if it.startswith(("/", "~"))]:
            raise InputError(
                f"{project.file}: {key}: {absolute[0]} is a path of this machine",
                "Name it from the project's folder. A distribution's own headers need no entry.",
            )


def _with_includes(sources: Sequence[Path], search_path: Sequence[Path]) -> set[Path]:
    """Under any #if, since the distribution's compiler may decide it otherwise."""
    found, waiting = set[Path](), list(sources)
    while waiting:
        if (file := normal(waiting.pop())) in found:
            continue
        found.add(file)
        folders = (file.parent, *search_path)
        for name in map(os.fsdecode, _INCLUDE.findall(file.read_bytes())):
            if not name:  # a macro, which may stand for any header
                waiting += (it for each in folders for it in _under(each) if _is_header(it))
            elif not name.startswith("/"):
                waiting += filter(os.path.isfile, (each / name for each in folders))
    return found


def _is_header(path: Path) -> bool:
    return path.suffix in _HEADER_SUFFIXES


def _named_by(project: Project, words: Iterable[str]) -> Iterator[Path]:
    """A word may be a file or a folder, also as in --input=FILE."""
    for word in words:
        for name in {word, word.partition("=")[2]}:
            path = normal(project.root / name)
            if name.startswith("/") or project.root.is_relative_to(path):
                continue
            yield from [path] if os.path.isfile(path) else _under(path)  # noqa: PTH113


def _under(folder: Path) -> Iterator[Path]:
    """Without hidden files, and without what a build or an export wrote."""
    for parent, folders, names in os.walk(folder):
        if {".armnn-deploy.json", "armnn-sdk.json"}.intersection(names):
            folders.clear()
            continue
        folders[:] = [it for it in folders if not it.startswith(".")]
        yield from filter(Path.is_file, (Path(parent, it) for it in names if it[0] != "."))
