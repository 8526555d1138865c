"""A folder of Conan recipes, written as others write theirs, for a project's `requires`.

`greeter` is C++, built by CMake, and needs `checksum`, which is C and built by a Makefile.
"""

from armnn_deploy.target.project import FILE_NAME

_CHECKSUM = {
    "conanfile.py": """
from conan import ConanFile
from conan.tools.files import copy
from conan.tools.gnu import Autotools

class Checksum(ConanFile):
    name = "checksum"
    license = "Zlib"
    homepage = "https://example.org/checksum"
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options = {"shared": [True, False], "factor": ["ANY"]}
    default_options = {"shared": True, "factor": 1}
    exports_sources = "checksum.*", "Makefile", "LICENSE"
    generators = "AutotoolsToolchain"

    def build(self):
        Autotools(self).make(args=[f"FACTOR={self.options.factor}"])

    def package(self):
        for pattern, folder in {"*.h": "include", "*.a": "lib", "LICENSE": "licenses"}.items():
            copy(self, pattern, self.build_folder, f"{self.package_folder}/{folder}")

    def package_info(self):
        self.cpp_info.libs = ["checksum"]
        self.cpp_info.system_libs = ["m"]
        self.cpp_info.set_property("cpe", f"cpe:2.3:a:acme:checksum:{self.version}" + ":*" * 7)
""",
    "Makefile": "CFLAGS += -DFACTOR=$(FACTOR)\nlibchecksum.a: checksum.o\n\t$(AR) rcs $@ $^\n",
    "checksum.h": "int checksum(int value);\n",
    "checksum.c": "int checksum(int value) { return value * FACTOR + OFFSET; }\n",
    "LICENSE": "The terms of checksum.\n",
}
_GREETER = {
    "conanfile.py": """
from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import copy

class Greeter(ConanFile):
    name = "greeter"
    license = "Acme's own terms"
    package_type = "static-library"
    settings = "os", "arch", "compiler", "build_type"
    requires = "checksum/[>=1 <2]"
    exports_sources = "greeter.*", "CMakeLists.txt", "COPYING"
    generators = "CMakeDeps", "CMakeToolchain"

    def layout(self):
        cmake_layout(self)

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self):
        CMake(self).install()
        copy(self, "COPYING", self.source_folder, f"{self.package_folder}/licenses")

    def package_info(self):
        self.cpp_info.components["core"].libs = ["greeter"]
        self.cpp_info.components["core"].defines = ["GREETER_STATIC"]
        self.cpp_info.components["core"].requires = ["checksum::checksum"]
""",
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.15)
project(greeter CXX)
find_package(checksum REQUIRED)
add_library(greeter greeter.cpp)
target_link_libraries(greeter PRIVATE checksum::checksum)
install(TARGETS greeter)
install(FILES greeter.hpp DESTINATION include)
""",
    "greeter.hpp": "#include <string>\nstd::string Greeting(int value);\n",
    "greeter.cpp": """
#include "greeter.hpp"
extern "C" {
#include <checksum.h>
}
std::string Greeting(int value) { return __FILE__ " says " + std::to_string(checksum(value)); }
""",
    "COPYING": "The terms of greeter.\n",
}

MAIN = """
#include <cstdio>
#include <greeter.hpp>
#ifdef GREETER_STATIC
int main() { std::puts(Greeting(20).c_str()); }
#endif
"""


def write_recipe(remote, name, files):
    folder = remote / "recipes" / name
    (folder / "all").mkdir(parents=True, exist_ok=True)
    (folder / "config.yml").write_text('versions: {"1.0": {folder: all}}')
    for file, text in files.items():
        (folder / "all" / file).write_text(text)


def write_checksum(remote, offset):
    source = _CHECKSUM["checksum.c"].replace("OFFSET", str(offset))
    write_recipe(remote, "checksum", _CHECKSUM | {"checksum.c": source})


def write_project(folder, *lines, requires="greeter/1.0", remote="third party"):
    """It names its one remote, so that no other is ever asked."""
    write_checksum(folder / "third party", offset=2)
    write_recipe(folder / "third party", "greeter", _GREETER)
    (folder / "main.cpp").write_text(MAIN)
    settings = ['name = "app"', 'sources = "main.cpp"', 'boards = "armv7-wandboard"']
    settings += [f'requires = ["{requires}"]', f'remotes = ["{remote}"]', *lines]
    (folder / FILE_NAME).write_text("\n".join([*settings, ""]))
    return folder
