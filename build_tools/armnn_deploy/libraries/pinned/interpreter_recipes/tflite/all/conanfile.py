import shlex
import tarfile
from pathlib import Path

from conan import ConanFile
from conan.tools.build import build_jobs
from conan.tools.files import (
    apply_conandata_patches,
    copy,
    download,
    export_conandata_patches,
    save,
)
from units import units

# One archive holds TFLite and the code of these, so they need no build of their own.
REQUIRED = (
    "ruy/0.0.20230215",
    "gemmlowp/0.0.20211220",
    "eigen/3.4.0",
    "farmhash/0.0.20190513",
    "oourafft/1.0",
    "flatbuffers/23.5.26",
)
UNPACKED = (
    "LICENSE",
    "tensorflow/core/public/version.h",
    "tensorflow/lite/",
    "tensorflow/tsl/lib/random/",
    "third_party/eigen3/",
    "third_party/fft2d/",
)
# Under tensorflow/lite, beside the headers at its top.
HEADER_FOLDERS = (
    "c",
    "core",
    "experimental/remat",
    "experimental/resource",
    "internal",
    "kernels",
    "profiling",
    "schema",
)
FLAGS = (
    "-std=c++17",
    "-DNDEBUG",
    # Every matrix product and every task goes to ruy, so Eigen and gemmlowp start no threads.
    "-DTFLITE_WITH_RUY",
    "-DEIGEN_MPL2_ONLY",
    "-DEIGEN_NEON_GEBP_NR=4",
    # Then nothing needs FlatBuffers' archive, which a user's own Arm NN may bring in any version.
    "-DFLATBUFFERS_LOCALE_INDEPENDENT=0",
    # Position-independent code could otherwise not inline its own functions.
    "-fno-semantic-interposition",
)


class Tflite(ConanFile):
    name = "tflite"
    description = "TensorFlow Lite's interpreter and builtin kernels, without delegates"
    license = "Apache-2.0"
    package_type = "static-library"
    settings = "os", "arch", "compiler", "build_type"
    exports = "units.py"

    def export_sources(self) -> None:
        export_conandata_patches(self)
        copy(self, "lent_threads.cc", self.recipe_folder, self.export_sources_folder)

    def requirements(self) -> None:
        for reference in REQUIRED:
            self.requires(reference, transitive_headers=True)

    def source(self) -> None:
        source = self.conan_data["sources"][self.version]
        download(self, **source)
        # One pass for the code that is needed: unpacking all of TensorFlow is slow.
        with tarfile.open(source["filename"], "r|xz") as archive:
            for member in archive:
                path = Path(member.name.partition("/")[2])
                is_code = member.isfile() and path.suffix in ("", ".cc", ".h", ".inc")
                if is_code and str(path).startswith(UNPACKED):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(archive.extractfile(member).read())
        Path(source["filename"]).unlink()
        apply_conandata_patches(self)

    def generate(self) -> None:
        # Every path is relative to this build, so none of the cache enters a program through
        # __FILE__, and ccache finds its results again.
        includes = ["-I."]
        for dependency in self.dependencies.values():
            link = Path(f"{dependency.ref.name}.include")
            link.symlink_to(Path(dependency.package_folder, "include"))
            includes.append(f"-I{link}")
        # clang has no other format, and no such flag.
        names_half = self.settings.compiler == "gcc" and str(self.settings.arch).startswith("armv7")
        compiler = [
            *self.conf.get("user.armnn_deploy.tools:launcher"),
            self.conf.get("tools.build:compiler_executables")["cpp"],
            *self.conf.get("user.armnn_deploy.tools:flags"),
            *(["-mfp16-format=ieee"] if names_half else []),
            *FLAGS,
            *includes,
        ]
        archiver = self.conf.get("user.armnn_deploy.tools:ar")
        lines = [
            f"rule compile\n command = {_for_ninja(compiler)} $optimisation -c $in -o $out",
            " description = Compiling $in",
            f"rule archive\n command = {_for_ninja(archiver)} rcsD $out $in",
            " description = Archiving $out",
        ]
        objects = []
        for unit in units(Path(), str(self.settings.arch)):
            save(self, f"{unit.name}.cc", unit.text)
            objects.append(f"{unit.name}.o")
            lines.append(f"build {unit.name}.o: compile {unit.name}.cc")
            lines.append(f" optimisation = {unit.optimisation}")
        lines.append(f"build libtflite.a: archive {' '.join(objects)}\n")
        save(self, "build.ninja", "\n".join(lines))

    def build(self) -> None:
        self.run(f"ninja -j{build_jobs(self)}")

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        lite = source / "tensorflow/lite"
        headers = [
            *lite.glob("*.h"),
            *(header for folder in HEADER_FOLDERS for header in (lite / folder).rglob("*.h")),
            lite / "kernels/builtin_ops_list.inc",
            *source.glob("third_party/**/*"),
            source / "tensorflow/core/public/version.h",
        ]
        for header in filter(Path.is_file, headers):
            save(self, package / "include" / header.relative_to(source), header.read_text("utf-8"))
        copy(self, "libtflite.a", self.build_folder, package / "lib")
        copy(self, "LICENSE", source, package / "licenses")

    def package_info(self) -> None:
        self.cpp_info.libs = ["tflite"]


def _for_ninja(command: list[str]) -> str:
    return shlex.join(command).replace("$", "$$")
