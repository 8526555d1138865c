"""Symbol names as a C++ programmer writes them."""

import re

import pycxxfilt

_LIBCXX_MARKS = re.compile(r"(?<=\bstd::)__(ndk)?1::(__fs::)?|\[abi:[a-z]{1,4}\d{5,6}\]")


def demangle(name: str) -> str:
    bare, at, version = name.partition("@")
    try:
        readable = pycxxfilt.demangle(bare) if bare.startswith("_Z") else None
    except ValueError:
        return name
    return readable + at + version if readable else name


def plain_name(name: str) -> str:
    """Demangled, without libc++'s inline namespace and the tags that name its release."""
    text = demangle(name)
    return _LIBCXX_MARKS.sub("", text) if "std::__" in text else text


def demangle_type(name: str) -> str:
    """For the names that `typeid` gives, such as N5armnn10RefBackendE."""
    return demangle(f"_ZTS{name.lstrip('*')}").removeprefix("typeinfo name for ")
