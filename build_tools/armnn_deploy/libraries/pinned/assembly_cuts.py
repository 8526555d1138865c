"""ACL's assembly kernels, which it picks from tables by data type and by what the CPU has."""

import re
from collections.abc import Collection

from armnn_deploy.libraries.pinned.needs import Needs

_TYPES = {
    "float": ("float32", {"Float32", "Float16"}),
    "signed char": ("int8", {"QAsymmS8", "QSymmS8"}),
    "unsigned char": ("uint8", {"QAsymmU8"}),
}
_PRODUCTS = "matrix products"
# Each set of types has a table, which only these functions read, and only for these layers.
_TABLES = {
    _PRODUCTS: (
        re.compile(r"^arm_gemm::(?:gemm|has_opt_gemm)<(.*)>$"),
        ("BatchMatMul", "Convolution2d", "FullyConnected", "TransposeConvolution2d"),
    ),
    "depthwise convolutions": (
        re.compile(r"^arm_conv::depthwise::depthwise<(.*)>$"),
        ("DepthwiseConvolution2d",),
    ),
    "pooling": (re.compile(r"^arm_conv::pooling::pooling<(.*)>$"), ("Pooling2d",)),
}

# A kernel, and the classes that are instantiated for it.
_KERNEL = r"^arm_gemm::(?:\w+<arm_gemm::cls_)?a64_"
# For each extension, the questions that the tables ask, and the kernels that a yes leads to.
# One kernel of mixed signs has both kinds of instruction, and asks for SVE's i8mm instead.
_EXTENSIONS = {
    "dotprod": (
        re.compile(r"^arm_compute::CPUInfo::has_(dotprod|svei8mm)$"),
        re.compile(rf"{_KERNEL}(?:\w+_dot_|gemm_[su]8_8x12)|^arm_conv::depthwise::a64_\w+_dot_"),
    ),
    "i8mm": (
        re.compile(r"^arm_compute::CPUInfo::has_(i8mm|svei8mm)$"),
        re.compile(rf"{_KERNEL}(?:\w+_mmla_|hybrid_u8s8\w+_dot_)"),
    ),
}


def for_other_types(function: str, needs: Needs) -> str | None:
    for what, (pattern, layers) in _TABLES.items():
        match = pattern.match(function)
        if not match or (what == _PRODUCTS and needs.has_lstm_in_acl):
            continue
        used = needs.types_shown_to_acl(layers)
        for name, types in (_TYPES[it] for it in match[1].split(", ") if it in _TYPES):
            if used.isdisjoint(types):
                return f"CpuAcc's {name} {what}"
    return None


def for_other_cpus(function: str, absent: Collection[str]) -> str | None:
    """Sound only together with `asks_for`."""
    found = (name for name, (_, kernels) in _EXTENSIONS.items() if kernels.match(function))
    return next((f"CpuAcc's {name} kernels" for name in found if name in absent), None)


def asks_for(function: str, absent: Collection[str]) -> bool:
    """Such a function must answer no, so that a better CPU runs the kernels that are left."""
    return any(it.match(function) for name, (it, _) in _EXTENSIONS.items() if name in absent)
