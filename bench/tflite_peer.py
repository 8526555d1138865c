"""Google's tflite-runtime wheel for armv7, and the Debian Python that runs it under QEMU."""

import shutil
import tempfile
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.apt import unpacked
from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import sha256_of
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.target.board import Board

VERSION = "2.14.0"
CPU = "cortex-a7"
"""The wheel needs VFPv4, and dies of SIGILL on a Cortex-A9."""

_WHEEL_SHA256 = "c4e66a74165b18089c86788400af19fa551768ac782d231a9beae2f6434f7949"
# The wheel is for Python 3.11, which is Debian 12's.
_PACKAGES = """
    python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-numpy libblas3 liblapack3
    libgfortran5 libc6 libgcc-s1 libstdc++6 libexpat1 libffi8 libssl3 zlib1g
""".split()  # noqa: SIM905
_LIBRARIES = "usr/lib/arm-linux-gnueabihf"

_PROGRAM = """
import sys
import numpy
from tflite_runtime.interpreter import Interpreter

model, repeat, *inputs = sys.argv[1:]
interpreter = Interpreter(model, num_threads=1)
interpreter.allocate_tensors()
for detail, path in zip(interpreter.get_input_details(), inputs):
    values = numpy.fromfile(path, detail["dtype"]).reshape(detail["shape"])
    interpreter.set_tensor(detail["index"], values)
for _ in range(int(repeat)):
    interpreter.invoke()
"""


def peer(board: Board) -> tuple[Qemu, Path]:
    """The emulator and the Python to give `arguments` to. They are downloaded once."""
    root = unpacked(cache_home() / "tools", "bookworm", "armhf", _PACKAGES)
    package = root / "usr/lib/python3/dist-packages/tflite_runtime"
    if not package.exists():
        say(f"Downloading tflite-runtime {VERSION}")
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            _unpack_wheel(Path(scratch))
            Path(scratch, package.name).rename(package)
    environment = {
        "PYTHONHOME": root / "usr",
        "PYTHONHASHSEED": 0,
        "PYTHONDONTWRITEBYTECODE": 1,
        "LD_LIBRARY_PATH": f"{root / _LIBRARIES}/blas:{root / _LIBRARIES}/lapack",
    }
    options = tuple(word for pair in environment.items() for word in ("-E", "{}={}".format(*pair)))
    qemu = Qemu(board.model_copy(update={"qemu_cpu": CPU}), root, options)
    return qemu, root / "usr/bin/python3.11"


def arguments(model: Path, inputs: list[Path], repeat: int) -> list[str]:
    return ["-s", "-c", _PROGRAM, str(model), str(repeat), *map(str, inputs)]


def _unpack_wheel(scratch: Path) -> None:
    wanted = ["--platform=manylinux_2_34_armv7l", "--python-version=3.11", "--no-deps"]
    download = [*process.python_tool("pip"), "download", *wanted, f"tflite-runtime=={VERSION}"]
    process.run(download, cwd=scratch).require()
    (wheel,) = scratch.glob("*.whl")
    if sha256_of(wheel) != _WHEEL_SHA256:
        raise InputError(f"{wheel.name} has the wrong checksum")
    shutil.unpack_archive(wheel, scratch, "zip")
