"""What a program is also linked against if one of its models needs TFLite's interpreter."""

from conan import ConanFile


class Interpreter(ConanFile):
    settings = "os", "arch", "compiler", "build_type"
    requires = "tflite/2.14.1"
