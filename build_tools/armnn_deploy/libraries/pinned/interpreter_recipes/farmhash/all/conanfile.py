from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy, get


class Farmhash(ConanFile):
    name = "farmhash"
    description = "The hash of LSH_PROJECTION, as source that the tflite package compiles"
    license = "MIT"
    package_type = "header-library"
    no_copy_source = True

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        copy(self, "farmhash.*", source / "src", package / "include")
        copy(self, "COPYING", source, package / "licenses")

    def package_info(self) -> None:
        self.cpp_info.libdirs = []
