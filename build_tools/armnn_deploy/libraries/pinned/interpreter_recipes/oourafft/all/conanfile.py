import re
from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy, get, save


class Oourafft(ConanFile):
    name = "oourafft"
    description = "Takuya Ooura's Fourier transforms, as source that the tflite package compiles"
    license = "LicenseRef-Ooura-FFT"
    package_type = "header-library"
    no_copy_source = True

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        for name in ("fftsg.c", "fftsg2d.c"):
            copy(self, name, source, package / "include")
        # The terms are one section of the manual.
        manual = (source / "readme2d.txt").read_text()
        save(self, package / "licenses/LICENSE", re.search(r"(?s)Copyright.*?\n\n", manual)[0])

    def package_info(self) -> None:
        self.cpp_info.libdirs = []
