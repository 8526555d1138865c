"""The variants of TFLite's kernels for element types that no tensor of theirs has.

A kernel picks its variant by type alone, and most are templates whose first argument is that type.
"""

import re
from collections.abc import Collection

_NARROW = {"bool", "int4", "int8", "uint8", "int16", "uint16", "float16"}
# Each C++ type, with its name in a message and the tensor types whose kernels may use it. They move
# values by their size, and keep the sums of 16-bit values in 64 bits.
_TYPES = {
    "signed char": ("8-bit", _NARROW),
    "unsigned char": ("8-bit", _NARROW),
    "short": ("16-bit", _NARROW),
    "bool": ("bool", {"bool"}),
    "unsigned int": ("uint32", {"uint32"}),
    "long": ("int64", {"int64", "uint64", "int16", "float64", "complex64"}),
    "std::__cxx11::basic_string": ("string", {"string"}),
}
_VARIANT = re.compile(
    r"^tflite::(?:(?:reference|optimized)(?:_integer)?_ops|ops::builtin::\w+)::\w+"
    rf"<({'|'.join(_TYPES)})(?: long)?[,<>]"
)


def for_other_types(function: str, tensor_types: Collection[str]) -> str | None:
    if match := _VARIANT.match(function):
        name, users = _TYPES[match[1]]
        return f"TFLite's {name} kernels" if users.isdisjoint(tensor_types) else None
    return None
