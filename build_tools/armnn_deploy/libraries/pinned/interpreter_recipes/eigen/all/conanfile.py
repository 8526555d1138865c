from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy, get


class Eigen(ConanFile):
    name = "eigen"
    description = "The vector arithmetic of TFLite's float kernels"
    license = "MPL-2.0"
    package_type = "header-library"
    no_copy_source = True

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        for pattern in ("Eigen/*", "unsupported/Eigen/*"):
            copy(self, pattern, source, package / "include")
        # TFLite is compiled with EIGEN_MPL2_ONLY, which refuses the files under the LGPL.
        for licence in ("MPL2", "BSD", "APACHE"):
            copy(self, f"COPYING.{licence}", source, package / "licenses")

    def package_info(self) -> None:
        self.cpp_info.libdirs = []
