"""What the pinned TFLite interpreter can run, read from its source and kept in `interpreter.json`.

After a change of version: python -m armnn_deploy.libraries.pinned.interpreter TENSORFLOW_FOLDER
"""

import json
import re
import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from armnn_deploy.base.files import write_atomically

_STORED = Path(__file__).with_name("interpreter.json")
_SCHEMA = "tensorflow/lite/schema/schema_generated.h"
_RESOLVER = "tensorflow/lite/core/kernels/register.cc"
_VERSION = "tensorflow/core/public/version.h"
FILES_READ = (_SCHEMA, _RESOLVER, _VERSION)


@dataclass(frozen=True)
class Kernel:
    code: int
    """The builtin code, which is that of CUSTOM for a custom operator."""
    function: str
    """The qualified name of the C++ function that returns its registration."""
    oldest_version: int
    newest_version: int


@dataclass(frozen=True)
class InterpreterSupport:
    format: int
    release: str
    kernels: dict[str, Kernel]
    """By an operator's name in the schema, or by its custom code."""
    operators: list[str]
    """Every name in the schema, with or without a kernel, in the order of the codes."""
    tensor_types: list[str]


@cache
def interpreter_support() -> InterpreterSupport:
    stored = json.loads(_STORED.read_text())
    kernels = {name: Kernel(**kernel) for name, kernel in stored.pop("kernels").items()}
    return InterpreterSupport(**stored, kernels=kernels)


def derive(source: Path) -> InterpreterSupport:
    def code_of(name: str) -> str:
        return re.sub(r"//.*|/\*.*?\*/", "", (source / name).read_text(encoding="utf-8"))

    schema, resolver = code_of(_SCHEMA), code_of(_RESOLVER)
    codes = {name: int(n) for name, n in re.findall(r"\n  BuiltinOperator_(\w+) = (\d+)", schema)}

    kernels = {}
    builtin = r"AddBuiltin\(BuiltinOperator_(\w+),[\s\w:]*(Register_\w+)\(\)([\s\d,]*)\)"
    for name, function, limits in re.findall(builtin, resolver):
        oldest, newest = map(int, re.findall(r"\d+", limits) or (1, 1))
        kernels[name] = Kernel(codes[name], f"tflite::ops::builtin::{function}", oldest, newest)
    for name, function in re.findall(r'AddCustom\("(\w+)",\s*([\w:]+)\(\)\)', resolver):
        kernels[name] = Kernel(codes["CUSTOM"], function, 1, 1)

    numbers = re.findall(r"#define TF_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)", code_of(_VERSION))
    return InterpreterSupport(
        format=1,
        release=".".join(numbers),
        kernels=dict(sorted(kernels.items())),
        operators=list(codes),
        tensor_types=sorted(it.lower() for it in re.findall(r"\n  TensorType_(\w+) = \d", schema)),
    )


if __name__ == "__main__":
    write_atomically(_STORED, json.dumps(asdict(derive(Path(sys.argv[1]))), indent=1) + "\n")
