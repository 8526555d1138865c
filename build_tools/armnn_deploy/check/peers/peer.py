"""The one client of a peer's driver, on any device."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base.errors import DeployError, HostError
from armnn_deploy.device.interface import Device
from armnn_deploy.device.qemu import Qemu
from armnn_deploy.elf.file import Elf
from armnn_deploy.link.runner import StartUp
from armnn_deploy.model.graph import Graph, Operator
from armnn_deploy.model.model import Model


class NoPeerError(DeployError):
    """None can be had for this board, or it cannot run this model."""


@dataclass(frozen=True)
class PeerModel:
    graph: Graph
    content: bytes
    """The file that the driver takes."""
    left_out: tuple[Operator, ...] = ()


@dataclass(frozen=True)
class PeerRun:
    outputs: tuple[bytes, ...]
    times_ms: tuple[float, ...]
    start_up: StartUp | None


@dataclass(frozen=True)
class Peer:
    name: str
    driver: Path
    loader: Path
    libraries: tuple[Path, ...]
    """The C library too, so that it does not matter which the board has."""
    qemu: Qemu
    prepare: Callable[[Model], PeerModel]

    @property
    def starts_inference(self) -> int:
        return next(it.value & ~1 for it in Elf.open(self.driver).symbols if it.name == "infer")

    def run(
        self,
        device: Device,
        model: PeerModel,
        inputs: Sequence[bytes],
        *,
        threads: int = 1,
        repeat: int = 1,
        timeout: float = 3600,
    ) -> PeerRun:
        arguments = ["--library-path", ".", "./driver", "model", str(threads), str(repeat)]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for path in (self.driver, *self.libraries):
                (folder / path.name).symlink_to(path)
            (folder / "model").write_bytes(model.content)
            for index, content in enumerate(inputs):
                (folder / f"input{index}.bin").write_bytes(content)
            outcome = device.run(self.loader, arguments, folder=folder, timeout=timeout)
            if outcome.was_killed_from_outside:
                raise HostError(f"{self.name} {outcome.ending} on {device.description}")
            if not outcome.ok:
                said = "".join(f"\n{line}" for line in outcome.stderr.splitlines()[-3:])
                raise NoPeerError(f"{self.name} {outcome.ending} on {device.description}{said}")
            files = (folder / f"output{index}.bin" for index in range(len(model.graph.outputs)))
            outputs = tuple(path.read_bytes() for path in files)
            times = tuple(map(float, (folder / "times.txt").read_text().split()))
        return PeerRun(outputs, times, StartUp.printed_in(outcome.stdout))
