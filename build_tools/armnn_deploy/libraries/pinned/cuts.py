"""Which functions the models cannot reach, whatever their input, thread count or core.

Each rule takes a function's demangled name, without its parameters. It answers with what a
program lacks once that function is cut, or with None where the function must stay.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from armnn_deploy.libraries.pinned import assembly_cuts
from armnn_deploy.libraries.pinned.interpreter_cuts import for_other_types
from armnn_deploy.libraries.pinned.needs import Needs
from armnn_deploy.libraries.pinned.optimised import PLUMBING
from armnn_deploy.libraries.pinned.owners import Owner, Role, handler_key, owner_of
from armnn_deploy.libraries.pinned.runner_cuts import unused_in_armnn
from armnn_deploy.libraries.pinned.runtime_cuts import unused_by_runner
from armnn_deploy.libraries.pinned.symbols import HANDLER

Rule = Callable[[str], str | None]
FOR_OTHER_CPUS = "kernels for other CPUs"

# The optimiser makes these and may remove them again, so that neither network shows them.
_PASSING_LAYERS = frozenset(
    ("Constant", "ConvertFp16ToFp32", "ConvertFp32ToFp16", "MemCopy", "MemImport", "Reshape")
)

_SIGNED_8, _UNSIGNED_8 = {"QAsymmS8", "QSymmS8"}, {"QAsymmU8", "Boolean"}
_FLOAT = {"Float32", "Float16"}
_RUNS = "::(configure|prepare|run)$"
# ACL picks kernels from tables by the data type alone, and names them after it.
_ACL_KERNELS = [
    (what, types, re.compile(rf"^arm_compute::(cpu::)?({pattern})"))
    for what, types, pattern in (
        *(
            (what, types, rf"neon_({tag})_|(add_|sub_|pooling\w+_)?({tag})_neon")
            for what, types, tag in (
                ("int8", _SIGNED_8, "qasymm8_signed|q8_signed|qs8"),
                ("uint8", _UNSIGNED_8, "qasymm8(?!_signed)|qu8|u8"),
                ("int16", {"QSymmS16"}, "qsymm16|s16"),
                ("int32", {"Signed32"}, "s32"),
                ("float32", _FLOAT, "fp32"),
            )
        ),
        (
            "float32",
            _FLOAT,
            f"(CpuWinogradConv2d|CpuDirectConv2d|NEFFTConvolutionLayer|CpuGemm){_RUNS}",
        ),
        ("8-bit", _SIGNED_8 | _UNSIGNED_8, f"CpuGemmLowpMatrixMultiplyCore{_RUNS}"),
        # A TFLite image is always NHWC.
        ("NCHW", set(), r"(pooling|scale_)\w*nchw"),
    )
]

# The tuned kernels share out their own work, and CpuAcc itself keeps no blobs.
_SERVES_ACL_KERNELS = re.compile(
    r"^arm_compute::(IScheduler::schedule_common|BlobLifetimeManager::BlobLifetimeManager)$"
)
_MAKES_VIEWS = re.compile(r"^armnn::Neon(TensorHandle|Workload)Factory::CreateSubTensorHandle$")
_LAYERS_WITH_VIEWS = ("Concat", "Splitter")

TUNED_KERNEL = re.compile(r"^armnn_deploy::kernels::Make(\w+?)(Q8|F32)?$")
_TUNED_TYPES = {"Q8": "8-bit ", "F32": "float32 ", None: ""}

# A static Arm NN has no sockets and never enables its timeline, yet constructs all that serves it.
_PROFILING_CLIENT = re.compile(
    r"^arm::pipe::(\w+CommandHandler::operator\(\)"
    r"|(Send(Counter|Timeline)Packet|TimelineUtilityMethods|CounterDirectory|BackendProfiling)"
    r"::(Send(?!CounterPacket$|TimelinePacket$)|Create|Declare|Mark|Record|Register|Report)\w+)$"
    r"|^arm::pipe::((PeriodicCounterCapture|SendThread)::Start|CounterIdMap::RegisterMapping"
    r"|ProfilingConnectionFactory::GetProfilingConnection)$"
    r"|^armnn::(LoadedNetwork::SendNetworkStructure|ArmNNProfilingServiceInitialiser::Initialise\w+)$"
)


@dataclass(frozen=True)
class Rules:
    needs: Needs
    all_operators: Collection[str]
    all_layers: Collection[str]
    absent_extensions: Collection[str] = ()
    """Those of aarch64 that the board surely lacks."""
    is_for_runner: bool = False
    """No code of a user's is in the program."""

    def in_order(self) -> dict[str, Rule]:
        """Each rule, under the name of its step."""
        return {
            "parser handlers": self.parser_handler,
            "layers": self.layer,
            "workloads and support checks": self.workload,
            "kernels for other types and layouts": self.kernel,
            FOR_OTHER_CPUS: self.kernel_for_other_cpus,
            "TFLite's kernels for other types": self.tflite_kernel,
            "profiling client": self.profiling,
            "what armnn-run never asks for": self.unasked,
            "the C and C++ libraries": unused_by_runner,
        }

    def parser_handler(self, function: str) -> str | None:
        match = HANDLER.match(function)
        operators = self._operators_by_handler.get(handler_key(match[1])) if match else None
        if operators and self.needs.operators.isdisjoint(operators):
            return f"the operator {' or '.join(operators)}"
        return None

    def layer(self, function: str) -> str | None:
        owner = owner_of(function, self.all_layers)
        if owner and owner.role is Role.LAYER and owner.layer not in self._layers:
            return f"the layer {owner.layer}"
        return None

    def workload(self, function: str) -> str | None:
        owner = owner_of(function, self.all_layers)
        if not owner or owner.role is Role.LAYER:
            return self._around_acl(function)
        where, needed = {
            Role.ANY_BACKEND: ("", self._layers),
            # CpuRef is also asked about layers that it then folds away.
            Role.REF_CHECK: (" on CpuRef", self._layers if self.needs.ref_layers else ()),
            Role.REF_WORKLOAD: (" on CpuRef", self.needs.ref_layers),
            Role.ACL: (" on CpuAcc, in this form", self.needs.acl_layers),
            # Either backend tries these, once the tuned kernels have declined.
            Role.PLAIN_LOOP: (" in this form", self.needs.acl_layers | self.needs.ref_layers),
        }[owner.role]
        if owner.layer in needed and self._has_operator_for(owner):
            return None
        return f"{' or '.join(owner.operators) or owner.layer}{where}"

    def kernel(self, function: str) -> str | None:
        if match := TUNED_KERNEL.match(function):
            if function.rpartition("::")[2] not in self.needs.tuned_kernels:
                return f"the {_TUNED_TYPES[match[2]]}{match[1]} kernel"
        elif not self.needs.has_lstm_in_acl:
            for what, types, pattern in _ACL_KERNELS:
                if pattern.match(function) and self.needs.acl_types.isdisjoint(types):
                    return f"CpuAcc's {what} kernels"
        return assembly_cuts.for_other_types(function, self.needs)

    def kernel_for_other_cpus(self, function: str) -> str | None:
        return assembly_cuts.for_other_cpus(function, self.absent_extensions)

    def must_answer_no(self, function: str) -> bool:
        return assembly_cuts.asks_for(function, self.absent_extensions)

    def tflite_kernel(self, function: str) -> str | None:
        return for_other_types(function, self.needs.tflite_types)

    def profiling(self, function: str) -> str | None:
        return "external profiling" if _PROFILING_CLIENT.match(function) else None

    def unasked(self, function: str) -> str | None:
        return unused_in_armnn(function, self.needs) if self.is_for_runner else None

    def _around_acl(self, function: str) -> str | None:
        if _SERVES_ACL_KERNELS.match(function) and self.needs.acl_layers <= PLUMBING:
            return "ACL's kernels"
        if _MAKES_VIEWS.match(function) and self.needs.layers.isdisjoint(_LAYERS_WITH_VIEWS):
            return f"the layer {' or '.join(_LAYERS_WITH_VIEWS)}"
        return None

    def _has_operator_for(self, owner: Owner) -> bool:
        return not owner.operators or not self.needs.operators.isdisjoint(owner.operators)

    @cached_property
    def _layers(self) -> frozenset[str]:
        return self.needs.layers | _PASSING_LAYERS

    @cached_property
    def _operators_by_handler(self) -> dict[str, list[str]]:
        handlers: dict[str, list[str]] = {}
        for operator in self.all_operators:
            handlers.setdefault(handler_key(operator), []).append(operator)
        return handlers
