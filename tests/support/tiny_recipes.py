"""Two tiny Conan packages, `first` and `second`, for tests of the cache itself.

A third, `tflite`, stands for the interpreter, and needs `first`.
Each build appends its name to the file `builds`. `second` runs the script `hook`, if there is one.
Run as a program, this module provides the libraries as `build` does.
"""

import hashlib
import json
import sys
from pathlib import Path

from armnn_deploy.libraries.library_cache import LibraryCache
from armnn_deploy.target.board import load_board
from armnn_deploy.target.target import probe_target

SOURCE = b"int answer() { return 42; }\n"

RECIPE = """
import shlex
from pathlib import Path
from conan import ConanFile
from conan.tools.files import copy, download

class Tiny(ConanFile):
    name = {name!r}
    license = "MIT"
    package_type = "static-library"
    settings = "os", "arch", "compiler", "build_type"
    requires = {requires!r}

    def source(self):
        download(self, **self.conan_data["sources"][self.version])

    def build(self):
        project = Path({project!r})
        with (project / "builds").open("a") as builds:
            print(self.name, file=builds)
        if self.requires and (project / "hook").exists():
            self.run(shlex.join(["sh", str(project / "hook")]))
        cxx = self.conf.get("tools.build:compiler_executables")["cpp"]
        flags = self.conf.get("user.armnn_deploy.tools:flags")
        self.run(shlex.join([cxx, *flags, "-c", "tiny.cpp"]))
        self.run(f"ar rc lib{{self.name}}.a tiny.o")

    def package(self):
        copy(self, "*.a", self.build_folder, Path(self.package_folder, "lib"))

    def package_info(self):
        self.cpp_info.libs = [self.name]
"""


def write_project(project):
    digest = hashlib.sha256(SOURCE).hexdigest()
    data = {
        "sources": {"1.0": {"url": "http://127.0.0.1:9", "filename": "tiny.cpp", "sha256": digest}},
    }
    for path, requires in {
        "recipes/first": (),
        "recipes/second": ("first/1.0",),
        "interpreter_recipes/tflite": ("first/1.0",),
    }.items():
        name, folder = Path(path).name, project / path / "all"
        folder.mkdir(parents=True)
        (folder.parent / "config.yml").write_text('versions: {"1.0": {folder: all}}')
        (folder / "conandata.yml").write_text(json.dumps(data))
        recipe = RECIPE.format(name=name, requires=requires, project=str(project))
        (folder / "conanfile.py").write_text(recipe)
    for folder, name in {project: "second", project / "interpreter_recipes": "tflite"}.items():
        (folder / "conanfile.py").write_text(
            "from conan import ConanFile\n"
            "class Program(ConanFile):\n"
            '    settings = "os", "arch", "compiler", "build_type"\n'
            f'    requires = "{name}/1.0"\n'
        )
    (project / "tiny.cpp").write_bytes(SOURCE)
    return project


def cache_of(project, home=None):
    return LibraryCache(home or project / "cache", project / "conanfile.py", project / "recipes")


def provide(project, target="armv7-wandboard"):
    return cache_of(project).provide(probe_target(load_board(str(target))), [project])


def builds(project):
    return (project / "builds").read_text().split()


if __name__ == "__main__":
    provide(Path(sys.argv[1]))
