import tarfile
from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy, download, save

HEADERS = (
    # The C API, which `runtime/c_api/` implements without the interpreter.
    "tensorflow/lite/builtin_ops.h",
    "tensorflow/lite/c/c_api.h",
    "tensorflow/lite/c/c_api_types.h",
    "tensorflow/lite/c/common.h",
    "tensorflow/lite/core/async/c/types.h",
    "tensorflow/lite/core/c/c_api.h",
    "tensorflow/lite/core/c/c_api_types.h",
    "tensorflow/lite/core/c/common.h",
    "tensorflow/lite/core/c/registration_external.h",
    "tensorflow/lite/schema/schema_generated.h",
    # The parser reads the version to decide how opcodes are stored; wrong numbers compile.
    "tensorflow/lite/version.h",
    "tensorflow/core/public/version.h",
)


class TfliteSchema(ConanFile):
    name = "tflite-schema"
    description = "The headers that describe a .tflite file, and those of the C API"
    license = "Apache-2.0"
    package_type = "header-library"
    no_copy_source = True

    def requirements(self) -> None:
        # The generated header refuses every other version.
        self.requires("flatbuffers/23.5.26")

    def package_id(self) -> None:
        self.info.clear()

    def source(self) -> None:
        source = self.conan_data["sources"][self.version]
        download(self, **source)
        # One pass for a few files: unpacking all of TensorFlow is slow.
        with tarfile.open(source["filename"], "r|xz") as archive:
            for member in archive:
                name = member.name.partition("/")[2]
                if name in (*HEADERS, "LICENSE"):
                    save(self, name, archive.extractfile(member).read().decode())

    def package(self) -> None:
        for header in HEADERS:
            copy(self, header, self.source_folder, Path(self.package_folder, "include"))
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))

    def package_info(self) -> None:
        self.cpp_info.libdirs = []
