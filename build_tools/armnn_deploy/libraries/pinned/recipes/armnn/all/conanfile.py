import os
from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.env import Environment
from conan.tools.files import apply_conandata_patches, copy, export_conandata_patches, get, save

# In an order that links. Each is a CMake target and an archive.
LIBRARIES = ("armnnTfLiteParser", "armnn", "armnnUtils", "pipeClient", "pipeCommon", "fmt")
# Bundled code that ends up in programs.
THIRD_PARTY = ("fmt", "ghc", "half", "mapbox")
# Registration stubs and tuned workloads are written against these.
PRIVATE_HEADERS = (
    "src/armnn",
    "src/armnnUtils",
    "src/backends",
    "profiling",
    "profiling/common/include",
    "profiling/client/include",
    "third-party",
)


class Armnn(ConanFile):
    name = "armnn"
    description = "Arm NN with the TFLite parser, CpuRef and, on Arm, CpuAcc"
    license = "MIT"
    package_type = "static-library"
    settings = "os", "arch", "compiler", "build_type"

    def export_sources(self) -> None:
        export_conandata_patches(self)
        copy(self, "units.cmake", self.recipe_folder, self.export_sources_folder)

    def layout(self) -> None:
        cmake_layout(self, src_folder="src")

    @property
    def _has_neon(self) -> bool:
        return str(self.settings.arch).startswith("arm")

    def requirements(self) -> None:
        # A patch to ACL may change its headers, so every revision of it gets its own Arm NN.
        acl = ["arm-compute-library/24.11"] if self._has_neon else []
        for reference in (*acl, "flatbuffers/23.5.26"):
            self.requires(reference, transitive_headers=True, package_id_mode="revision_mode")
        self.requires("tflite-schema/2.14.1", transitive_headers=True)

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)
        apply_conandata_patches(self)
        save(self, "CMakeLists.txt", "\narrange_targets()\n", append=True)

    def generate(self) -> None:
        # Conan names its folders at random. ccache finds its results again if every path is
        # relative to this build, so the dependencies are linked into it.
        environment = Environment()
        environment.define("CCACHE_BASEDIR", str(Path(self.source_folder).parent))
        environment.vars(self).save_script("ccache")
        flatbuffers, tensorflow = map(self._linked, ("flatbuffers", "tflite-schema"))
        included = [flatbuffers, tensorflow]
        schema = tensorflow / "include/tensorflow/lite/schema"
        toolchain = CMakeToolchain(self)
        toolchain.variables.update(
            CMAKE_PROJECT_armnn_INCLUDE=Path(self.export_sources_folder, "units.cmake").as_posix(),
        )
        if self._has_neon:
            included.append(acl := self._linked("arm-compute-library"))
            toolchain.cache_variables.update(
                ARMCOMPUTENEON=True,
                ARMCOMPUTE_INCLUDE=str(acl / "include"),
                ARMCOMPUTE_LIBRARIES=str(acl / "lib/libarm_compute-static.a"),
                HALF_INCLUDE=str(acl / "include"),
            )
        toolchain.cache_variables.update(
            ARMNNREF=True,
            BUILD_TF_LITE_PARSER=True,
            # No sockets and no backends loaded at run time, which a static program cannot have.
            EXECUTE_NETWORK_STATIC=True,
            BUILD_BASE_PIPE_SERVER=False,
            BUILD_GATORD_MOCK=False,
            BUILD_TIMELINE_DECODER=False,
            BUILD_UNIT_TESTS=False,
            USE_CCACHE=False,
            # Nobody knows which files clash in sources of the user's own.
            IN_UNITS=not self.conan_data.get("untried"),
            CMAKE_CXX_COMPILER_LAUNCHER=";".join(self.conf.get("user.armnn_deploy.tools:launcher")),
            FLATBUFFERS_INCLUDE_PATH=str(flatbuffers / "include"),
            FLATBUFFERS_LIBRARY=str(flatbuffers / "lib/libflatbuffers.a"),
            TF_LITE_SCHEMA_INCLUDE_PATH=str(schema),
            TfLite_INCLUDE_DIR=str(tensorflow / "include"),
            TfLite_Schema_INCLUDE_PATH=str(schema),
            # Error messages quote __FILE__, and no path of this cache may enter a program.
            PATH_PREFIXES=";".join(
                [
                    f"{self.build_folder}=armnn",
                    *self._renaming(Path(self.source_folder), "armnn"),
                    *(it for each in included for it in self._renaming(each / "include", ".")),
                ]
            ),
        )
        toolchain.generate()

    def _linked(self, dependency: str) -> Path:
        link = Path(self.build_folder, dependency)
        link.symlink_to(self.dependencies[dependency].package_folder)
        return link

    def _renaming(self, folder: Path, name: str) -> list[str]:
        """For a folder as CMake spells it, and as ccache does."""
        return [f"{folder}={name}", f"{os.path.relpath(folder, self.build_folder)}={name}"]

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build(target=list(LIBRARIES))

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        for public in ("armnn", "armnnTfLiteParser", "armnnUtils"):
            copy(self, f"{public}/*.hpp", source / "include", package / "include")
        for folder in ("src/armnn", "src/armnnUtils", "src/backends", "profiling"):
            for pattern in ("*.hpp", "*.h", "*.inl"):
                copy(
                    self, pattern, source / folder, package / "private" / folder, excludes="*test/*"
                )
        for bundled in THIRD_PARTY:
            folder = Path("third-party", bundled)
            copy(self, "*.h*", source / folder, package / "private" / folder)
            copy(
                self, "LICENSE*", source / folder, package / "licenses" / bundled, excludes="*.spdx"
            )
        copy(self, "LICENSE", source, package / "licenses")
        for library in LIBRARIES:
            copy(self, f"*lib{library}.a", self.build_folder, package / "lib", keep_path=False)

    def package_info(self) -> None:
        self.cpp_info.libs = list(LIBRARIES)
        self.cpp_info.includedirs = ["include", *(f"private/{name}" for name in PRIVATE_HEADERS)]
