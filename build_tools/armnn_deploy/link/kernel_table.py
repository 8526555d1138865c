"""The C++ table of the kernels that TFLite's interpreter has in a program."""

from collections.abc import Iterable

from armnn_deploy.base.templates import literal, render
from armnn_deploy.libraries.pinned.interpreter import interpreter_support

KERNEL_TABLE = "generated/kernels.cpp"


def kernel_table(
    operators: Iterable[str], own_operators: Iterable[tuple[str, str]], *, has_interpreter: bool
) -> str:
    support = interpreter_support()
    custom = support.operators.index("CUSTOM")
    known = {name: support.kernels[name] for name in sorted(operators) if name in support.kernels}
    entries = {name: (kernel.code, kernel.function) for name, kernel in known.items()}
    entries |= {name: (custom, function) for name, function in own_operators}
    kernels = [
        {
            "code": code,
            "custom_name": literal(name) if code == custom else "nullptr",
            "function": it,
        }
        for name, (code, it) in entries.items()
    ]
    return render("kernels.cpp.j2", kernels=kernels, has_interpreter=has_interpreter)
