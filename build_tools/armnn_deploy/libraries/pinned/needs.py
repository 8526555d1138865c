"""What a set of models needs from Arm NN, as plain data."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

from armnn_deploy.libraries.pinned.optimised import PLUMBING, Layer

Names = frozenset[str]

_AROUND_ANY_OPERATOR = frozenset(("Constant", "Input", "MemCopy", "Output", "Reshape"))
_ALL_TYPES = frozenset(("Float32", "QAsymmS8", "QAsymmU8", "QSymmS16", "Signed32"))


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
    tflite_kernels: Names = frozenset()
    """The operators that TFLite's interpreter runs itself."""
    tflite_types: Names = frozenset()
    """The types of their tensors, by NumPy's names."""
    acl_forms: Names = frozenset()
    """Each of `acl_layers` with each type that it has on any backend, as "Pooling2d Float32"."""

    @classmethod
    def of_network(
        cls,
        operators: Iterable[str],
        parsed_layers: Names,
        layers: Sequence[Layer],
        kernels: Collection[tuple[str, str]] | None,
    ) -> Self:
        """`kernels` has each type of layer with its kernel, if the tuned ones were there to ask.

        Only what was decided while the network was prepared counts, never what an input did.
        """
        types = parsed_layers | {layer.type for layer in layers}
        acl_layers = types | {"Constant", "Reshape"}
        if kernels is not None:
            acl_layers = frozenset(layer for layer, kernel in kernels if kernel == "stock")
        shown = [it for it in layers if it.type in acl_layers]
        in_acl = [it for it in shown if it.backend == "CpuAcc"]
        return cls(
            operators=frozenset(operators),
            layers=types,
            ref_layers=frozenset(layer.type for layer in layers if layer.backend == "CpuRef"),
            acl_layers=acl_layers,
            acl_types=frozenset(kind for it in in_acl for kind in (*it.inputs, *it.outputs)),
            tuned_kernels=frozenset(name for _, name in kernels or () if name.startswith("Make")),
            acl_forms=frozenset(
                f"{it.type} {kind}" for it in shown for kind in (*it.inputs, *it.outputs)
            ),
        )

    @classmethod
    def of_any_use(cls, operator: str, layers: Names, tuned_kernels: Names) -> Self:
        """All that an operator which makes these layers could need, on either backend."""
        layers |= _AROUND_ANY_OPERATOR
        forms = frozenset(f"{layer} {kind}" for layer in layers for kind in _ALL_TYPES)
        operators = frozenset([operator])
        return cls(operators, layers, layers, layers, _ALL_TYPES, tuned_kernels, acl_forms=forms)

    @property
    def has_lstm_in_acl(self) -> bool:
        """An LSTM computes in types that none of its tensors has."""
        return any("Lstm" in layer for layer in self.acl_layers)

    def types_shown_to_acl(self, layers: Collection[str]) -> Names:
        """Also those that it then refuses: to find out, it looks into its tables of kernels."""
        forms = (form.partition(" ") for form in self.acl_forms)
        return frozenset(kind for layer, _, kind in forms if layer in layers)

    def without_acl(self) -> Self:
        nothing: Names = frozenset()
        return replace(self, acl_layers=nothing, acl_types=nothing, acl_forms=nothing)

    def summary(self) -> list[str]:
        lines = {
            "operators": self.operators,
            "tuned kernels": {name.removeprefix("Make") for name in self.tuned_kernels},
            "layers in ACL": self.acl_layers - PLUMBING,
            "layers on CpuRef": self.ref_layers - PLUMBING,
            "TFLite's kernels": self.tflite_kernels,
        }
        return [f"{what}: {', '.join(sorted(names))}" for what, names in lines.items() if names]

    def __or__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(getattr(self, name) | getattr(other, name) for name in names))
