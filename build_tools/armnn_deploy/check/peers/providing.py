"""Getting a board's peer into the cache: its pinned library, and our driver for it."""

import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from armnn_deploy.base import process
from armnn_deploy.base.apt import unpacked
from armnn_deploy.base.errors import DeployError, HostError
from armnn_deploy.base.files import replacing, sha256_of, sha256_of_tree, write_atomically
from armnn_deploy.base.locations import cache_home
from armnn_deploy.base.progress import say
from armnn_deploy.base.store import digest
from armnn_deploy.check.peers.peer import NoPeerError, Peer, PeerModel
from armnn_deploy.check.peers.xnnpack_graph import for_xnnpack
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.model import tflite
from armnn_deploy.model.litert import RefusedError
from armnn_deploy.model.model import Model
from armnn_deploy.target.board import Board
from armnn_deploy.target.target import Target, probe_target
from armnn_deploy.target.tools import debian_triple

_DRIVERS = Path(__file__).with_name("drivers")
_SUITE = "trixie"

_LITERT = "2.4.1"
_LITERT_WHEEL_SHA256 = "7f6ee881bf23762b383303c43c87e3beafa3614be827a637b1c8e1b43c06974a"
_XNNPACK = "0.20241108"
_XNNPACK_LIBRARY_SHA256 = "57c47154ad8438e3a6bde7db5bb55e80879641f62aac6e0db628b64a433b46c4"


def peer_for(target: Target) -> Peer:
    """The first use downloads it."""
    board = target.board
    if board.is_native or board.arch not in _PEERS:
        raise NoPeerError(f"there is no peer for {board.name}", "There is one for each Arm board.")
    if board.float_abi == "softfp":
        raise NoPeerError(f"XNNPACK comes built for the hard float ABI, which {board.name} lacks")
    try:
        return _PEERS[board.arch](target if target.glibc else _with_glibc(board))
    except HostError:
        raise
    except DeployError as error:
        hint = "The peers need the network once, a Debian mirror, and a compiler with glibc."
        raise NoPeerError(f"the peer could not be set up: {error.message}", hint) from error


def _with_glibc(board: Board) -> Target:
    """The peers come built for it, and so their drivers must be."""
    own = dict.fromkeys(("toolchain", "sysroot")) | {"flags": (), "link_flags": ()}
    return probe_target(board.model_copy(update={**own, "compiler": f"{debian_triple(board)}-g++"}))


def _home() -> Path:
    return cache_home() / "peers"


def _xnnpack(target: Target) -> Peer:
    packages = [f"libxnnpack{_XNNPACK}", "libxnnpack-dev", "libcpuinfo0", "libpthreadpool0"]
    packages += ["libpthreadpool-dev", "libc6", "libgcc-s1"]
    root = unpacked(_home(), _SUITE, "armhf", packages)
    folder = root / "usr/lib/arm-linux-gnueabihf"
    linked = [folder / f"libXNNPACK.so.{_XNNPACK}", folder / "libpthreadpool.so.0"]
    _require_checksum(linked[0], _XNNPACK_LIBRARY_SHA256)
    others = ("libcpuinfo.so.0", "libc.so.6", "libm.so.6", "libgcc_s.so.1")
    return Peer(
        f"XNNPACK {_XNNPACK}",
        _driver(target, "xnnpack.c", linked, ["-isystem", str(root / "usr/include")]),
        folder / "ld-linux-armhf.so.3",
        (*linked, *(folder / name for name in others)),
        Qemu(target.board),
        for_xnnpack,
    )


def _litert(target: Target) -> Peer:
    root = unpacked(_home(), _SUITE, "arm64", ["libc6", "libgcc-s1", "libstdc++6"])
    folder, library = root / "usr/lib/aarch64-linux-gnu", _litert_library()
    others = ("libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6")
    return Peer(
        f"LiteRT {_LITERT} with XNNPACK",
        _driver(target, "litert.c", [library], []),
        folder / "ld-linux-aarch64.so.1",
        (library, *(folder / name for name in others)),
        Qemu(target.board),
        _for_litert,
    )


_PEERS: dict[str, Callable[[Target], Peer]] = {"armv7": _xnnpack, "aarch64": _litert}


def _litert_library() -> Path:
    library = _home() / f"litert-{_LITERT}" / "libLiteRt.so"
    if not library.exists():
        say(f"Downloading LiteRT {_LITERT} for aarch64")
        wanted = ["--platform=manylinux_2_27_aarch64", "--python-version=3.11", "--no-deps"]
        download = [*process.python_tool("pip"), "download", *wanted, f"ai-edge-litert=={_LITERT}"]
        with tempfile.TemporaryDirectory(dir=_home()) as scratch:
            if not (outcome := process.run(download, cwd=Path(scratch))).ok:
                raise DeployError(f"pip {outcome.ending}: {outcome.last_words}")
            (wheel,) = Path(scratch).glob("*.whl")
            _require_checksum(wheel, _LITERT_WHEEL_SHA256)
            with zipfile.ZipFile(wheel) as archive:
                write_atomically(library, archive.read(f"ai_edge_litert/{library.name}"))
    return library


def _require_checksum(path: Path, sha256: str) -> None:
    if sha256_of(path) != sha256:
        raise DeployError(f"{path.name} has the wrong checksum: its SHA-256 should be {sha256}")


def _for_litert(model: Model) -> PeerModel:
    """Written anew, so that it has fixed ports and no signature that puts them in another order."""
    graph = model.graph if model.has_given_shapes else model.original
    with suppress(RefusedError):
        model = model.folded()  # a file need not give the shapes of its outputs
    sized = {n: model.graph.tensors[n] for n in (*graph.inputs, *graph.outputs)}
    if varying := [it.name for it in sized.values() if it.varies]:
        raise NoPeerError(f"the peer's buffers are fixed, but the size of '{varying[0]}' varies")
    ports = {n: replace(graph.tensors[n], shape=it.shape, signature=()) for n, it in sized.items()}
    graph = graph.with_tensors(ports)
    return PeerModel(graph, tflite.serialize(graph))


def _driver(target: Target, source: str, linked: Sequence[Path], flags: Sequence[str]) -> Path:
    key = digest(source, sha256_of_tree(_DRIVERS), target.banner, target.flags, linked)
    driver = _home() / "drivers" / key[:16] / "driver"
    if not driver.exists():
        # At a fixed address, for the count's mark. The libraries' own needs are met when they load.
        link = ["-no-pie", "-Wl,--as-needed,--allow-shlib-undefined"]
        compiler = [str(target.compiler), *target.flags, "-O2", "-Wall", "-Wextra", *flags, *link]
        sources = ["-xc", str(_DRIVERS / "main.c"), "-xc", str(_DRIVERS / source), "-xnone"]
        with replacing(driver) as scratch:
            process.run([*compiler, *sources, *linked, "-o", scratch]).require()
    return driver
