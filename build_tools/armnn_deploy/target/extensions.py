"""What aarch64 CPUs add to Armv8.0, and how a compiler and Linux tell of each addition."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from armnn_deploy.base import process


@dataclass(frozen=True)
class Extension:
    meaning: str
    macro: str
    """What a compiler defines when it may use these instructions."""
    hwcap: tuple[int, int]
    """Linux's word for it, 1 for AT_HWCAP and 2 for AT_HWCAP2, and the bit in that."""


EXTENSIONS = {
    "lse": Extension("the atomic instructions of Armv8.1", "__ARM_FEATURE_ATOMICS", (1, 8)),
    "rdma": Extension(
        "the rounding multiply-accumulate instructions", "__ARM_FEATURE_QRDMX", (1, 12)
    ),
    "fp16": Extension("half-precision arithmetic", "__ARM_FEATURE_FP16_SCALAR_ARITHMETIC", (1, 9)),
    "dotprod": Extension("the dot product instructions", "__ARM_FEATURE_DOTPROD", (1, 20)),
    "i8mm": Extension("the 8-bit matrix instructions", "__ARM_FEATURE_MATMUL_INT8", (2, 13)),
    "bf16": Extension("the bfloat16 instructions", "__ARM_FEATURE_BF16_VECTOR_ARITHMETIC", (2, 14)),
    "sve": Extension("the scalable vector instructions", "__ARM_FEATURE_SVE", (1, 22)),
}
"""By GCC's names."""

ARMV8_0_CORES = tuple(f"cortex-a{number}" for number in (34, 35, 53, 57, 72, 73))
"""These have none."""


def described(name: str) -> str:
    """A later release may have marked a program with a name that this one does not know."""
    return f"{EXTENSIONS[name].meaning} ({name})" if name in EXTENSIONS else name


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(set(names).__contains__, EXTENSIONS))


def enabled_by(compiler: Path | str, flags: Iterable[str]) -> tuple[str, ...] | None:
    """None if the compiler does not take the flags."""
    answer = process.run([compiler, *flags, "-x", "c++", "-E", "-dM", "/dev/null"])
    return defined_in(answer.stdout) if answer.ok else None


def defined_in(macros: str) -> tuple[str, ...]:
    defined = set(re.findall(r"^#define (\w+)", macros, re.MULTILINE))
    return tuple(name for name, it in EXTENSIONS.items() if it.macro in defined)
