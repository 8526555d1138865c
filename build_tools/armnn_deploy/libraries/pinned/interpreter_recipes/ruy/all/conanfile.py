from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy, get


class Ruy(ConanFile):
    name = "ruy"
    description = "TFLite's matrix multiplication, as source that the tflite package compiles"
    license = "Apache-2.0"
    package_type = "header-library"
    no_copy_source = True

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        for pattern in ("ruy/*.h", "ruy/*.cc"):
            copy(self, pattern, source, package / "include", excludes="*test*")
        copy(self, "LICENSE", source, package / "licenses")

    def package_info(self) -> None:
        self.cpp_info.libdirs = []
