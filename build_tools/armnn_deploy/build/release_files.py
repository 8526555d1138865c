"""A project's `release_files`: its own files for the tarball."""

import glob
import os
from pathlib import Path

from armnn_deploy.base.errors import InputError
from armnn_deploy.libraries.environment import Environment


def release_files(environment: Environment, out: Path) -> dict[str, Path]:
    """Each keeps its path from the project's folder, less any steps that lead out of that."""
    if not (project := environment.project):
        return {}
    key, files = f"{project.file}: release_files", dict[str, Path]()
    for entry in project.settings.release_files:
        pattern = os.path.expanduser(entry.replace("{board}", environment.board.name))  # noqa: PTH111
        if not (found := _matching(project.root, pattern)):
            message = f"{key}: no file matches {pattern}"
            raise InputError(message, f"Relative paths start at {project.root}.")
        for path in found:
            if any(
                path.resolve().is_relative_to(it.resolve()) for it in (out, project.root / "out")
            ):
                message = f"{key}: {entry} takes in {path}, from the folder of a build's results"
                raise InputError(message, "Those hold the program's symbols. Name your own files.")
            steps = Path(os.path.relpath(path, project.root)).parts
            name = "/".join(step for step in steps if step != "..")
            if not name.isprintable():
                message = f"{key}: SHA256SUMS cannot list a file named {name!r}"
                raise InputError(message, "Rename it.")
            if files.setdefault(name, path) != path:
                message = f"{key}: both {files[name]} and {path} would be {name}"
                raise InputError(message, "Rename one of them.")
    return files


def _matching(root: Path, pattern: str) -> list[Path]:
    """A folder stands for all the files in it, but for hidden ones."""
    literal = glob.escape(pattern) if (root / pattern).exists() else pattern
    names = (
        name
        for wanted in (literal, f"{literal}/**")
        for name in glob.glob(wanted, root_dir=root, recursive=True)  # noqa: PTH207
    )
    return sorted({Path(os.path.normpath(root / it)) for it in names if (root / it).is_file()})
