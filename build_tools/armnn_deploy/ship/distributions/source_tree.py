"""What both distributions unpack: the application, its board, the tool, and two scripts."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.templates import render
from armnn_deploy.build.release_files import release_files
from armnn_deploy.build.request import model_choices
from armnn_deploy.libraries.environment import Environment
from armnn_deploy.link.choices import link_choices
from armnn_deploy.model.formats import Format, identify
from armnn_deploy.ship.distributions import carried_tool
from armnn_deploy.ship.distributions.project_files import (
    files_of,
    licence_files,
    normal,
    weights_of,
)
from armnn_deploy.ship.release import require_room
from armnn_deploy.target.application import bundled_runner
from armnn_deploy.target.board import Board

# The others describe a toolchain, and that is the distribution's.
_BOARD_KEYS = {
    *("name", "description", "arch", "cpu", "fpu", "float_abi", "extensions", "cores"),
    *("memory_mb", "qemu_cpu", "tune", "build_fpu", "compiler", "flags"),
}
_TAKES_A_PATH = ("-B", "-I", "-L", "-idirafter", "-include", "-iquote", "-isystem", "--sysroot")
_SWITCHES = {
    "stock_kernels": "--stock-kernels",
    "embed_models": "--embed-model",
    "allow_failing_models": "--allow-failing-models",
}


@dataclass(frozen=True)
class SourceTree:
    program: str
    files: Mapping[str, bytes]
    executables: Sequence[str]
    licence_files: Sequence[str]
    requirements: str


def source_tree(environment: Environment, out: Path, options: Mapping[str, Any]) -> SourceTree:
    """`options` are those that the user gave. They override the project file, as for `build`."""
    _require_buildable(environment)
    project, board = environment.project, environment.board
    link_choices(environment, project, options)  # refuses an unknown backend
    wanted, installed = model_choices(project, options), release_files(environment, out)
    require_room(installed, ["NOTICES.txt", *(f"models/{it.stem}.tflite" for it in wanted.models)])

    places, files = dict[Path, str](), dict[str, bytes]()
    if project:
        application = project.application(board)
        paths = [*files_of(project, application), *installed.values()]
        top = os.path.commonpath([project.root, *application.include_dirs, *paths])
        places = {it: f"application/{it.relative_to(top)}" for it in paths}
        # An archive of files would lose a folder from which nothing is included.
        files = {
            str("application" / it.relative_to(top) / ".keep"): b""
            for it in application.include_dirs
        }
    for number, path in enumerate(map(normal, wanted.files), start=1):
        if path not in places:
            weights = weights_of(path) if path in map(normal, wanted.models) else ()
            for file in (path, *map(normal, weights)):
                places[file] = f"inputs/{number}/{file.relative_to(path.parent)}"

    program = project.name if project else bundled_runner().name
    values = {
        "program": program,
        "project": places[project.file] if project else None,
        "options": list(_as_arguments(options, places)),
        "models": [] if wanted.embed_models else [f"{it.stem}.tflite" for it in wanted.models],
        "installed": [(places[it], name, os.access(it, os.X_OK)) for name, it in installed.items()],
        "quoted": shlex.quote,
    }
    for script in ("build.sh", "install.sh"):
        files[script] = os.fsencode(render(f"distributions/{script}.j2", **values))
    files |= {place: path.read_bytes() for path, place in places.items()}
    files |= {f"tool/{name}": content for name, content in carried_tool.tool_files().items()}
    files["board.toml"] = _for_any_toolchain(board).to_toml(_BOARD_KEYS).encode()

    licences = [places[it] for it in licence_files(project)] if project else []
    return SourceTree(
        program,
        files,
        executables=["build.sh", "install.sh"],
        # Neither distribution can list a file with a space or the like in its path.
        licence_files=[
            *(it for it in licences if re.fullmatch(r"[\w./+-]+", it, re.ASCII)),
            f"tool/{carried_tool.LICENCE}",
        ],
        requirements=carried_tool.requirements(onnx=Format.ONNX in map(identify, wanted.models)),
    )


def _require_buildable(environment: Environment) -> None:
    project, board = environment.project, environment.board
    if board.is_native or board.arch == "x86_64":
        raise InputError(f"{board.name} is not an Arm board", "Name one with --target.")
    if environment.roots or board.armnn_source or board.acl_source:
        raise InputError(
            "a distribution builds the pinned Arm NN and ACL, and not your own",
            "Export without --armnn-root, armnn_roots, armnn_source and acl_source.",
        )
    if project and project.settings.requires:
        raise InputError(
            f"{project.file}: requires: Conan's recipes download their own sources, which a "
            "distribution's build must not",
            "Use the distribution's packages: name them in `libraries` in a second project file, "
            "and export that with --project.",
        )


def _for_any_toolchain(board: Board) -> Board:
    flags = (it for it in board.flags if "/" not in it and it not in _TAKES_A_PATH)
    return board.model_copy(update={"compiler": "$CXX", "flags": tuple(flags)})


def _as_arguments(options: Mapping[str, Any], places: Mapping[Path, str]) -> Iterator[str]:
    """Each is one word of a shell script, in which $here is the tree."""

    def with_file(start: str, path: Path) -> str:
        return f'{shlex.quote(start)}"$here"/{shlex.quote(places[normal(path)])}'

    yield from (with_file("--model=", it) for it in options.get("models", ()))
    for name, paths in options.get("samples", {}).items():
        yield from (with_file(f"--samples={name}=", it) for it in paths)
    for name, shape in options.get("input_shapes", {}).items():
        yield shlex.quote(f"--input-shape={name}={','.join(map(str, shape))}")
    for name, ends in options.get("input_ranges", {}).items():
        numbers = ",".join(f"{Decimal(str(it)):f}" for it in ends)  # it takes no exponent
        yield shlex.quote(f"--input-range={name}={numbers}")
    for key in ("backends", "keep_operators"):
        if key in options:
            yield shlex.quote(f"--{key.replace('_', '-')}={','.join(options[key])}")
    if "prune" in options:
        yield "--prune" if options["prune"] else "--no-prune"
    yield from (switch for key, switch in _SWITCHES.items() if options.get(key))
