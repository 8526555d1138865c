"""`run --gdb`: a program that waits for a debugger, on a socket that only this user can reach."""

import shlex
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.progress import say
from armnn_deploy.device.local import Native
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.device.ssh import Ssh
from armnn_deploy.target.tools import Tool, require_tools

# On its standard streams, since on a port it would listen to the whole network.
_GDBSERVER = ("gdbserver", "--once", "-")


def debug_here(device: Qemu | Native, program: Path, arguments: Sequence[str]) -> int:
    if isinstance(device, Qemu):
        with _address("gdb-multiarch", program, device.runtime_root) as address:
            waiting = replace(device, options=("-g", str(address)))
            return waiting.run_attached(program, arguments)
    require_tools([Tool("gdbserver", "lets a debugger control the program", "gdbserver")])
    command = [*_GDBSERVER, *device.command(program, arguments)]
    with _debugger("gdb", program) as stream:
        return subprocess.call(process.announced(command), stdin=stream, stdout=stream)


def debug_on(host: Ssh, program: Path, arguments: Sequence[str], paths: Iterable[Path]) -> int:
    served = replace(host, wrapper=(*host.wrapper, *_GDBSERVER))
    with _debugger("gdb-multiarch", program) as stream:
        return served.run_attached(program, arguments, paths, stream)


@contextmanager
def _debugger(name: str, program: Path) -> Iterator[int]:
    """Waits for one, and yields the connection."""
    with _address(name, program, None) as address, socket.socket(socket.AF_UNIX) as server:
        server.bind(str(address))
        server.listen()
        with server.accept()[0] as connection:
            yield connection.fileno()


@contextmanager
def _address(debugger: str, program: Path, root: Path | None) -> Iterator[Path]:
    symbols = program.with_name(f"{program.name.removesuffix('.failed')}.debug")
    with tempfile.TemporaryDirectory(prefix="armnn-deploy-") as folder:
        address = Path(folder, "gdb")
        steps = [*([f"set sysroot {root}"] if root else []), f"target remote {address}"]
        words = [debugger, str((symbols if symbols.exists() else program).absolute())]
        words += (word for step in steps for word in ("-ex", step))
        say(f"Waiting for a debugger. In another terminal: {shlex.join(words)}")
        yield address
