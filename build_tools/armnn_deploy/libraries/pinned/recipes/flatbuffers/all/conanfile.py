import shlex
from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import apply_conandata_patches, copy, export_conandata_patches, get

# The TFLite parser needs this object alone; the rest of the library serves `flatc`.
UTILITIES = "CMakeFiles/flatbuffers.dir/src/util.cpp.o"


class Flatbuffers(ConanFile):
    name = "flatbuffers"
    description = "The serialisation library under .tflite files, without its compiler"
    license = "Apache-2.0"
    package_type = "static-library"
    settings = "os", "arch", "compiler", "build_type"

    def export_sources(self) -> None:
        export_conandata_patches(self)

    def layout(self) -> None:
        cmake_layout(self, src_folder="src")

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)
        apply_conandata_patches(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables.update(
            FLATBUFFERS_BUILD_FLATC=False,
            FLATBUFFERS_BUILD_TESTS=False,
            CMAKE_CXX_FLAGS_RELEASE="-Os -DNDEBUG",
            CMAKE_CXX_COMPILER_LAUNCHER=";".join(self.conf.get("user.armnn_deploy.tools:launcher")),
        )
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build(target=UTILITIES)
        archiver = self.conf.get("user.armnn_deploy.tools:ar")
        self.run(shlex.join([*archiver, "rcsD", "libflatbuffers.a", UTILITIES]))

    def package(self) -> None:
        package = Path(self.package_folder)
        copy(self, "include/*.h", self.source_folder, package)
        copy(self, "libflatbuffers.a", self.build_folder, package / "lib")
        copy(self, "LICENSE", self.source_folder, package / "licenses")

    def package_info(self) -> None:
        self.cpp_info.libs = ["flatbuffers"]
