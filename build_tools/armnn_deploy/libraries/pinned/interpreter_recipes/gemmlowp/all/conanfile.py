from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy, get


class Gemmlowp(ConanFile):
    name = "gemmlowp"
    description = "The fixed-point arithmetic of TFLite's quantised kernels"
    license = "Apache-2.0"
    package_type = "header-library"
    no_copy_source = True

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        for folder in ("fixedpoint", "internal", "profiling", "public"):
            copy(self, f"{folder}/*.h", source, package / "include")
        copy(self, "LICENSE", source, package / "licenses")

    def package_info(self) -> None:
        self.cpp_info.libdirs = []
