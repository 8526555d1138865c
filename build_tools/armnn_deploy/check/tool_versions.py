"""The version of everything that had a part in a check."""

import importlib.metadata
import platform

from armnn_deploy.base import process
from armnn_deploy.libraries.recipes import load_recipes
from armnn_deploy.target.board import Board


def versions(board: Board) -> dict[str, object]:
    def first_line(program: str) -> str:
        return process.run([program, "--version"]).stdout.partition("\n")[0]

    python_packages = ("armnn-deploy", "ai-edge-litert", "numpy")
    return {
        **{name: importlib.metadata.version(name) for name in python_packages},
        **{recipe.name: recipe.version for recipe in load_recipes()},
        "compiler": first_line(board.compiler),
        "qemu": first_line(board.qemu_program),
        "python": platform.python_version(),
        "host": platform.platform(),
        "board": board.model_dump(mode="json"),
    }
