"""Which operator or layer each of Arm NN's functions exists for, as its name tells."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from armnn_deploy.elf.names import demangle


class Role(Enum):
    LAYER = auto()
    ANY_BACKEND = auto()
    REF_CHECK = auto()
    REF_WORKLOAD = auto()
    ACL = auto()
    PLAIN_LOOP = auto()


# Each captures the subject of a function. The first that captures a known one decides.
_PATTERNS = [
    (role, re.compile(pattern))
    for role, pattern in (
        (Role.ACL, r"^armnn::Neon(\w+?)(?:Float)?(?:Workload)?Validate$"),
        (Role.ACL, r"^armnn::Neon(\w+?)(?:Float)?Workload::"),
        (Role.ACL, r"^armnn::NeonLayerSupport::Is(\w+)Supported$"),
        (Role.REF_CHECK, r"^armnn::RefLayerSupport::Is(\w+)Supported$"),
        (Role.REF_WORKLOAD, r"^armnn::Ref(\w+)Workload(?:<.*>)?::"),
        (Role.REF_WORKLOAD, r"^armnn::Ref\w+Workload<.*armnn::(\w+)QueueDescriptor\b.*>::"),
        (Role.PLAIN_LOOP, r"^armnn::PlainWorkload<armnn::(\w+)QueueDescriptor>::"),
        (Role.ANY_BACKEND, r"^armnn::(\w+)QueueDescriptor::Validate$"),
        (Role.ANY_BACKEND, r"^armnn::\w+Workload<armnn::(\w+)QueueDescriptor\b.*>::"),
        (Role.LAYER, r"^armnn::(\w+)Layer::"),
        (Role.LAYER, r"^armnn::Graph::\w*Layer\w*<armnn::(\w+)Layer\b"),
        (Role.LAYER, r"^armnn::NetworkImpl::Add(\w+)Layer$"),
        (Role.LAYER, r"^armnn::(?:Fuse\w+Layer|ChainReduceLayers)<armnn::(\w+)Layer>$"),
        (Role.LAYER, r"^armnn::LayerSupportHandle::Is(\w+)Supported$"),
    )
]

# Subjects that are not the name of a layer, with the layer that they serve.
_ALIASES = {
    "DepthwiseConvolution": "DepthwiseConvolution2d",
    "DilatedDepthwiseConvolution": "DepthwiseConvolution2d",
    "LogicalAnd": "LogicalBinary",
    "LogicalOr": "LogicalBinary",
    "LogicalUnary": "ElementwiseUnary",
}
# Two layers stand for many operators, and CpuAcc has a workload for each.
_ELEMENTWISE: dict[str, dict[str, tuple[str, ...]]] = {
    "ElementwiseBinary": {
        "Addition": ("ADD",),
        "Division": ("DIV", "FLOOR_DIV"),
        "ElementwiseBinary": ("POW", "SQUARED_DIFFERENCE"),
        "Maximum": ("MAXIMUM",),
        "Minimum": ("MINIMUM",),
        "Multiplication": ("MUL", "SQUARE"),
        "Subtraction": ("SUB",),
    },
    "ElementwiseUnary": {
        "Abs": ("ABS",),
        "Exp": ("EXP",),
        "Log": ("LOG",),
        "LogicalNot": ("LOGICAL_NOT",),
        "Neg": ("NEG",),
        "Rsqrt": ("RSQRT",),
        "Sin": ("SIN",),
        "Sqrt": ("SQRT",),
    },
}
# Where a handler is not named after its operator.
_HANDLERS = {
    "GREATER_EQUAL": "GreaterOrEqual",
    "LESS_EQUAL": "LessOrEqual",
    "PADV2": "Pad",
    "POW": "Power",
    "TFLite_Detection_PostProcess": "DetectionPostProcess",
}


@dataclass(frozen=True)
class Owner:
    role: Role
    layer: str
    operators: tuple[str, ...] = ()
    """Where the function serves only some of the layer's operators."""


def owner_of(function: str, layers: Collection[str]) -> Owner | None:
    for role, pattern in _PATTERNS:
        if not (match := pattern.match(function)):
            continue
        subject = _ALIASES.get(match[1], match[1])
        for layer, parts in _ELEMENTWISE.items():
            # The same names are also old layers, which the parser never makes.
            if subject in parts and (
                role is Role.ACL or (role is not Role.LAYER and subject != layer)
            ):
                return Owner(role, layer, parts[subject])
        if subject in layers:
            return Owner(role, subject)
    return None


def handler_key(name: str) -> str:
    """The same for a TFLite operator and for the parser's function that handles it."""
    return _HANDLERS.get(name, name).replace("_", "").casefold()


def qualified_name(symbol: str) -> str:
    """`ns::Class<T>::f`, without result type and parameters; empty for what is never cut."""
    text = demangle(symbol).replace("operator()", "operator__")
    # A lambda goes with its function. A destructor must not throw, and goes with its constructor.
    if symbol.startswith("_ZZ") or "::~" in text:
        return ""
    depth, start = 0, 0
    for bracket in re.finditer(r"[<>( ]", text):
        depth += {"<": 1, ">": -1}.get(bracket[0], 0)
        if depth == 0 and bracket[0] == " ":
            start = bracket.end()
        elif depth == 0 and bracket[0] == "(":
            return text[start : bracket.start()].replace("operator__", "operator()")
    return text
