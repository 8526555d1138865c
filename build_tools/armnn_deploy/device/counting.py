"""Counting the instructions that a program executes under QEMU. They are not cycles or time."""

import platform
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.apt import unpacked
from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import replacing, sha256_of_tree
from armnn_deploy.base.locations import cache_home
from armnn_deploy.device.flow import Flow
from armnn_deploy.device.qemu import Qemu

_PLUGINS = Path(__file__).with_name("plugins")
_QEMU_OF_DEBIAN_12 = """
    qemu-user libcapstone4 libnuma1 liburing2 libglib2.0-0 libpcre2-8-0 libgnutls30 libp11-kit0
    libidn2-0 libunistring2 libtasn1-6 libnettle8 libhogweed6 libgmp10 libffi8 zlib1g
""".split()  # noqa: SIM905


@dataclass
class InstructionCounter:
    """A device that counts. The counts are those of its last run that succeeded."""

    qemu: Qemu
    marks: Iterable[int] = ()
    """The addresses of functions."""
    traced: int | None = None
    """A function whose second call, until the third, is to be recorded in `flow`."""
    watches_memory: bool = False
    total: int = 0
    """From the first instruction to the last, over all threads."""
    arrivals: Sequence[tuple[int, int]] = ()
    """At the marks, in order: the address, and the total until then."""
    flow: Flow | None = None
    peak_memory: int | None = None
    """Resident bytes of the heap and of mappings, without code and stack, if Linux tells."""

    @property
    def description(self) -> str:
        return self.qemu.description

    def run(
        self,
        program: Path,
        arguments: Sequence[str],
        *,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None,
    ) -> process.Outcome:
        emulator = _emulator(self.qemu.board.qemu_program)
        # The lowest bit of a function's address only says that it is Thumb code.
        plugins = {"count_instructions": [f"mark={at}" for at in {it & ~1 for it in self.marks}]}
        if self.traced is not None:
            plugins["record_flow"] = [f"mark={self.traced & ~1}"]
        if self.watches_memory:
            plugins["watch_memory"] = []
        with tempfile.TemporaryDirectory() as logs:
            options = list(self.qemu.options)
            for name, own in plugins.items():
                settings = [f"file={_plugin(emulator, name)}", f"out={logs}/{name}", *own]
                options += ["-plugin", ",".join(it.replace(",", ",,") for it in settings)]
            counting = replace(self.qemu, options=tuple(options), emulator=emulator)
            outcome = counting.run(program, arguments, folder=folder, env=env, timeout=timeout)
            if outcome.ok:
                self._read({name: Path(logs, name).read_text() for name in plugins})
        return outcome

    def _read(self, logs: Mapping[str, str]) -> None:
        *arrivals, (_, total) = map(str.split, logs["count_instructions"].splitlines())
        self.total, self.arrivals = int(total), [(int(at), int(n)) for at, n in arrivals]
        self.flow = Flow.parse(logs["record_flow"]) if "record_flow" in logs else None
        self.peak_memory = int(peak) if (peak := logs.get("watch_memory")) else None


@cache
def _emulator(installed: str) -> tuple[str, ...]:
    """Debian 13 links qemu-user statically, and so without plugins. Debian 12's runs there too."""
    if "-plugin" in process.run([installed, "-h"]).stdout:
        return (installed,)
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    try:
        root = unpacked(cache_home() / "tools", "bookworm", architecture, _QEMU_OF_DEBIAN_12)
    except DeployError as error:
        raise InputError(
            f"{installed} was built without plugins, which count instructions, and Debian 12's "
            f"could not be downloaded: {error.message}",
            "Check the network, or put a QEMU built with --enable-plugins on PATH.",
        ) from error
    folders = (root / lib / f"{platform.machine()}-linux-gnu" for lib in ("lib", "usr/lib"))
    libraries = f"LD_LIBRARY_PATH={':'.join(map(str, folders))}"
    return ("env", libraries, str(root / "usr/bin" / installed), "-U", "LD_LIBRARY_PATH")


@cache
def _plugin(emulator: tuple[str, ...], name: str) -> Path:
    version = process.run([*emulator, "-version"]).require().stdout
    # QEMU refuses a plugin that claims an interface newer than its own, or, from 9, older than 2.
    interface = 2 if int(re.findall(r"\d+(?=\.)", version)[0]) >= 9 else 1
    plugin = cache_home() / "tools" / f"{name}-{interface}-{sha256_of_tree(_PLUGINS)[:16]}.so"
    if not plugin.exists():
        with replacing(plugin) as scratch:
            flags = ["-O2", "-shared", "-fPIC", f"-DPLUGIN_API_VERSION={interface}"]
            process.run(["cc", *flags, _PLUGINS / f"{name}.c", "-o", scratch]).require()
    return plugin
