"""What an audit found. Every report is rendered from this."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from armnn_deploy.base.findings import Finding, has_errors
from armnn_deploy.elf.file import Kind
from armnn_deploy.elf.sizes import Sizes


class Status(StrEnum):
    REGISTERED = "registered"
    MISSING = "missing"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class BackendState:
    status: Status
    evidence: str


@dataclass(frozen=True)
class InterpreterState:
    kernels: tuple[str, ...]
    """The operators that its resolver holds."""
    models: int
    """How many embedded models need it."""
    lacking: tuple[str, ...]
    """The operators of those models for which it has no kernel."""


@dataclass(frozen=True)
class AuditResult:
    file: str
    kind: Kind
    machine: str
    size: int
    target: str | None
    backends: Mapping[str, BackendState]
    findings: tuple[Finding, ...]
    rules: tuple[str, ...]
    """Those that applied to this file and these options."""
    holds_armnn: bool
    """Or the Compute Library's graph. If not, there was nothing to judge about backends."""
    cpu_fits: tuple[str, ...]
    interpreter: InterpreterState | None = None
    sizes: Sizes | None = None

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    @property
    def verdict(self) -> str:
        return "failed" if not self.ok else "passed" if self.holds_armnn else "nothing to judge"
