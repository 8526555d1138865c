"""Counting the instructions that a program executes under QEMU. They are not cycles or time."""

import platform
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
from armnn_deploy.target.board import Board
from armnn_deploy.target.tools import Tool, emulator_for, install_command, require_tools

_PLUGINS = Path(__file__).with_name("plugins")
_QEMU_OF_DEBIAN_12 = """
    qemu-user libcapstone4 libnuma1 liburing2 libglib2.0-0 libpcre2-8-0 libgnutls30 libp11-kit0
    libidn2-0 libunistring2 libtasn1-6 libnettle8 libhogweed6 libgmp10 libffi8 zlib1g
""".split()  # noqa: SIM905
_COMPILER_PACKAGE = "build-essential"  # gcc alone would lack the C library's headers
_COMPILER = Tool("cc", "compiles the plugin that counts instructions", _COMPILER_PACKAGE)
# Versions of the plugin API. QEMU 7 and 8 take 1, QEMU 9 and 10 take 2, and QEMU 11.1 only 7.
_INTERFACES = (7, 2, 1)


class _RefusedError(InputError):
    def __init__(self, words: str) -> None:
        hint = "Put a QEMU 7 to 11 built with --enable-plugins on PATH."
        super().__init__(f"QEMU refuses the plugins that count instructions: {words}", hint)
        self.words = words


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
                options += _plugin_option(name, _interface(emulator), [f"out={logs}/{name}", *own])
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


def require_counting(board: Board, further: Sequence[Tool] = ()) -> None:
    """Names all that is missing at once, of what counting needs and of the `further` tools."""
    (installed,), errors = emulator_for(board), []
    try:
        require_tools(list(dict.fromkeys([*further, installed, _COMPILER])))
    except InputError as error:
        errors.append(error)
    try:
        if installed.present and (_COMPILER.present or not _has_plugins(installed.program)):
            _emulator(installed.program)
    except InputError as error:
        errors.append(error)
    if errors:
        raise InputError("\n".join(it.message for it in errors), " ".join(it.hint for it in errors))
    _interface(_emulator(installed.program))


def _has_plugins(program: str) -> bool:
    return "-plugin" in process.run([program, "-h"]).stdout


@cache
def _emulator(installed: str) -> tuple[str, ...]:
    """Debian 13 links qemu-user statically, and so without plugins. Debian 12's runs there too."""
    lack = "was built without plugins, which count instructions"
    if _has_plugins(installed):
        try:
            _interface((installed,))
        except _RefusedError as refusal:
            lack = f"refuses the plugins that count instructions ({refusal.words})"
        else:
            return (installed,)
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    try:
        root = unpacked(cache_home() / "tools", "bookworm", architecture, _QEMU_OF_DEBIAN_12)
    except DeployError as error:
        raise InputError(
            f"{installed} {lack}, and Debian 12's could not be downloaded: {error.message}",
            "Check the network, or put a QEMU 7 to 11 built with --enable-plugins on PATH.",
        ) from error
    folders = (root / lib / f"{platform.machine()}-linux-gnu" for lib in ("lib", "usr/lib"))
    libraries = f"LD_LIBRARY_PATH={':'.join(map(str, folders))}"
    return ("env", libraries, str(root / "usr/bin" / installed), "-U", "LD_LIBRARY_PATH")


@cache
def _interface(emulator: tuple[str, ...]) -> int:
    """QEMU does not tell which it takes, but loads a plugin before it looks for the program."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        for interface in _INTERFACES:
            option = _plugin_option("count_instructions", interface, [f"out={log}"])
            outcome = process.run([*emulator, *option, Path(folder, "no-program")])
            if log.exists():
                return interface
    raise _RefusedError(outcome.last_words or outcome.ending)


def _plugin_option(name: str, interface: int, settings: Sequence[str]) -> list[str]:
    settings = [f"file={_plugin(name, interface)}", *settings]
    return ["-plugin", ",".join(it.replace(",", ",,") for it in settings)]


def _plugin(name: str, interface: int) -> Path:
    plugin = cache_home() / "tools" / f"{name}-{interface}-{sha256_of_tree(_PLUGINS)[:16]}.so"
    if not plugin.exists():
        with replacing(plugin) as scratch:
            flags = ["-O2", "-shared", "-fPIC", f"-DPLUGIN_API_VERSION={interface}"]
            outcome = process.run(
                [_COMPILER.program, *flags, _PLUGINS / f"{name}.c", "-o", scratch]
            )
            if not outcome.ok:
                raise InputError(
                    f"cc {outcome.ending} on the plugin that counts instructions\n"
                    f"{outcome.stderr.strip()}",
                    "It must compile for this machine, with the C library's headers. On Debian or "
                    f"Ubuntu, run: {install_command([_COMPILER_PACKAGE])}",
                )
    return plugin
