"""What one object or linked file asks of the machine that runs it."""

from dataclasses import dataclass

from armnn_deploy.elf.attributes import Attributes, read_attributes
from armnn_deploy.elf.file import Elf, Kind
from armnn_deploy.elf.tables import SHF_EXECINSTR


@dataclass(frozen=True)
class ObjectFacts:
    """Small, so that an archive's members need not stay in memory."""

    label: str
    machine: str
    attributes: Attributes | None
    wants_executable_stack: bool
    is_lto_only: bool

    @classmethod
    def of(cls, label: str, elf: Elf) -> "ObjectFacts":
        stack = elf.stack_is_executable
        if stack is None:  # then only aarch64 leaves the stack alone
            has_code = any(s.size and s.flags & SHF_EXECINSTR for s in elf.sections)
            stack = has_code and elf.machine != "aarch64"
        attributes = read_attributes(elf) if elf.machine == "arm" else None
        is_lto_only = elf.kind is Kind.OBJECT and elf.mentions(b"__gnu_lto_slim\0")
        return cls(label, elf.machine, attributes, stack, is_lto_only)
