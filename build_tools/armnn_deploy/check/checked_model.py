"""What inspecting and checking a model come to, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from armnn_deploy.base.findings import Finding, has_errors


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
class Port:
    name: str
    type: str
    shape: tuple[int | str, ...]
    """An open dimension is -1, or its symbol."""


@dataclass(frozen=True)
class Inspection:
    name: str
    format: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    operators: tuple[str, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Layer:
    """A layer of Arm NN's optimised network, with the data types of its inputs and outputs."""

    name: str
    type: str
    backend: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


@dataclass(frozen=True)
class Needs:
    """What a program must contain to run the model."""

    operators: frozenset[str]
    parsed_layers: frozenset[str]
    layers: tuple[Layer, ...]


@dataclass(frozen=True)
class Error:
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
    backend: str | None = None
    """None where the model did not get as far as a choice of backends."""
    reason: str = ""
    """Why it is not on the first backend."""
    output: str = ""
    own_error: Error | None = None
    """Against the reference kernel on the very same inputs."""
    drift: Error | None = None
    """Against the reference's run of the whole model: the rounding of all before it, too."""


@dataclass(frozen=True)
class Reproducer:
    """A model, as small as its fault allows, with one sample's tensors as `.npy` files."""

    operators: tuple[int, ...]
    model: bytes
    arguments: tuple[str, ...] = ()
    """The runner's options that show it."""
    inputs: tuple[bytes, ...] = ()
    expected: tuple[bytes, ...] = ()
    actual: tuple[bytes, ...] = ()
    log: str = ""

    @property
    def name(self) -> str:
        return f"operator-{'-'.join(map(str, self.operators[:4]))}"


@dataclass(frozen=True)
class CheckResult:
    name: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    operators: tuple[OperatorResult, ...]
    whole: Reproducer
    """The model itself, with one of its samples."""
    backends: tuple[str, ...] = ()
    device: str = ""
    placement: Mapping[int, str] = field(default_factory=dict)
    """The operators that were moved, numbered as in `model`."""
    inputs: tuple[bytes, ...] = ()
    """For each input of the model, `samples` samples in a row."""
    samples: int = 0
    output_errors: tuple[tuple[str, Error], ...] = ()
    peak_memory: int | None = None
    board_memory: int = 0
    needs: Needs | None = None
    reproducers: tuple[Reproducer, ...] = ()
    log: str = ""
    timed_out: bool = False

    @property
    def model(self) -> bytes:
        """The file to ship: the user's own, unless input shapes were given."""
        return self.whole.model

    @property
    def ok(self) -> bool:
        return self.verdict.passed and not has_errors(self.findings)
