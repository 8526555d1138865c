"""What a user can choose about a link."""

from dataclasses import dataclass
from enum import StrEnum

from armnn_deploy.target.backends import BUILT_IN, CPU_ACC, Backend
from armnn_deploy.target.board import Board

SHARED_LIBRARIES = ("libarmnn.so", "libarmnnTfLiteParser.so")


class LinkMode(StrEnum):
    SELECTIVE = "selective"
    WHOLE_ARCHIVE = "whole-archive"
    PLAIN = "plain"


@dataclass(frozen=True)
class LinkChoices:
    backends: tuple[Backend, ...] = BUILT_IN
    mode: LinkMode = LinkMode.SELECTIVE
    shared: bool = False
    stock_kernels: bool = False

    @property
    def uses_stubs(self) -> bool:
        return self.mode is LinkMode.SELECTIVE

    def uses_tuned_kernels(self, board: Board) -> bool:
        wanted = self.uses_stubs and CPU_ACC in self.backends and not self.stock_kernels
        # They are written against the pinned Arm NN's private headers.
        return wanted and board.arch == "armv7" and not board.armnn_source
