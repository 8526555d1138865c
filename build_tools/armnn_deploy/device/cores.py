"""What is known of each Arm core: how it names itself, and which model estimates its cycles."""

from dataclasses import dataclass

from armnn_deploy.target.board import Board


@dataclass(frozen=True)
class Core:
    part: int
    """Its number in /proc/cpuinfo, by which libraries choose their kernels."""
    models: dict[str, str]
    """By architecture, the scheduling model of LLVM's that is nearest."""
    variant: int = 0
    """Its major revision, where libraries mind that."""

    @property
    def midr(self) -> int:
        """The value of its ID register."""
        return 0x410F_0000 | self.variant << 20 | self.part << 4

    @property
    def is_armv8(self) -> bool:
        return self.part >= 0xD00


# LLVM has no model of the Cortex-A72 or A76. Their nearest relatives are the A57, from which the
# A72 was refined, and the Neoverse N1, which is the A76's core for servers. Its model of the
# A53 stalls each load behind the products before it, even in code that was scheduled for that
# core, so the model of its successor, the A55, stands in.
_CORES = {
    "cortex-a7": Core(0xC07, {}),
    "cortex-a8": Core(0xC08, {}),
    "cortex-a9": Core(0xC09, {"armv7": "cortex-a9"}),
    "cortex-a15": Core(0xC0F, {}),
    "cortex-a35": Core(0xD04, {"aarch64": "cortex-a55"}),
    "cortex-a53": Core(0xD03, {"aarch64": "cortex-a55"}),
    "cortex-a55": Core(0xD05, {"aarch64": "cortex-a55"}, variant=2),
    "cortex-a57": Core(0xD07, {"aarch64": "cortex-a57"}),
    "cortex-a72": Core(0xD08, {"aarch64": "cortex-a57"}),
    "cortex-a73": Core(0xD09, {}),
    "cortex-a76": Core(0xD0B, {"aarch64": "neoverse-n1"}),
    "cortex-a510": Core(0xD46, {}),
    "cortex-x1": Core(0xD44, {}),
    "neoverse-n1": Core(0xD0C, {"aarch64": "neoverse-n1"}),
    "neoverse-v1": Core(0xD40, {}),
}


def core_named(name: str) -> Core | None:
    return _CORES.get(name.partition("+")[0])


def core_of(board: Board) -> Core | None:
    return core_named(board.cpu)


def modelled_cores(arch: str) -> list[str]:
    return [name for name, core in _CORES.items() if arch in core.models]
