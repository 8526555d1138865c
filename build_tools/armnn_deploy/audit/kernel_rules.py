"""The rule kernel-missing: the interpreter must have all that the embedded models ask of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from armnn_deploy.audit.audit_result import InterpreterState
from armnn_deploy.audit.subject import Subject
from armnn_deploy.base.findings import Finding, Severity
from armnn_deploy.elf import embedded_models
from armnn_deploy.elf.embedded_models import OperatorCode
from armnn_deploy.elf.file import Kind
from armnn_deploy.elf.image import why_unreadable
from armnn_deploy.libraries.pinned.interpreter import interpreter_support

_ARMNN = "ArmNN"
"""The custom operator that holds a stretch for Arm NN. The resolver has it beside its table."""
_FIX = "Name the model under `models` or with --model, and build again with armnn-deploy."


@dataclass(frozen=True)
class KernelEvidence:
    models: tuple[frozenset[OperatorCode], ...]
    """The operators of each embedded model that needs the interpreter."""
    kernels: frozenset[OperatorCode] | None
    """None where no table was read."""
    doubt: str | None
    """Why there may be a table that was not read."""

    @property
    def lacking(self) -> list[str]:
        needed = {code for model in self.models for code in model if code.custom_name != _ARMNN}
        return _names(needed.difference(self.kernels or ()))

    @property
    def state(self) -> InterpreterState | None:
        if self.kernels is None:
            return None
        return InterpreterState((*_names(self.kernels),), len(self.models), (*self.lacking,))


def gather_kernels(subject: Subject) -> KernelEvidence:
    models: list[frozenset[OperatorCode]] = []
    tables: list[frozenset[OperatorCode]] = []
    doubt = (
        "it is a library, and a program may bring them" if subject.kind is Kind.LIBRARY else None
    )
    for file in subject.files:
        models += embedded_models.models_for_interpreter(file.elf)
        if not file.elf.loads(embedded_models.KERNEL_TABLE_MARK):
            continue
        if file.walker:
            tables += embedded_models.kernel_tables(file.walker.image)
        else:
            doubt = why_unreadable(file.elf)
    return KernelEvidence((*models,), frozenset().union(*tables) if tables else None, doubt)


def kernel_missing(evidence: KernelEvidence) -> Iterator[Finding]:
    lacking = ", ".join(evidence.lacking)
    needs = "An embedded model needs TFLite's interpreter" + (lacking and f" for {lacking}")
    if evidence.kernels is not None:
        if lacking:
            message = f"{needs}, which the program's resolver lacks. That model cannot be loaded."
            yield Finding("kernel-missing", Severity.ERROR, message, _FIX)
    elif evidence.models and evidence.doubt:
        yield Finding(
            "kernel-missing",
            Severity.WARNING,
            f"{needs}. Nothing proves that the kernels are there: {evidence.doubt}.",
            "Audit the program as it was linked, with --sysroot if it is dynamic.",
        )
    elif evidence.models:
        message = f"{needs}, but the program has no interpreter. That model cannot be loaded."
        yield Finding("kernel-missing", Severity.ERROR, message, _FIX)


def _names(codes: Iterable[OperatorCode]) -> list[str]:
    return sorted(map(_name, codes))


def _name(code: OperatorCode) -> str:
    builtins = interpreter_support().operators
    is_known = code.number in range(len(builtins))
    return code.custom_name or (builtins[code.number] if is_known else f"operator {code.number}")
