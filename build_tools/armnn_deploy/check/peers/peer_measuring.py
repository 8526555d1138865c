"""Measuring a peer as `measuring.py` measures us, once its results are known to be right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.base.progress import say
from armnn_deploy.check import tolerance
from armnn_deploy.check.checked_model import CheckedModel, Deviation
from armnn_deploy.check.measuring import Extras, Latency, Measurement, first_sample, seconds_allowed
from armnn_deploy.check.peers.peer import NoPeerError, PeerModel
from armnn_deploy.check.peers.providing import peer_for
from armnn_deploy.device.interface import Device
from armnn_deploy.model.graph import DETECTION, Values, some
from armnn_deploy.model.litert import LiteRt, RefusedError
from armnn_deploy.model.model import Model
from armnn_deploy.target.target import Target

# A whole network amplifies rounding, a final softmax most of all. A wrong result is further off.
_MOST_STEPS_OF_8_BITS = 64
_MOST_RELATIVE = 0.25


@dataclass(frozen=True)
class PeerResult:
    name: str
    measurements: tuple[Measurement, ...]
    left_out: tuple[str, ...]
    """The last operators, where the peer lacks them. That favours it."""
    agrees: bool
    """Whether its outputs are near those of LiteRT's reference kernels."""
    deviation: Deviation | None = None
    """Of the output that is furthest from them. Absent if the reference gives no result."""

    def findings(self) -> list[Finding]:
        found = []
        if self.left_out:
            message = f"{self.name} lacks {some(self.left_out)}, and is measured without."
            found.append(Finding("peer-incomplete", Severity.NOTE, message, ""))
        if not self.agrees:
            how = self.deviation.in_words if self.deviation else "without a reference"
            message = f"The results of {self.name} are {how}, so it may not do the same work."
            found.append(Finding("peer-unverified", Severity.WARNING, message, ""))
        return found


def measure_peer(
    target: Target,
    model: Model,
    checked: CheckedModel,
    host: Device | None,
    thread_counts: Sequence[int],
    runs: int,
    extras: Extras,
) -> PeerResult:
    """On the user's own model, with the sample that we were measured on."""
    peer, inputs = peer_for(target), first_sample(checked)
    prepared = peer.prepare(model)
    timeout = seconds_allowed(prepared.graph, 1 + runs if host else 3)

    def column(threads: int) -> Measurement:
        say(f"Measuring {peer.name} on {threads} thread{'s' * (threads > 1)}")
        device = host or (counter := extras.counter(peer.qemu, peer.starts_inference))
        repeat = 1 + runs if host else 3
        run = peer.run(device, prepared, inputs, threads=threads, repeat=repeat, timeout=timeout)
        if host:
            return Measurement("peer", threads, Latency.of(run.times_ms)).with_start_up(
                run.start_up
            )
        _, (_, second), (_, third) = counter.arrivals
        return extras.added_to(Measurement("peer", threads, instructions=third - second), counter)

    # One inference, since a model may keep state.
    outputs = peer.run(host or peer.qemu, prepared, inputs, timeout=timeout).outputs
    deviation, agrees = verified(prepared, inputs, outputs)
    # An idle thread of the peer's spins, so QEMU would count its waiting.
    columns = tuple(map(column, thread_counts if host else [1]))
    return PeerResult(peer.name, columns, tuple(map(str, prepared.left_out)), agrees, deviation)


def verified(
    model: PeerModel, inputs: Sequence[bytes], outputs: Sequence[bytes]
) -> tuple[Deviation | None, bool]:
    """The furthest output's distance from the reference, and whether rounding may explain it."""
    graph = model.graph
    given = {
        number: np.frombuffer(content, graph.tensors[number].dtype).reshape(
            1, *graph.tensors[number].shape
        )
        for number, content in zip(graph.inputs, inputs, strict=True)
    }
    try:
        with LiteRt() as reference:
            expected = tolerance.without_padding(graph, reference.run(graph, given))
    except RefusedError:
        return None, False
    actual: Values = {}
    for number, content in zip(graph.outputs, outputs, strict=True):
        if len(content) != (like := expected[number]).nbytes:
            raise NoPeerError(f"the peer gives '{graph.tensors[number].name}' in another size")
        actual[number] = np.frombuffer(content, like.dtype).reshape(like.shape)
    # Rounding reorders detections of nearly equal scores, so only those sorted scores compare.
    for op in graph.operators:
        if op.name == DETECTION and (scores := op.outputs[2]) in actual:
            actual = tolerance.without_padding(graph, actual)
            actual = {n: it for n, it in actual.items() if n == scores or n not in op.outputs}
    shares = []
    for number, values in actual.items():
        deviation = tolerance.difference(graph.tensors[number], values, expected[number])
        steps = _MOST_STEPS_OF_8_BITS * (256 if values.dtype == np.int16 else 1)
        shares.append(
            (deviation.amount / (steps if deviation.in_steps else _MOST_RELATIVE), deviation)
        )
    share, furthest = max(shares, key=lambda pair: pair[0])
    return furthest, share <= 1
