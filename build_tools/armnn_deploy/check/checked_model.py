"""`CheckedModel`: all that is known of a model once it has run on the target."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from armnn_deploy.base.findings import Finding, has_errors
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.link.runner import Run
from armnn_deploy.model import tflite
from armnn_deploy.model.deployment import Layout
from armnn_deploy.model.trailer import with_placement


class Verdict(StrEnum):
    OK = "ok"
    FALLBACK = "fallback"
    UNVERIFIED = "unverified"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"
    MISMATCH = "mismatch"
    CRASH = "crash"

    @property
    def passed(self) -> bool:
        return self in (Verdict.OK, Verdict.FALLBACK)


@dataclass(frozen=True)
class Deviation:
    """The largest difference from the reference, in steps if quantised, else relative."""

    amount: float
    in_steps: bool
    of_allowance: float
    """The same as a share of what rounding explains in one operator: above 1 is more."""
    bias: float
    """The mean of the signed differences, in steps. Fair rounding keeps it near 0."""
    differing: float
    """The share of the values that differ at all, which says more for indices and labels."""

    def __str__(self) -> str:
        if self.in_steps:
            return f"{self.amount:g} step{'s' * (self.amount != 1)}"
        return f"{self.amount:.1e}" if self.amount else "0"

    @property
    def in_words(self) -> str:
        if not self.amount:
            return "equal to the reference"
        if self.in_steps:
            return f"off by up to {self}, in {100 * self.differing:.3g}% of the values"
        return f"off by up to {self}, relative"


@dataclass(frozen=True)
class OperatorResult:
    index: int
    op: str
    backend: str | None
    """None where the model did not get as far as a choice of backends."""
    reason: str
    """Why it is not on the first backend."""
    output: str
    own_error: Deviation | None
    """Against the reference kernel on the very same inputs."""
    drift: Deviation | None
    """Against the reference's run of the whole model: the rounding of all before it, too."""
    name: str = ""
    """Of an ONNX node."""


@dataclass(frozen=True)
class OutputResult:
    name: str
    drift: Deviation


@dataclass(frozen=True)
class Reproducer:
    """A model, as small as its fault allows, with one sample's tensors as `.npy` files."""

    operators: tuple[int, ...]
    model: bytes
    deployed: bytes = b""
    """The same as it would ship, if that is another file."""
    arguments: tuple[str, ...] = ()
    """The runner's options that show it."""
    inputs: tuple[bytes, ...] = ()
    expected: tuple[bytes, ...] = ()
    actual: tuple[bytes, ...] = ()
    log: str = ""
    nodes: bytes = b""
    """As an ONNX file, those that `model` is a wrong conversion of."""

    @property
    def name(self) -> str:
        return f"operator-{'-'.join(map(str, self.operators[:4]))}"


@dataclass(frozen=True)
class CheckedModel:
    name: str
    content: bytes
    """The file that was run: the user's own, unless it had to be rewritten.

    Empty for an ONNX file that has no right conversion, which nothing may ship.
    """
    has_given_shapes: bool
    verdict: Verdict
    findings: tuple[Finding, ...]
    operators: tuple[OperatorResult, ...]
    whole: Reproducer
    """The model itself, with one of its samples."""
    backends: tuple[str, ...] = ()
    device: str = ""
    placement: Mapping[int, str] = field(default_factory=dict)
    """The operators that were moved, by position in `content`, if Arm NN runs that alone."""
    layout: Layout = field(default_factory=Layout)
    kernels: frozenset[str] = frozenset()
    """The operators for which it needs TFLite's kernels."""
    is_adapted: bool = False
    """Whether Arm NN could not run the user's own file."""
    is_converted: bool = False
    """From ONNX. The reference is then ONNX Runtime."""
    inputs: tuple[bytes, ...] = ()
    """For each input of the model, `samples` samples in a row."""
    samples: int = 0
    runs: Mapping[int, Run] = field(default_factory=dict)
    """What the full runner makes of them, by the number of threads. Empty if it cannot."""
    outputs: tuple[OutputResult, ...] = ()
    peak_memory: int | None = None
    board_memory: int = 0
    needs: Needs | None = None
    """What a program must contain to repeat those runs."""
    reproducers: tuple[Reproducer, ...] = ()
    log: str = ""

    @property
    def ok(self) -> bool:
        return self.verdict.passed and not has_errors(self.findings)

    @property
    def change(self) -> str:
        """Why the user's own file will not do on the board; empty if it will."""
        if self.is_converted or self.is_adapted:
            return "it was converted from ONNX" if self.is_converted else "it was adapted"
        return "it has the shapes that were given" if self.has_given_shapes else ""

    @property
    def operator_codes(self) -> bytes:
        """Of `content`. A program knows a retrained model by them."""
        codes = (op.code for op in tflite.parse(self.content, self.name).operators)
        return bytes(max(code.deprecatedBuiltinCode, code.builtinCode) % 256 for code in codes)

    @property
    def deployed(self) -> bytes:
        """The file that ships. One for the interpreter has its trailer already."""
        return self.content if self.kernels else with_placement(self.content, self.placement)
