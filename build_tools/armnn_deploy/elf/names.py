"""Symbol names as a C++ programmer writes them."""

import pycxxfilt


def demangle(name: str) -> str:
    bare, at, version = name.partition("@")
    try:
        readable = pycxxfilt.demangle(bare) if bare.startswith("_Z") else None
    except ValueError:
        return name
    return readable + at + version if readable else name


def demangle_type(name: str) -> str:
    """For the names that `typeid` gives, such as N5armnn10RefBackendE."""
    return demangle(f"_ZTS{name.lstrip('*')}").removeprefix("typeinfo name for ")
