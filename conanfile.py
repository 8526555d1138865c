"""What every program is linked against. Conan builds it once for each board and toolchain."""

from conan import ConanFile


class Program(ConanFile):
    settings = "os", "arch", "compiler", "build_type"
    requires = "armnn/23.08"
