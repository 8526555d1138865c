import json
import shlex
import sys
from pathlib import Path

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import build_jobs
from conan.tools.env import Environment
from conan.tools.files import apply_conandata_patches, copy, export_conandata_patches, get, save

ARCHITECTURES = {"armv7": "armv7a", "armv7hf": "armv7a", "armv8": "armv8a"}

# Arm NN has no layer that reaches these.
UNUSED_OPERATORS = frozenset(
    [
        "AddMulAdd",
        "BitwiseAnd",
        "BitwiseNot",
        "BitwiseOr",
        "BitwiseXor",
        "BoundingBoxTransform",
        "CropResize",
        "GenerateProposals",
        "MaxUnpool2d",
        "PriorBox",
        "Range",
        "Reorder",
        "Reorg",
        "RNN",
        "ROIAlign",
        "ROIPool2d",
        "Scatter",
        "Select",
    ]
)


class ArmComputeLibrary(ConanFile):
    name = "arm-compute-library"
    description = "The NEON kernels behind Arm NN's CpuAcc backend"
    license = "MIT"
    package_type = "static-library"
    settings = "os", "arch", "compiler", "build_type"

    def export_sources(self) -> None:
        export_conandata_patches(self)
        for name in ("units.py", "precompiled.h"):
            copy(self, name, self.recipe_folder, self.export_sources_folder)

    def validate(self) -> None:
        if str(self.settings.arch) not in ARCHITECTURES:
            raise ConanInvalidConfiguration(f"NEON needs an Arm CPU, not {self.settings.arch}")

    def source(self) -> None:
        get(self, **self.conan_data["sources"][self.version], strip_root=True)
        apply_conandata_patches(self)

    def generate(self) -> None:
        # Files, not arguments: ACL splits its arguments at spaces and embeds them in the library.
        tools = {
            "launcher": self.conf.get("user.armnn_deploy.tools:launcher"),
            "compiler": [self.conf.get("tools.build:compiler_executables")["cpp"]],
            "archiver": self.conf.get("user.armnn_deploy.tools:ar"),
            "flags": self.conf.get("user.armnn_deploy.tools:flags"),
        }
        save(self, "compiler.json", json.dumps(tools))
        # units.py reads that file. Without it, ACL's own scripts reach the tools through these.
        compiler = shlex.join([*tools["launcher"], *tools["compiler"]])
        archiver = shlex.join(tools["archiver"])
        for name, command in {
            "tools/g++": f'{compiler} "$@" {shlex.join(tools["flags"])}',
            "tools/ar": f'{archiver} -D "$@"',
            "tools/ranlib": f'{archiver} -Ds "$@"',
        }.items():
            save(self, name, f"#!/bin/sh\nexec {command}\n")
            Path(name).chmod(0o755)

        environment = Environment()
        # ACL would embed the commit of any repository that lies around the cache.
        environment.define("GIT_DIR", "/nonexistent")
        environment.define("CXX", "tools/g++")
        environment.vars(self).save_script("acl")

    def build(self) -> None:
        options = {
            "arch": ARCHITECTURES[str(self.settings.arch)],
            "build": "cross_compile",
            "compiler_prefix": "",
            "examples": 0,
            "neon": 1,
            "opencl": 0,
            "standalone": 1,
            "toolchain_prefix": "tools/",
            "Werror": 0,
        }
        # Sources of the user's own are built whole, and file by file.
        if not self.conan_data.get("untried"):
            options["build_config"] = self._what_armnn_reaches()
        scons = [sys.executable, "-P", "-m", "SCons", f"-j{build_jobs(self)}"]
        arguments = [f"{key}={value}" for key, value in options.items()]
        self.run(shlex.join([*scons, *arguments, "build/libarm_compute-static.a"]))

    def _what_armnn_reaches(self) -> str:
        operators = json.loads(Path("filelist.json").read_text())["cpu"]["operators"]
        wanted = sorted(operators.keys() - UNUSED_OPERATORS)
        return json.dumps({"operators": wanted, "data_types": ["all"], "data_layouts": ["all"]})

    def package(self) -> None:
        source, package = Path(self.build_folder), Path(self.package_folder)
        for headers in ("arm_compute/*.h", "arm_compute/*.inl", "support/*.h"):
            copy(self, headers, source, package / "include")
        copy(self, "half/half.hpp", source / "include", package / "include")
        copy(self, "libarm_compute-static.a", source / "build", package / "lib")
        copy(self, "*.txt", source / "LICENSES", package / "licenses")
        copy(self, "half/LICENSE.txt", source / "include", package / "licenses")

    def package_info(self) -> None:
        self.cpp_info.libs = ["arm_compute-static"]
