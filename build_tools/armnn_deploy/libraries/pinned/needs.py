"""What a set of models needs from Arm NN, as plain data."""

from dataclasses import dataclass, fields
from typing import Self

Names = frozenset[str]

_PLUMBING = {"Constant", "Input", "MemCopy", "MemImport", "Output"}


@dataclass(frozen=True)
class Needs:
    """Layers go by Arm NN's names for their types, and operators by TFLite's."""

    operators: Names = frozenset()
    layers: Names = frozenset()
    """Those that the parser makes, and those of the optimised network."""
    ref_layers: Names = frozenset()
    """Those that run on CpuRef."""
    acl_layers: Names = frozenset()
    """Those that CpuAcc asks ACL about, or has it run."""
    acl_types: Names = frozenset()
    """The data types that those layers read and write."""
    tuned_kernels: Names = frozenset()

    def summary(self) -> list[str]:
        lines = {
            "operators": self.operators,
            "tuned kernels": {name.removeprefix("Make") for name in self.tuned_kernels},
            "layers in ACL": self.acl_layers - _PLUMBING,
            "layers on CpuRef": self.ref_layers - _PLUMBING,
        }
        return [f"{what}: {', '.join(sorted(names))}" for what, names in lines.items() if names]

    def __or__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(getattr(self, name) | getattr(other, name) for name in names))
